package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A cell is a small number or null, and a triple is a record with the fields a, b and c.
// Every random step takes triples and gives triples, so any may follow any other.
type (
	cell   int
	triple [3]cell
)

const null cell = -1

func (c cell) String() string {
	if c == null {
		return "null"
	}
	return strconv.Itoa(int(c))
}

func (r triple) String() string { return fmt.Sprintf(`{"a":%v,"b":%v,"c":%v}`, r[0], r[1], r[2]) }

// An output is a source or step, with the plain computation of its rows.
type output struct {
	name    string
	changes bool
	rows    func() []triple
}

type pipelineMaker struct {
	*world
	timed bool
	steps []string
	read  map[string]bool
}

// randomPipeline returns YAML, and what computes its sink's table from the world as it then is.
func randomPipeline(w *world, timed bool) (string, func() []triple) {
	m := &pipelineMaker{world: w, timed: timed, read: map[string]bool{}}
	var sources []string
	var outputs []output
	for _, name := range []string{"left", "right", "added"} {
		settings := ", envelope: Debezium, primaryKey: [a]"
		if name == "added" {
			settings = ""
		}
		if timed {
			settings += ", eventTime: {field: t, maxDelay: 1h}"
		}
		sources = append(sources, fmt.Sprintf("{name: %s, file: {path: in}%s}", name, settings))
		source := output{name, name != "added", func() []triple { return w.rows(name) }}
		outputs = append(outputs, m.add(source, "map: {keep: [a, b, c]}", source.rows))
	}
	makers := []func(in, other output) output{m.filter, m.arithmetic, m.unnest, m.union, m.aggregate, m.aggregate, m.join, m.join, m.topN, m.dedupe}
	in := outputs[w.random.IntN(len(outputs))]
	for range 2 + w.random.IntN(4) {
		in = makers[w.random.IntN(len(makers))](in, outputs[w.random.IntN(len(outputs))])
		outputs = append(outputs, in)
	}
	sinks := []string{fmt.Sprintf("{name: out, from: [%s], stdout: {}}", in.name)}
	for _, o := range outputs {
		if !m.read[o.name] && o.name != in.name {
			sinks = append(sinks, fmt.Sprintf("{name: unread-%s, from: [%[1]s], stdout: {}}", o.name))
		}
	}
	list := func(items []string) string { return "\n- " + strings.Join(items, "\n- ") }
	return "sources:" + list(sources) + "\nsteps:" + list(m.steps) + "\nsinks:" + list(sinks), in.rows
}

// add appends steps that follow one another, of which the first reads in.
func (m *pipelineMaker) add(in output, steps string, rows func() []triple) output {
	for step := range strings.SplitSeq(steps, "; ") {
		name := fmt.Sprint("s", len(m.steps))
		m.steps = append(m.steps, fmt.Sprintf("{name: %s, from: [%s], %s}", name, in.name, step))
		m.read[in.name], in.name = true, name
	}
	return output{in.name, in.changes, rows}
}

func eachRow(in output, give func(triple) []triple) func() []triple {
	return func() (out []triple) {
		for _, r := range in.rows() {
			out = append(out, give(r)...)
		}
		return out
	}
}

// eachGroup groups the rows by b.
func eachGroup(in output, give func([]triple) []triple) func() []triple {
	return func() (out []triple) {
		groups := map[cell][]triple{}
		for _, r := range in.rows() {
			groups[r[1]] = append(groups[r[1]], r)
		}
		for _, group := range groups {
			out = append(out, give(group)...)
		}
		return out
	}
}

func (m *pipelineMaker) filter(in, _ output) output {
	return m.add(in, "filter: c != 1", eachRow(in, func(r triple) []triple {
		if r[2] == 1 || r[2] == null {
			return nil
		}
		return []triple{r}
	}))
}

func (m *pipelineMaker) arithmetic(in, _ output) output {
	return m.add(in, `map: {set: {a: c, b: "(a ?? 0) % 3", c: b}}`, eachRow(in, func(r triple) []triple {
		return []triple{{r[2], max(r[0], 0) % 3, r[1]}}
	}))
}

func (m *pipelineMaker) unnest(in, _ output) output {
	return m.add(in, `map: {set: {c: "[b, c]"}}; unnest: {field: c}`, eachRow(in, func(r triple) []triple {
		return []triple{{r[0], r[1], r[1]}, r}
	}))
}

