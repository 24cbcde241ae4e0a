package planner

import (
	"slices"

	"github.com/weirstream/weir/sql/syntax"
)

func (s *Session) createView(create *syntax.CreateView, statement string) {
	o := s.catalog.prepare(create.Creation, statement)
	if o == nil {
		return
	}
	o.view = create
	s.checkView(o)
	s.catalog.add(o)
}

func (s *Session) checkView(o *object) {
	r := s.viewOf(o.Name[0].Pos, o)
	for i, name := range uniqueNames(r.columns) {
		if name != r.columns[i].Name {
			o.view.Query.Fail("the view has two columns named %q; name one with AS", r.columns[i].Name)
		}
	}
}

func (s *Session) createTable(create *syntax.CreateTable, statement string) {
	o := s.catalog.prepare(create.Creation, statement)
	if o == nil {
		return
	}
	t := *create
	t.Options = overridden(nil, t.Options)
	checkDistinct(mapped(t.Columns, func(c syntax.Column) syntax.Ident { return c.Ident }))
	if t.Like != nil {
		s.inherit(&t)
	}
	var selected []syntax.Ident
	if t.As != nil {
		selected = s.takeColumns(&t)
	}
	checkTable(&t)
	t.Options = s.catalog.optionsIn(o.database, t.Options)
	o.table = &t
	s.tableOf(o, nil)
	if t.As != nil {
		fill := &syntax.Insert{Pos: t.As.Pos, Table: t.Name, Columns: selected, Query: t.As}
		s.outputs = append(s.outputs, s.insert(fill, o))
	}
	s.catalog.add(o)
}

// takeColumns adds those of its query to a table, and returns their names. A declared column stands before them,
// or in the place of the one with its name.
func (s *Session) takeColumns(t *syntax.CreateTable) (names []syntax.Ident) {
	t.Columns = slices.Clone(t.Columns)
	columns := s.query(t.As, nil).columns
	for i, name := range uniqueNames(columns) {
		c := syntax.Column{Ident: syntax.Ident{Pos: t.As.Pos, Name: name}, Type: columns[i].Type}
		if at := columnIndex(t.Columns, name); at >= 0 {
			c = t.Columns[at]
			t.Columns = slices.Delete(t.Columns, at, at+1)
		}
		t.Columns, names = append(t.Columns, c), append(names, c.Ident)
	}
	return names
}

func columnIndex(columns []syntax.Column, name string) int {
	return slices.IndexFunc(columns, func(c syntax.Column) bool { return c.Name == name })
}

func columnNames(columns []syntax.Column) []string {
	return mapped(columns, func(c syntax.Column) string { return c.Name })
}

func findColumn(columns []syntax.Column, name syntax.Ident) int {
	at := columnIndex(columns, name.Name)
	if at < 0 {
		name.Fail("the table has no column %q%s", name.Name, hint(name.Name, columnNames(columns)))
	}
	return at
}

func isPhysical(c syntax.Column) bool { return c.Computed == nil && c.Metadata == "" }

// checkTable also makes the primary key NOT NULL.
func checkTable(t *syntax.CreateTable) {
	if len(t.Columns) == 0 {
		t.Name[0].Fail("a table needs at least one column")
	}
	checkDistinct(t.PrimaryKey)
	if t.Transforms == nil {
		checkDistinct(t.PartitionedBy)
	}
	for _, name := range slices.Concat(t.PrimaryKey, t.PartitionedBy) {
		if !isPhysical(t.Columns[findColumn(t.Columns, name)]) {
			name.Fail("%q is a computed or a metadata column, which cannot be a part of a key", name.Name)
		}
	}
	t.Columns = slices.Clone(t.Columns)
	for _, name := range t.PrimaryKey {
		t.Columns[findColumn(t.Columns, name)].Type.NotNull = true
	}
}

// overridden returns the options with each key once, which has its last value.
func overridden(options, by []syntax.Option) (merged []syntax.Option) {
	places := map[string]int{}
	for _, option := range slices.Concat(options, by) {
		if place, seen := places[option.Key]; seen {
			merged[place] = option
		} else {
			places[option.Key], merged = len(merged), append(merged, option)
		}
	}
	return merged
}

// strategy returns how LIKE treats one part of a table.
func strategy(like *syntax.Like, part string) string {
	chosen := "INCLUDING"
	if part == "OPTIONS" {
		chosen = "OVERWRITING"
	}
	for _, key := range []string{"ALL", part} {
		for _, option := range like.Options {
			if option.Key == key {
				chosen = option.Value
			}
		}
	}
	return chosen
}

// inherit adds to t what it takes from the table that it is like.
func (s *Session) inherit(t *syntax.CreateTable) {
	like, at := t.Like, t.Like.Name[0]
	base := s.catalog.find(like.Name).table
	if base == nil {
		at.Fail("LIKE needs a table, and this is a view")
	}
	// takes says whether the other table's part counts, and refuses one that both have unless it may be overwritten.
	takes := func(part, what string, bothHave bool) bool {
		if bothHave && strategy(like, part) == "INCLUDING" {
			at.Fail("both tables have %s; leave it out here, or add (EXCLUDING %s) after the LIKE", what, part)
		}
		return strategy(like, part) != "EXCLUDING"
	}
	own := slices.Clone(t.Columns)
	t.Columns = nil
	for _, c := range base.Columns {
		again, part := columnIndex(own, c.Name), "METADATA"
		if c.Computed != nil {
			part = "GENERATED"
		}
		switch {
		case isPhysical(c) && again >= 0:
			own[again].Fail("%s already has the column %q", dotted(like.Name), c.Name)
		case !isPhysical(c) && !takes(part, "the column "+c.Name, again >= 0):
		case again >= 0:
			t.Columns = append(t.Columns, own[again])
			own = slices.Delete(own, again, again+1)
		default:
			t.Columns = append(t.Columns, c)
		}
	}
	t.Columns = append(t.Columns, own...)
	if takes("WATERMARKS", "a watermark", t.Watermark != nil && base.Watermark != nil) && t.Watermark == nil {
		t.Watermark = base.Watermark
	}
	if takes("CONSTRAINTS", "a primary key", t.PrimaryKey != nil && base.PrimaryKey != nil) && t.PrimaryKey == nil {
		t.PrimaryKey = base.PrimaryKey
	}
	if takes("PARTITIONS", "partitions", t.PartitionedBy != nil && base.PartitionedBy != nil) && t.PartitionedBy == nil {
		t.PartitionedBy, t.Transforms = base.PartitionedBy, base.Transforms
	}
	options := overridden(base.Options, t.Options)
	if takes("OPTIONS", "one of the options", len(options) < len(base.Options)+len(t.Options)) {
		t.Options = options
	}
}
