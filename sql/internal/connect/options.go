package connect

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/sql/syntax"
)

// options reads a table's WITH. Its methods stop at a mistake with [syntax.Pos.Fail].
type options struct {
	*Table
	env Environment
	// prefix stands before each key, as "key.json." does.
	prefix string
}

func (o options) under(prefix string) options { return options{o.Table, o.env, o.prefix + prefix} }

// find returns an option or, if it is not set, one at the table's name.
func (o options) find(key string) (syntax.Option, bool) {
	at := slices.IndexFunc(o.Options, func(option syntax.Option) bool { return option.Key == o.prefix+key })
	if at < 0 {
		return syntax.Option{Pos: o.Pos, Key: o.prefix + key}, false
	}
	return o.Options[at], true
}

func (o options) has(key string) bool {
	_, found := o.find(key)
	return found
}

func (o options) fail(key, format string, args ...any) {
	option, _ := o.find(key)
	option.Fail("'%s' "+format, append([]any{option.Key}, args...)...)
}

func (o options) text(key, otherwise string) string {
	if option, found := o.find(key); found {
		return option.Value
	}
	return otherwise
}

func (o options) required(key string) string {
	if o.text(key, "") == "" {
		o.fail(key, "must be set for the table %s", o.Name)
	}
	return o.text(key, "")
}

// PrivateKeys lists the options whose values no plan, checkpoint or report shows. A * stands for any start.
var PrivateKeys = []string{
	"properties.bootstrap.servers", "properties.sasl.jaas.config", "*.ssl.truststore.certificates",
	"*.ssl.keystore.certificate.chain", "*.ssl.keystore.key", "s3.endpoint", "s3.access-key", "s3.secret-key",
	"url", "hostname", "username", "password", "*.url", "*.basic-auth.user-info", "*.bearer-auth.token",
	"uri", "token", "credential", "s3.access-key-id", "s3.secret-access-key", "s3.session-token",
}

// private returns the value of one of the [PrivateKeys], or the stand-in while that is not known.
func (o options) private(key, standIn string) string { return o.reveal(o.text(key, ""), standIn) }

func (o options) reveal(text, standIn string) string {
	if o.env.Reveal == nil {
		return text
	}
	if revealed, known := o.env.Reveal(text); known {
		return revealed
	}
	return standIn
}

// list reads values with semicolons between them.
func (o options) list(key string) []string { return separated(o.text(key, ""), ";") }

func separated(text, separator string) (parts []string) {
	for part := range strings.SplitSeq(text, separator) {
		part = strings.TrimSpace(part)
		if part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

// oneOf returns one of the choices, whose case does not matter. The first is the default.
func (o options) oneOf(key string, choices ...string) string {
	value := o.text(key, choices[0])
	at := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, value) })
	if at < 0 {
		o.fail(key, "is '%s', which Weir does not support; use one of %s", value, strings.Join(choices, ", "))
	}
	return choices[at]
}

func (o options) flag(key string) bool { return o.oneOf(key, "false", "true") == "true" }

func (o options) integer(key string, otherwise, least, most int64) int64 {
	if !o.has(key) {
		return otherwise
	}
	n, err := strconv.ParseInt(strings.TrimSpace(o.text(key, "")), 10, 64)
	if err != nil || n < least || n > most {
		o.fail(key, "must be a whole number from %d to %d", least, most)
	}
	return n
}

func (o options) number(key string, otherwise float64) float64 {
	if !o.has(key) {
		return otherwise
	}
	f, err := strconv.ParseFloat(strings.TrimSpace(o.text(key, "")), 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		o.fail(key, "must be a number")
	}
	return f
}

func (o options) duration(key string) time.Duration {
	d, ok := ParseDuration(o.text(key, "0"))
	if !ok {
		o.fail(key, "must be a duration such as '30 s' or '5 min'")
	}
	return d
}

func (o options) size(key string) int64 {
	n, ok := quantity(o.text(key, "0"), sizeUnits)
	if !ok {
		o.fail(key, "must be a size such as '128 MB'")
	}
	return n
}

var (
	amountWithUnit = regexp.MustCompile(`^\s*(\d+)\s*(\pL*)\s*$`)
	// Each key lists a unit's names. A number without a unit has the one with an empty name.
	durationUnits = map[string]int64{
		"d,day,days": int64(24 * time.Hour), "h,hour,hours": int64(time.Hour), "m,min,minute,minutes": int64(time.Minute),
		"s,sec,secs,second,seconds": int64(time.Second), ",ms,milli,millis,millisecond,milliseconds": int64(time.Millisecond),
		"µs,micro,micros,microsecond,microseconds": int64(time.Microsecond), "ns,nano,nanos,nanosecond,nanoseconds": 1,
	}
	sizeUnits = map[string]int64{
		",b,bytes": 1, "k,kb,kibibytes": 1 << 10, "m,mb,mebibytes": 1 << 20, "g,gb,gibibytes": 1 << 30,
	}
)

// ParseDuration reads a duration as Flink's settings have one.
func ParseDuration(text string) (time.Duration, bool) {
	n, ok := quantity(text, durationUnits)
	return time.Duration(n), ok
}

func quantity(text string, units map[string]int64) (int64, bool) {
	parts := amountWithUnit.FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return 0, false
	}
	n, err := strconv.ParseInt(parts[1], 10, 64)
	for names, unit := range units {
		if slices.Contains(strings.Split(names, ","), parts[2]) {
			return n * unit, err == nil && n <= math.MaxInt64/unit
		}
	}
	return 0, false
}

// A treatment is what becomes of an option.
type treatment int

const (
	applied treatment = iota
	// ignored is for an option that leaves the results as they are, and refused for one that would not.
	ignored
	refused
)

// A vocabulary has the keys that a table may have. One that ends in * stands for all that start like it.
type vocabulary map[string]treatment

func (v vocabulary) add(t treatment, prefix, keys string) {
	for _, key := range strings.Fields(keys) {
		v[prefix+key] = t
	}
}

// lookUp goes by the longest entry that fits.
func (v vocabulary) lookUp(key string) (t treatment, known bool) {
	t, known = v[key]
	for end := len(key); !known && end > 0; end-- {
		t, known = v[key[:end]+"*"]
	}
	return t, known
}

// check passes over the keys for the other side, which are those of a sink while a source is made.
func (v vocabulary) check(t *Table, env Environment, otherSide ...string) {
	for _, option := range t.Options {
		treated, known := v.lookUp(option.Key)
		switch {
		case !known:
			keys := slices.DeleteFunc(slices.Sorted(maps.Keys(v)), func(key string) bool { return strings.HasSuffix(key, "*") })
			if nearest := spelling.Nearest(option.Key, keys); nearest != "" {
				option.Fail("the table %s can have no option '%s'; did you mean '%s'?", t.Name, option.Key, nearest)
			}
			option.Fail("the table %s can have no option '%s'", t.Name, option.Key)
		case slices.ContainsFunc(otherSide, func(prefix string) bool { return strings.HasPrefix(option.Key, prefix) }):
		case treated == refused:
			option.Fail("Weir does not support the option '%s'", option.Key)
		case treated == ignored:
			env.Warn(option.Pos, "the option '%s' has no effect in Weir", option.Key)
		}
	}
}
