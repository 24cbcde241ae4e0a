package connect

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/timefmt"
	"github.com/weirstream/weir/table/typed"
	"github.com/weirstream/weir/table/types"
)

const partitionCommitKeys = `sink.partition-commit.policy.kind sink.partition-commit.trigger sink.partition-commit.delay
	sink.partition-commit.watermark-time-zone sink.partition-commit.success-file.name partition.time-extractor.kind
	partition.time-extractor.timestamp-pattern partition.time-extractor.timestamp-formatter`

// successMarker returns the option for the policy success-file, if the table has it.
func (o options) successMarker(in plan.Properties) []file.SinkOption {
	commit := o.under("sink.partition-commit.")
	if !commit.has("policy.kind") {
		if commit.has("trigger") {
			commit.fail("trigger", "has no effect without '%spolicy.kind' = 'success-file'", commit.prefix)
		}
		return nil
	}
	commit.oneOf("policy.kind", "success-file")
	marker := file.SuccessMarker{Delay: commit.duration("delay"), Name: commit.text("success-file.name", "")}
	switch {
	case len(o.PartitionedBy) == 0:
		commit.fail("policy.kind", "needs a table with PARTITIONED BY")
	case commit.oneOf("trigger", "process-time", "partition-time") == "process-time":
		marker.ProcessingTime = true
	case !in.Timed:
		commit.fail("trigger", "is partition-time, but the query's rows have no event time; give their table a WATERMARK")
	default:
		zone, err := timefmt.Zone(commit.text("watermark-time-zone", "UTC"))
		if err != nil {
			commit.fail("watermark-time-zone", "is wrong: %v", err)
		}
		marker.End = o.under("partition.time-extractor.").partitionTime(zone, o.nullFolder())
	}
	return []file.SinkOption{marker}
}

var columnInPattern = regexp.MustCompile(`\$[\pL\d_]+`)

// partitionTime returns what reads a time from a partition's values. One that is null waits for the end of input.
func (o options) partitionTime(zone *time.Location, null string) func([]string) (time.Time, error) {
	o.oneOf("kind", "default")
	pattern := o.text("timestamp-pattern", "$"+o.PartitionedBy[0])
	// A longer name goes first, so that $hour is not taken for $h.
	names := slices.SortedFunc(slices.Values(o.PartitionedBy), func(a, b string) int { return len(b) - len(a) })
	fill := func(values []string) string {
		var pairs []string
		for _, name := range names {
			pairs = append(pairs, "$"+name, values[slices.Index(o.PartitionedBy, name)])
		}
		return strings.NewReplacer(pairs...).Replace(pattern)
	}
	if unknown := columnInPattern.FindString(fill(make([]string, len(names)))); unknown != "" {
		o.fail("timestamp-pattern", "has %s, which is none of the columns in PARTITIONED BY", unknown)
	}
	parse := o.timeParser()
	return func(values []string) (time.Time, error) {
		spelled := fill(values)
		if strings.Contains(spelled, null) {
			return endOfInput, nil
		}
		t, ok := parse(spelled)
		if !ok {
			return t, fmt.Errorf("%q is not a time; set '%stimestamp-pattern' and '%[2]stimestamp-formatter' to read it",
				spelled, o.prefix)
		}
		return timefmt.InZone(t, zone), nil
	}
}

// endOfInput is later than any event time.
var endOfInput = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

func (o options) timeParser() func(string) (time.Time, bool) {
	if !o.has("timestamp-formatter") {
		return func(spelled string) (time.Time, bool) { return timefmt.ParseYearFirst(spelled, time.UTC) }
	}
	formatter := expr.Literal(row.OfString(o.text("timestamp-formatter", "")), text)
	call, err := typed.Call("TO_TIMESTAMP", []*expr.Expr{expr.Column(types.Schema{{Type: text}}, 0), formatter}, typed.Settings{})
	if err != nil {
		o.fail("timestamp-formatter", "is wrong: %v", err)
	}
	program := expr.MustCompile(call)
	return func(spelled string) (time.Time, bool) {
		v, err := program.Eval(&expr.Frame{Columns: []row.Value{row.OfString(spelled)}})
		return v.Time(), err == nil && !v.IsNull()
	}
}
