// Package check reads the fields of a pipeline and gathers what is wrong with them, each under its field path.
//
// A faulty field reads as a harmless value, so that one pass finds every mistake. A Place and
// those made from it belong to one goroutine.
package check

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/table/timefmt"
)

// Mistake is one thing that is wrong with a manifest.
type Mistake struct {
	// Path is a field path such as spec.pipeline.steps[0].filter.
	Path    string
	Message string
}

func (m Mistake) Error() string { return m.Path + ": " + m.Message }

// Join returns an error with a line for each mistake, and nil for none.
func Join(mistakes []Mistake) error {
	errs := make([]error, len(mistakes))
	for i, mistake := range mistakes {
		errs[i] = mistake
	}
	return errors.Join(errs...)
}

// Place is a field of a manifest.
type Place struct {
	path     string
	mistakes *[]Mistake
	reveal   func(string) string
}

// Root returns the place at that path, with no mistakes yet.
func Root(path string) Place { return Place{path: path, mistakes: new([]Mistake)} }

// Revealing returns the place with a function that puts Secrets into the quoted texts of expressions at or below it.
func (p Place) Revealing(reveal func(string) string) Place {
	p.reveal = reveal
	return p
}

// Reveal returns a quoted text of an expression with the Secrets that it names.
func (p Place) Reveal(text string) string {
	if p.reveal == nil {
		return text
	}
	return p.reveal(text)
}

// Field returns the place of a field of this one.
func (p Place) Field(name string) Place {
	return Place{strings.TrimPrefix(p.path+"."+name, "."), p.mistakes, p.reveal}
}

// Index returns the place of an element of this one.
func (p Place) Index(i int) Place {
	return Place{fmt.Sprintf("%s[%d]", p.path, i), p.mistakes, p.reveal}
}

// String returns the field path.
func (p Place) String() string { return p.path }

// Mistakes returns all that were found, anywhere under the root.
func (p Place) Mistakes() []Mistake { return *p.mistakes }

// Fail records a mistake. Only a field's first counts, since any other follows from it.
func (p Place) Fail(format string, args ...any) {
	if !slices.ContainsFunc(*p.mistakes, func(m Mistake) bool { return m.Path == p.path }) {
		*p.mistakes = append(*p.mistakes, Mistake{p.path, fmt.Sprintf(format, args...)})
	}
}

// Report records err, if there is one.
func (p Place) Report(err error) {
	if err != nil {
		p.Fail("%v", err)
	}
}

// Count checks the length of a list or map, and reports whether it is in range.
func (p Place) Count(n, least, most int) bool {
	if n < least {
		p.Fail("it is missing or empty, but needs at least %d entry", least)
	} else if n > most {
		p.Fail("it has %d entries, but the limit is %d", n, most)
	}
	return n >= least && n <= most
}

// Require checks that a text field is set.
func (p Place) Require(value string) {
	if value == "" {
		p.Fail("it is missing or empty, but is required")
	}
}

// ExactlyOne checks that one of the named fields is set, and no more.
func (p Place) ExactlyOne(set map[string]bool) bool {
	names := slices.Sorted(maps.Keys(set))
	given := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !set[name] })
	if len(given) == 0 {
		p.Fail("set one of %s", strings.Join(names, ", "))
	} else if len(given) > 1 {
		p.Fail("it has %s, but may have only one of them", strings.Join(given, " and "))
	}
	return len(given) == 1
}

// OneOf checks that value is empty or among the choices.
func (p Place) OneOf(value string, choices ...string) string {
	if value != "" && !slices.Contains(choices, value) {
		p.Fail("%q is unknown; %s", value, spelling.Hint(value, choices))
		return ""
	}
	return value
}

// Duration reads a duration that may be zero, as it is when unset.
func (p Place) Duration(value pipelinespec.Duration) time.Duration {
	d, err := value.Parse()
	p.Report(err)
	return d
}

// Positive reads a duration that is unset or more than zero.
func (p Place) Positive(value pipelinespec.Duration) time.Duration {
	d := p.Duration(value)
	if d == 0 && value != "" {
		p.Fail("it must be longer than zero")
	}
	return d
}

// Bytes reads a size, which is zero when unset.
func (p Place) Bytes(value *resource.Quantity) int64 {
	if value == nil {
		return 0
	}
	if size := value.AsApproximateFloat64(); size < 1 || size > 1<<50 {
		p.Fail("%s is out of range; write a size such as 128Mi", value)
		return 0
	}
	return value.Value()
}

// Zone reads a time zone, which is UTC when unset.
func (p Place) Zone(name string) *time.Location {
	zone, err := timefmt.Zone(name)
	if err != nil {
		p.Report(err)
		return time.UTC
	}
	return zone
}

// Failed reports whether this field, or one below it, has a mistake.
func (p Place) Failed() bool {
	return slices.ContainsFunc(*p.mistakes, func(m Mistake) bool { return m.Path == p.path || strings.HasPrefix(m.Path, p.path+".") })
}
