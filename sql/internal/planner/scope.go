package planner

import (
	"slices"
	"strings"

	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/types"
)

// A field is a column as a query sees it.
type field struct {
	table, name string
	column      *column
	// merged says that USING has made one column of this and another, so it is reached only through its table.
	merged bool
}

func fieldsOf(table string, columns []*column) []field {
	return mapped(columns, func(c *column) field { return field{table: table, name: c.Name, column: c} })
}

// A scope is what names mean at some place in a query. A nil scope has none.
type scope struct {
	parent *scope
	fields []field
	// view is a part of a WITH.
	view *namedQuery
	// group is set where the fields can be read only as keys of groups.
	group *group
}

type namedQuery struct {
	name     string
	relation *relation
}

func (s *scope) findView(name string) *relation {
	for ; s != nil; s = s.parent {
		if s.view != nil && s.view.name == name {
			return s.view.relation
		}
	}
	return nil
}

func (s *scope) viewNames() (names []string) {
	for ; s != nil; s = s.parent {
		if s.view != nil {
			names = append(names, s.view.name)
		}
	}
	return names
}

// resolve returns the column, or the field inside one, that a path names.
func (s *scope) resolve(path []syntax.Ident) *expr.Expr {
	for level := s; level != nil; level = level.parent {
		c, rest := level.find(path)
		// In auction.id, a column auction without fields does not hide a table of that name further out.
		lacksFields := c != nil && len(rest) > 0 && c.Type.Kind != types.Row
		if c == nil || lacksFields && level.parent.hasTable(path[0].Name) {
			continue
		}
		if level.group != nil {
			return level.group.keyFor(path[0].Pos, c, rest)
		}
		return reach(c.ref(), rest)
	}
	panic(s.unknown(path))
}

func (s *scope) hasTable(name string) bool {
	for ; s != nil; s = s.parent {
		if slices.ContainsFunc(s.fields, func(f field) bool { return f.table == name }) {
			return true
		}
	}
	return false
}

// find returns nil if this level lacks the column.
func (s *scope) find(path []syntax.Ident) (_ *column, rest []syntax.Ident) {
	// A table's name may have those of its catalog and its database before it.
	for at := range min(len(path)-1, 3) {
		isTable := func(f field) bool { return f.table == path[at].Name }
		if at > 0 && s.named(path[0]) != nil || !slices.ContainsFunc(s.fields, isTable) {
			continue
		}
		name := path[at+1]
		if c := s.only(name, func(f field) bool { return isTable(f) && f.name == name.Name }); c != nil {
			return c, path[at+2:]
		}
	}
	return s.named(path[0]), path[1:]
}

func (s *scope) named(name syntax.Ident) *column {
	return s.only(name, func(f field) bool { return f.name == name.Name && !f.merged })
}

func (s *scope) only(name syntax.Ident, matches func(field) bool) *column {
	at := slices.IndexFunc(s.fields, matches)
	if at < 0 {
		return nil
	}
	if next := slices.IndexFunc(s.fields[at+1:], matches); next >= 0 {
		first, second := s.fields[at].table, s.fields[at+1+next].table
		if first == second || first == "" || second == "" {
			name.Fail("there is more than one column %q; give each a name of its own", name.Name)
		}
		name.Fail("the column %q is ambiguous; write %s.%[1]s or %[3]s.%[1]s", name.Name, first, second)
	}
	return s.fields[at].column
}

func (s *scope) unknown(path []syntax.Ident) *syntax.Error {
	var tables, columns, ofTable []string
	for ; s != nil; s = s.parent {
		for _, f := range s.fields {
			columns = append(columns, f.name)
			if f.table != "" {
				tables = append(tables, f.table)
			}
			if f.table == path[0].Name {
				ofTable = append(ofTable, f.name)
			}
		}
	}
	first := path[0]
	switch {
	case len(path) == 1:
		return first.Errorf("there is no column %q%s", first.Name, hint(first.Name, columns))
	case len(ofTable) > 0:
		return path[1].Errorf("%s has no column %q%s", first.Name, path[1].Name, hint(path[1].Name, ofTable))
	}
	return first.Errorf("there is no table or column %q%s", first.Name, hint(first.Name, append(tables, columns...)))
}

// hint ends a sentence about an unknown name with the likely one or, if they are few, with all.
func hint(name string, choices []string) string {
	const mostListed = 20
	choices = slices.Compact(slices.Sorted(slices.Values(choices)))
	if len(choices) == 0 || len(choices) > mostListed && spelling.Nearest(name, choices) == "" {
		return ""
	}
	return "; " + spelling.Hint(name, choices)
}

// reach returns the field of a nested row that the names lead to.
func reach(e *expr.Expr, path []syntax.Ident) *expr.Expr {
	for _, name := range path {
		if e.Type.Kind != types.Row {
			name.Fail("%v is of type %v, which has no fields", e, e.Type.Nullable())
		}
		if e.Type.Fields.Index(name.Name) < 0 {
			name.Fail("%v has no field %q%s", e, name.Name, hint(name.Name, e.Type.Fields.Names()))
		}
		e = member(e, name.Name)
	}
	return e
}

func dotted(path []syntax.Ident) string { return strings.Join(syntax.Names(path), ".") }

// nameOf returns a column as the query calls it, and any other expression as it is spelled.
func nameOf(e *expr.Expr) string {
	if e.Op == expr.OpColumn && e.Names[0] != "" {
		return e.Names[0]
	}
	return e.String()
}