func (m *pipelineMaker) union(in, other output) output {
	if in.name == other.name {
		return in
	}
	m.read[in.name], m.read[other.name] = true, true
	both := output{in.name + ", " + other.name, in.changes || other.changes, nil}
	return m.add(both, "map: {keep: [a, b, c]}", func() []triple { return slices.Concat(in.rows(), other.rows()) })
}

func (m *pipelineMaker) aggregate(in, _ output) output {
	functions := []string{"count", "sum", "min", "max", "countDistinct"}
	first, second := functions[m.random.IntN(len(functions))], functions[m.random.IntN(len(functions))]
	step := fmt.Sprintf(`aggregate: {key: [b], emit: Changes, fields: {a: %s(a), c: %s(c)}}`, first, second)
	out := m.add(in, step+"; map: {keep: [a, b, c]}", eachGroup(in, func(group []triple) []triple {
		return []triple{{aggregateOf(first, group, 0), group[0][1], aggregateOf(second, group, 2)}}
	}))
	out.changes = true
	return out
}

func aggregateOf(function string, group []triple, column int) cell {
	var values []cell
	var sum cell
	for _, r := range group {
		if r[column] != null {
			values, sum = append(values, r[column]), sum+r[column]
		}
	}
	slices.Sort(values)
	switch {
	case function == "count":
		return cell(len(values))
	case function == "countDistinct":
		return cell(len(slices.Compact(values)))
	case len(values) == 0:
		return null
	}
	return map[string]cell{"sum": sum, "min": values[0], "max": values[len(values)-1]}[function]
}

func (m *pipelineMaker) join(in, other output) output {
	kind := []string{"Inner", "Left", "Right", "Full"}[m.random.IntN(4)]
	m.read[other.name] = true
	steps := fmt.Sprintf("join: {with: %s, key: [b], withKey: [a], type: %s}; map: {set: {b: %[1]s.b}, keep: [a, b, c]}", other.name, kind)
	out := m.add(in, steps, func() (rows []triple) {
		left, right := in.rows(), other.rows()
		matches := func(l, r triple) bool { return l[1] != null && l[1] == r[0] }
		for _, l := range left {
			before := len(rows)
			for _, r := range right {
				if matches(l, r) {
					rows = append(rows, triple{l[0], r[1], l[2]})
				}
			}
			if len(rows) == before && (kind == "Left" || kind == "Full") {
				rows = append(rows, triple{l[0], null, l[2]})
			}
		}
		for _, r := range right {
			isAlone := !slices.ContainsFunc(left, func(l triple) bool { return matches(l, r) })
			if isAlone && (kind == "Right" || kind == "Full") {
				rows = append(rows, triple{null, r[1], null})
			}
		}
		return rows
	})
	out.changes = in.changes || other.changes || kind != "Inner"
	return out
}

// topN ranks so that only equal rows tie, since it does not know their times.
func (m *pipelineMaker) topN(in, _ output) output {
	limit := 1 + m.random.IntN(3)
	steps := fmt.Sprintf(`topN: {key: [b], by: "c * 1000000 + (a ?? -1)", limit: %d}; map: {set: {c: rank}, keep: [a, b, c]}`, limit)
	out := m.add(in, steps, eachGroup(in, func(group []triple) (top []triple) {
		group = slices.DeleteFunc(group, func(r triple) bool { return r[2] == null })
		slices.SortFunc(group, func(x, y triple) int { return cmp.Or(int(y[2]-x[2]), int(y[0]-x[0])) })
		for i, r := range group[:min(limit, len(group))] {
			top = append(top, triple{r[0], r[1], cell(i + 1)})
		}
		return top
	}))
	out.changes = true
	return out
}

// dedupe needs a table without event time, in which a key's first row is the one with the least JSON.
func (m *pipelineMaker) dedupe(in, other output) output {
	if m.timed || !in.changes {
		return m.topN(in, other)
	}
	return m.add(in, "dedupe: {key: [b]}", eachGroup(in, func(group []triple) []triple {
		return []triple{slices.MinFunc(group, func(x, y triple) int { return strings.Compare(x.String(), y.String()) })}
	}))
}
