package planner

import (
	"cmp"
	"maps"
	"slices"

	"github.com/weirstream/weir/sql/internal/connect"
	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/types"
)

// A createdCatalog is a lake, whose tables are Iceberg's, or else one that only holds names.
type createdCatalog struct {
	// options are those that each of a lake's tables takes over.
	options         []syntax.Option
	defaultDatabase string
}

func (c *catalog) isLake(d database) bool { return c.created[d.catalog].options != nil }

func (s *Session) createCatalog(create *syntax.CreateCatalog) {
	name := create.Name[0]
	if len(create.Name) > 1 {
		name.Fail("a catalog's name has only one part")
	}
	if slices.Contains(s.catalog.names(), name.Name) {
		if !create.IfNotExists {
			name.Fail("there is already a catalog %q", name.Name)
		}
		return
	}
	options := overridden(nil, create.Options)
	if valueOf(options, "type") == "generic_in_memory" {
		first := database{name.Name, cmp.Or(valueOf(options, "default-database"), "default")}
		s.catalog.created[name.Name] = createdCatalog{defaultDatabase: first.name}
		s.catalog.databases[first] = map[string]*object{}
		return
	}
	defaultDatabase, err := connect.CheckCatalog(&connect.Table{Ident: name, Options: options}, s.environment)
	failAt(name.Pos, err)
	options = slices.DeleteFunc(options, func(o syntax.Option) bool { return o.Key == "type" })
	options = append(options, syntax.Option{Pos: name.Pos, Key: "connector", Value: "iceberg"})
	s.catalog.created[name.Name] = createdCatalog{options, defaultDatabase}
}

func valueOf(options []syntax.Option, key string) string {
	for _, option := range options {
		if option.Key == key {
			return option.Value
		}
	}
	return ""
}

func (c *catalog) dropCatalog(drop *syntax.Drop) {
	name := syntax.Ident{Pos: drop.Name[0].Pos, Name: dotted(drop.Name)}
	if drop.IfExists && !slices.Contains(c.names(), name.Name) {
		return
	}
	c.checkCatalog(name)
	if name.Name == catalogName || name.Name == c.database.catalog {
		name.Fail("the catalog %q is built in, or is in use", name.Name)
	}
	c.version++
	delete(c.created, name.Name)
	maps.DeleteFunc(c.databases, func(d database, _ map[string]*object) bool { return d.catalog == name.Name })
}

// optionsIn returns the options of a table that is declared in a database. In a lake, one without a connector is Iceberg's.
func (c *catalog) optionsIn(d database, own []syntax.Option) []syntax.Option {
	if slices.ContainsFunc(own, func(o syntax.Option) bool { return o.Key == "connector" }) {
		return overridden(nil, own)
	}
	return overridden(c.created[d.catalog].options, own)
}

// findTable is [catalog.find], but asks a lake about a table that the script does not declare.
func (p *planner) findTable(path []syntax.Ident, others ...string) *object {
	d, name := p.catalog.locate(path)
	if !p.catalog.isLake(d) || p.catalog.databases[d][name.Name] != nil {
		return p.catalog.find(path, others...)
	}
	o := p.catalog.prepare(syntax.Creation{Name: path}, "")
	o.table, o.origin = &syntax.CreateTable{Options: p.catalog.optionsIn(d, nil)}, connect.Unknown
	if p.environment.Describe == nil {
		return o
	}
	columns, key, err := connect.Describe(p.connection(o, nil, nil), p.environment)
	failAt(name.Pos, err)
	o.table.Columns, o.origin = columnsAt(name.Pos, columns), connect.Described
	o.table.PrimaryKey = mapped(key, func(column string) syntax.Ident { return syntax.Ident{Pos: name.Pos, Name: column} })
	checkDistinct(o.table.PrimaryKey)
	for _, column := range o.table.PrimaryKey {
		findColumn(o.table.Columns, column)
	}
	return o
}

func columnsAt(at syntax.Pos, schema types.Schema) []syntax.Column {
	return mapped(schema, func(f types.Field) syntax.Column {
		return syntax.Column{Ident: syntax.Ident{Pos: at, Name: f.Name}, Type: f.Type}
	})
}

// fitUndeclared settles the columns that an INSERT writes to a table that the script does not declare.
func (p *planner) fitUndeclared(o *object, insert *syntax.Insert, r *relation) {
	given, columns := len(r.columns)+len(insert.Partition), o.table.Columns
	switch isRequired := func(c syntax.Column) bool { return c.Type.NotNull }; {
	case o.origin == connect.Unknown: // The job is only being checked, so take the query's word for it.
		var schema types.Schema
		for i, name := range uniqueNames(r.columns) {
			if i < len(insert.Columns) {
				name = insert.Columns[i].Name
			}
			schema = append(schema, types.Field{Name: name, Type: r.columns[i].Type})
		}
		for _, item := range insert.Partition {
			b := binder{planner: p, clause: "PARTITION"}
			schema = append(schema, types.Field{Name: item.Alias, Type: b.value(item.Expr).Type})
		}
		o.table.Columns = columnsAt(insert.Pos, schema)
	case insert.Columns == nil && given < len(columns) && !slices.ContainsFunc(columns[given:], isRequired):
		// A job is planned again at each start, and must not stop because the table has gained a column.
		p.warn(insert.Pos, "the query has no values for the table's columns from %q on, so they are null", columns[given].Name)
		o.table.Columns = columns[:given]
	}
}
