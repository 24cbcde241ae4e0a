package jobtest

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/standin"
)

// mostShown is how many differences of one sink are spelled out.
const mostShown = 20

// An observation is what the sinks had at one `expect`.
type observation struct {
	// entry is the `expect`. It is missing if the case has none at all.
	entry
	inCase *yaml.Node
	// blank says that it names no sink, and then sinks has all of the job's.
	blank bool
	sinks []comparison
}

// A comparison is how the rows of one sink differ from those expected.
type comparison struct {
	name        string
	at          *yaml.Node
	isTable     bool
	agreeing    int
	differences []difference
}

// A difference is a row that is missing, one that is not expected, or two that are probably the same row.
type difference struct {
	// place is that of want in its list. Either row may be null.
	place     int
	want, got row.Value
}

func (t *trial) observe(expect entry) {
	seen, at := observation{entry: expect, inCase: t.node}, t.node
	var named []entry
	if expect.key != nil {
		at, named = expect.key, t.entries(expect.value, "the rows of each sink under its name, as in {out: [{id: 1}]}")
	}
	t.check(at, t.job.Checkpoint())
	for _, e := range named {
		seen.sinks = append(seen.sinks, t.compare(t.output(e.key), e.key, t.items(e.value, "rows")))
	}
	seen.blank = named == nil
	if seen.blank {
		for _, out := range t.job.Outputs {
			seen.sinks = append(seen.sinks, t.compare(out, at, nil))
		}
	}
	t.observations = append(t.observations, seen)
}

func (t *trial) output(n *yaml.Node) *standin.Output {
	var names []string
	for _, out := range t.job.Outputs {
		names = append(names, out.Name)
		if out.Name == n.Value {
			return out
		}
	}
	t.fail(n, "%s writes no sink %q; %s", t.file.job, n.Value, spelling.Hint(n.Value, names))
	return nil
}

func (t *trial) compare(out *standin.Output, at *yaml.Node, expected []*yaml.Node) comparison {
	got, err := out.Take()
	t.check(at, err)
	ignored := make([]string, len(t.ignored))
	for i, n := range t.ignored {
		ignored[i] = t.text(n, "a column's name")
	}
	var b row.Builder
	var want []row.Value
	for _, n := range expected {
		t.checkColumns(out, t.entries(n, "a row, as in {id: 1}"))
		want = append(want, b.Without(t.value(n), ignored))
	}
	for i := range got {
		got[i] = b.Without(got[i], ignored)
	}
	c := comparison{name: out.Name, at: at, isTable: out.IsTable}
	c.agreeing, c.differences = differencesOf(want, got)
	return c
}

func (t *trial) checkColumns(out *standin.Output, fields []entry) {
	for _, e := range fields {
		switch name := e.key.Value; {
		case name == changeField && out.IsTable:
			t.fail(e.key, "list the rows that %q has once its changes are applied, without %s", out.Name, changeField)
		case out.Fields != nil && !slices.Contains(out.Fields, name):
			t.fail(e.key, "the rows of %q have no column %q; %s", out.Name, name, spelling.Hint(name, out.Fields))
		}
	}
}

func identity(record row.Value) row.Key { return row.KeyOf(standin.WithoutNulls(record)) }

// differencesOf compares rows as multisets.
func differencesOf(want, got []row.Value) (agreeing int, differences []difference) {
	spare := map[row.Key]int{}
	for _, record := range got {
		spare[identity(record)]++
	}
	for place, record := range want {
		if key := identity(record); spare[key] > 0 {
			spare[key]--
			agreeing++
		} else {
			differences = append(differences, difference{place: place, want: record})
		}
	}
	var extra []row.Value
	for _, record := range got {
		if key := identity(record); spare[key] > 0 {
			spare[key]--
			extra = append(extra, record)
		}
	}
	return agreeing, paired(differences, extra)
}

// paired gives each missing row the extra one that is most like it, and adds the extra ones that are left.
func paired(missing []difference, extra []row.Value) []difference {
	const mostTried = 50
	for i := 0; i < len(missing) && len(extra) > 0; i++ {
		distance := func(record row.Value) int { return len(differingFields(missing[i].want, record)) }
		best := 0
		for other := range extra[:min(len(extra), mostTried)] {
			if distance(extra[other]) < distance(extra[best]) {
				best = other
			}
		}
		missing[i].got = extra[best]
		extra = slices.Delete(extra, best, best+1)
	}
	for _, record := range extra {
		missing = append(missing, difference{got: record})
	}
	return missing
}

func differingFields(a, b row.Value) (names []string) {
	for _, record := range []row.Value{b, a} {
		for name := range record.Members() {
			if row.KeyOf(a.Member(name)) != row.KeyOf(b.Member(name)) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func (o observation) isOutdated() bool {
	return o.blank || slices.ContainsFunc(o.sinks, func(c comparison) bool { return c.differences != nil })
}

func (o observation) faults(f *file) (all []string) {
	if o.blank {
		all = append(all, f.place(o.sinks[0].at)+": no sink is named under `expect`; --update writes what each gets")
	}
	for _, c := range o.sinks {
		if c.differences != nil {
			all = append(all, f.place(c.at)+": "+c.String())
		}
	}
	return all
}

func (c comparison) String() string {
	lines := []string{fmt.Sprintf("%q gets other rows (- expected, + got):", c.name)}
	if c.isTable {
		lines[0] = fmt.Sprintf("the table %q has other rows (- expected, + got):", c.name)
	}
	for _, d := range c.differences[:min(len(c.differences), mostShown)] {
		if !d.want.IsNull() {
			lines = append(lines, "- "+encoded(nodeOf(d.want)))
		}
		if !d.got.IsNull() {
			lines = append(lines, "+ "+encoded(nodeOf(d.got)))
		}
		if !d.want.IsNull() && !d.got.IsNull() {
			lines[len(lines)-1] += "  # differs in " + strings.Join(differingFields(d.want, d.got), ", ")
		}
	}
	if more := len(c.differences) - mostShown; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	if c.agreeing > 0 {
		lines = append(lines, fmt.Sprintf("rows as expected: %d", c.agreeing))
	}
	return strings.Join(lines, "\n  ")
}
