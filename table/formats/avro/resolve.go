package avro

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// A reading says how to read what was written as one type, as the type that is wanted.
type reading struct {
	written *node
	// gives is the kind that the value is promoted to.
	gives kind
	meaning
	// misfit, if set, is why such a value cannot be read. It only matters once one comes.
	misfit error
	// symbols has what each of the written ones is read as, which is empty if it cannot be.
	symbols  []string
	element  *reading
	branches []*reading
	// fields has those that were written. Names has those that are read, and defaults a value for each.
	fields   []fieldReading
	names    []string
	defaults []row.Value
}

type fieldReading struct {
	// reading is nil for a field that is skipped. Otherwise at is its place among the names.
	*reading
	at int
}

// A resolver follows Avro's rules of schema resolution. It remembers records, which may contain themselves.
type resolver map[[2]*node]*reading

// resolve also takes the type that a value will be cast to, which settles what plain numbers and bytes stand for.
func (rs resolver) resolve(written, wanted *node, declared types.Type) *reading {
	r := &reading{written: written}
	if written.kind == unionKind {
		for _, branch := range written.branches {
			r.branches = append(r.branches, rs.resolve(branch, wanted, declared))
		}
		return r
	}
	match := matchIn(wanted, written)
	if match == nil {
		r.misfit = fmt.Errorf("it was written as %v, which cannot be read as %v", written, wanted)
		return r
	}
	r.gives, r.meaning = match.kind, written.meaning
	if r.means == types.Any {
		r.meaning = match.meaning
	}
	switch written.kind {
	case enumKind:
		r.symbols = symbolsIn(match, written)
	case arrayKind, mapKind:
		r.element = rs.resolve(written.element, match.element, declared.Element())
	case recordKind:
		if pair := [2]*node{written, match}; declared.Kind == types.Any {
			if known := rs[pair]; known != nil {
				return known
			}
			rs[pair] = r
		}
		rs.resolveFields(r, match, declared)
	}
	r.follow(declared.Kind)
	return r
}

// follow keeps a time a number where that is declared, and reads plain values as Flink does for a column's type.
func (r *reading) follow(declared types.Kind) {
	isPlain, written := r.means == types.Any, r.written.kind
	switch {
	case r.unit != 0 && declared.IsNumber(), r.means == types.String && declared == types.Bytes:
		r.meaning = meaning{}
	case r.means == types.Decimal && (declared == types.Bytes || declared == types.Row):
		r.meaning = meaning{}
	case isPlain && written == intKind && declared == types.Date:
		r.meaning = meaning{means: types.Date, unit: day}
	case isPlain && written == intKind && declared == types.Time:
		r.meaning = meaning{means: types.Time, unit: time.Millisecond}
	case isPlain && written == bytesKind && declared == types.String:
		r.gives = stringKind
	case written == stringKind && declared == types.Bytes:
		r.gives = bytesKind
	}
}

var promotions = map[kind][]kind{
	intKind: {longKind, floatKind, doubleKind}, longKind: {floatKind, doubleKind}, floatKind: {doubleKind},
	stringKind: {bytesKind}, bytesKind: {stringKind},
}

// matchIn returns the type, or the branch of it, that a written one is read as, or nil.
// As in Java, names count only where they choose among branches.
func matchIn(wanted, written *node) *node {
	choices := wanted.branches
	if wanted.kind != unionKind {
		choices = []*node{wanted}
	}
	alike := slices.DeleteFunc(slices.Clone(choices), func(n *node) bool {
		return n.kind != written.kind || n.size != written.size
	})
	if len(alike) == 1 {
		return alike[0]
	}
	for _, matches := range []func(*node) bool{
		func(n *node) bool { return n.kind == written.kind && n.name == written.name },
		func(n *node) bool { return slices.Contains(alike, n) && n.answersTo(written.name) },
		func(n *node) bool { return slices.Contains(promotions[written.kind], n.kind) },
	} {
		if at := slices.IndexFunc(choices, matches); at >= 0 && choices[at].size == written.size {
			return choices[at]
		}
	}
	return nil
}

func (n *node) answersTo(name string) bool {
	short := func(name string) string { return name[strings.LastIndex(name, ".")+1:] }
	return slices.ContainsFunc(append([]string{n.name}, n.aliases...), func(own string) bool {
		return short(own) == short(name)
	})
}

func symbolsIn(wanted, written *node) []string {
	symbols := slices.Clone(written.symbols)
	for i, symbol := range symbols {
		if !slices.Contains(wanted.symbols, symbol) {
			symbols[i] = wanted.fallback
		}
	}
	return symbols
}

func (rs resolver) resolveFields(r *reading, wanted *node, declared types.Type) {
	r.fields, r.defaults = make([]fieldReading, len(r.written.fields)), make([]row.Value, len(wanted.fields))
	for at, f := range wanted.fields {
		r.names = append(r.names, f.name)
		from := r.written.fieldAt(f.name)
		if from < 0 {
			from = slices.IndexFunc(r.written.fields, func(w field) bool { return slices.Contains(f.aliases, w.name) })
		}
		switch {
		case from >= 0:
			r.fields[from] = fieldReading{rs.resolve(r.written.fields[from].node, f.node, declared.Member(f.name)), at}
		case f.fallback == nil:
			r.misfit = fmt.Errorf("it was written without the field %q, which has no default in the job's schema", f.name)
		default:
			encoded, err := f.fallback()
			c := cursor{err: err}
			c.data = encoded
			r.defaults[at] = c.read(resolver{}.resolve(f.node, f.node, declared.Member(f.name)))
			if c.err != nil {
				r.misfit = fmt.Errorf("the default of the field %q: %w", f.name, c.err)
			}
		}
	}
}
