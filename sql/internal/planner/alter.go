package planner

import (
	"slices"

	"github.com/weirstream/weir/sql/syntax"
)

// alter puts a changed copy in the place of a table or view. What has been planned so far keeps the old one.
func (s *Session) alter(a *syntax.Alter, statement string) {
	database, name := s.catalog.locate(a.Name)
	if s.catalog.isLake(database) && a.What == "TABLE" {
		name.Fail("ALTER TABLE is not supported in an Iceberg catalog; use another tool")
	}
	if a.IfExists && s.catalog.databases[database][name.Name] == nil {
		return
	}
	old := s.catalog.find(a.Name)
	if old.kind() != a.What {
		name.Fail("%q is not a %s; use ALTER %s", name.Name, a.What, old.kind())
	}
	if a.Action == "RENAME TO" {
		s.catalog.rename(old, a.Names[len(a.Names)-1], statement)
		return
	}
	o := *old
	o.statement, o.planned = old.statement+";\n"+statement, map[string]*relation{}
	if o.view != nil {
		o.view = &syntax.CreateView{Creation: o.Creation, Query: a.Query}
		s.checkView(&o)
	} else {
		o.table = altered(*o.table, a)
		checkTable(o.table)
		s.tableOf(&o, nil)
	}
	s.catalog.add(&o)
}

func (c *catalog) rename(old *object, to syntax.Ident, statement string) {
	creation := syntax.Creation{Temporary: old.Temporary, Comment: old.Comment}
	creation.Name = []syntax.Ident{{Pos: to.Pos, Name: old.database.catalog}, {Pos: to.Pos, Name: old.database.name}, to}
	o := c.prepare(creation, old.statement+";\n"+statement)
	o.table, o.view = old.table, old.view
	c.remove(old)
	c.add(o)
}

func altered(t syntax.CreateTable, a *syntax.Alter) *syntax.CreateTable {
	t.Columns, t.Options = slices.Clone(t.Columns), slices.Clone(t.Options)
	switch a.Action {
	case "SET":
		t.Options = overridden(t.Options, a.Parts.Options)
	case "RESET":
		keys := syntax.Names(a.Names)
		t.Options = slices.DeleteFunc(t.Options, func(o syntax.Option) bool { return slices.Contains(keys, o.Key) })
	case "ADD", "MODIFY":
		putColumns(&t, a)
		putConstraints(&t, a)
	case "RENAME":
		renameColumn(&t, a.Names[0], a.Names[1])
	case "DROP":
		for _, name := range a.Names {
			at := findColumn(t.Columns, name)
			t.Columns = slices.Delete(t.Columns, at, at+1)
		}
	case "DROP WATERMARK":
		t.Watermark = nil
	case "DROP PRIMARY KEY":
		t.PrimaryKey = nil
	}
	checkDistinct(mapped(t.Columns, func(c syntax.Column) syntax.Ident { return c.Ident }))
	return &t
}

func putColumns(t *syntax.CreateTable, a *syntax.Alter) {
	for i, c := range a.Parts.Columns {
		at := len(t.Columns)
		if a.Action == "MODIFY" {
			at = findColumn(t.Columns, c.Ident)
			t.Columns = slices.Delete(t.Columns, at, at+1)
		}
		if place := a.Places[i]; place.First {
			at = 0
		} else if place.After != nil {
			at = findColumn(t.Columns, *place.After) + 1
		}
		t.Columns = slices.Insert(t.Columns, at, c)
	}
}

func putConstraints(t *syntax.CreateTable, a *syntax.Alter) {
	check := func(at syntax.Ident, what string, has bool) {
		switch {
		case has && a.Action == "ADD":
			at.Fail("the table already has a %s; use MODIFY", what)
		case !has && a.Action == "MODIFY":
			at.Fail("the table has no %s; use ADD", what)
		}
	}
	if watermark := a.Parts.Watermark; watermark != nil {
		check(watermark.Column, "WATERMARK", t.Watermark != nil)
		t.Watermark = watermark
	}
	if key := a.Parts.PrimaryKey; key != nil {
		check(key[0], "PRIMARY KEY", t.PrimaryKey != nil)
		t.PrimaryKey = key
	}
}

// renameColumn leaves expressions alone, so one that reads the column is then a mistake, as in Flink.
func renameColumn(t *syntax.CreateTable, from, to syntax.Ident) {
	t.Columns[findColumn(t.Columns, from)].Ident = to
	t.PrimaryKey = slices.Clone(t.PrimaryKey)
	if at := slices.Index(syntax.Names(t.PrimaryKey), from.Name); at >= 0 {
		t.PrimaryKey[at] = to
	}
}
