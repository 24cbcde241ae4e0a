package row

import "strings"

// A template is the text of a record with its values cut out. Most records of a source fit one of a few,
// and are then read with no look at their names or their nesting.
type template struct {
	gaps []gap
	// end is the text after the last gap.
	end string
}

// A gap is a value that no path leads into.
type gap struct {
	// before is the text since the gap before.
	before string
	// columns has the paths that end here.
	columns []int
	depth   int
}

// read fills values, which must be null, as far as the text fits. It reports whether all of it did.
func (t *template) read(text string, values []Value) (fits bool) {
	i := 0
	for n := range t.gaps {
		g := &t.gaps[n]
		if !strings.HasPrefix(text[i:], g.before) {
			return false
		}
		start := i + len(g.before)
		v, end := plainScalar(text, start)
		if end == 0 {
			v, end = g.anyValue(text, start)
		}
		if end < 0 {
			return false
		}
		for _, column := range g.columns {
			values[column] = v
		}
		i = end
	}
	return text[i:] == t.end
}

func (g *gap) anyValue(text string, start int) (v Value, end int) {
	s := scanner{text: text}
	end = s.value(start, g.depth)
	switch {
	case end < 0 || len(g.columns) == 0:
		return v, end
	case s.spaces > 0:
		return ofJSON(compact(text[start:end])), end
	}
	return ofJSON(text[start:end]), end
}

const (
	maxTemplates = 4
	// maxTemplateBytes is the longest record that a template is made of.
	maxTemplateBytes = 64 << 10
	// A record that fits earns a point, up to maxCredit, and any other costs missCost. When the debt is
	// as large, templates are not worth their while, and restRecords go by before the next try.
	maxCredit, missCost, restRecords = 64, 4, 4096
)

// templates has those of a decoder's latest records, with the most used toward the front.
type templates struct {
	known           []template
	credit, resting int
	// draft is the template of the record at hand so far, which has been copied up to offset drafted.
	draft    template
	drafted  int
	drafting bool
}

// read reads a record that fits a template. For any other it leaves values null, and may begin a draft.
func (all *templates) read(text string, values []Value) (fits bool) {
	all.drafting = false
	if all.resting > 0 {
		all.resting--
		return false
	}
	for i := range all.known {
		if all.known[i].read(text, values) {
			all.reward(i)
			return true
		}
		clear(values)
	}
	all.credit -= missCost
	if all.credit < -maxCredit {
		all.credit, all.resting = 0, restRecords
	}
	all.draft, all.drafted, all.drafting = template{}, 0, len(text) <= maxTemplateBytes
	return false
}

func (all *templates) reward(i int) {
	all.credit = min(all.credit+1, maxCredit)
	if i > 0 {
		all.known[i-1], all.known[i] = all.known[i], all.known[i-1]
	}
}

// cut makes a gap in the draft.
func (all *templates) cut(text string, start, end, depth int, columns []int) {
	before := strings.Clone(text[all.drafted:start])
	all.draft.gaps, all.drafted = append(all.draft.gaps, gap{before, columns, depth}), end
}

// finish adds the draft, if there still is one, in place of the least used.
func (all *templates) finish(text string) {
	if all.drafting {
		all.draft.end = strings.Clone(text[all.drafted:])
		all.known = append(all.known[:min(len(all.known), maxTemplates-1)], all.draft)
	}
}
