package planner

import (
	"maps"
	"slices"

	"github.com/weirstream/weir/sql/syntax"
)

const (
	catalogName     = "default_catalog"
	defaultDatabase = "default_database"
)

// An object is a table or a view.
type object struct {
	syntax.Creation
	// name is what its state is named after, and statement the text that made it.
	name, statement, database string
	// Either table, with all that LIKE gave it, or view is set.
	table *syntax.CreateTable
	view  *syntax.CreateView
	// planned has the relations so far, by what they depend on, so that readers share one.
	planned map[string]*relation
	// planning guards against a view that has come to read itself.
	planning bool
	// hides is the object of the same name that a temporary one stands in for.
	hides *object
}

func (o *object) kind() string {
	if o.view != nil {
		return "VIEW"
	}
	return "TABLE"
}

type catalog struct {
	databases map[string]map[string]*object
	database  string
	// version changes whenever a name may have come to mean something else.
	version int
}

func newCatalog() catalog {
	return catalog{databases: map[string]map[string]*object{defaultDatabase: {}}, database: defaultDatabase}
}

func checkCatalog(name syntax.Ident) {
	if name.Name != catalogName {
		name.Fail("there is no catalog %q; the only one is %s", name.Name, catalogName)
	}
}

// databaseName returns the last part of a path that may have the catalog before it.
func databaseName(path []syntax.Ident) syntax.Ident {
	switch len(path) {
	case 1:
	case 2:
		checkCatalog(path[0])
	default:
		path[0].Fail("this name has too many parts")
	}
	return path[len(path)-1]
}

// databaseAt returns the name of the database at a path, or of the current one if the path is empty.
func (c *catalog) databaseAt(path []syntax.Ident) string {
	if len(path) == 0 {
		return c.database
	}
	name := databaseName(path)
	if c.databases[name.Name] == nil {
		name.Fail("there is no database %q%s", name.Name, hint(name.Name, slices.Collect(maps.Keys(c.databases))))
	}
	return name.Name
}

func (c *catalog) locate(path []syntax.Ident) (database string, name syntax.Ident) {
	return c.databaseAt(path[:len(path)-1]), path[len(path)-1]
}

// find fails if there is no such object, and then suggests one, or one of the other names.
func (c *catalog) find(path []syntax.Ident, others ...string) *object {
	database, name := c.locate(path)
	found := c.databases[database][name.Name]
	if found == nil {
		known := slices.AppendSeq(others, maps.Keys(c.databases[database]))
		name.Fail("there is no table or view %q%s", name.Name, hint(name.Name, known))
	}
	return found
}

// prepare returns an object that is yet to be added, or nil if the statement is to do nothing.
func (c *catalog) prepare(creation syntax.Creation, statement string) *object {
	database, name := c.locate(creation.Name)
	o := &object{Creation: creation, name: name.Name, statement: statement, database: database}
	o.planned = map[string]*relation{}
	if database != defaultDatabase {
		o.name = database + "-" + name.Name
	}
	switch existing := c.databases[database][name.Name]; {
	case existing == nil, creation.OrReplace:
	case creation.Temporary && !existing.Temporary:
		o.hides = existing
	case creation.IfNotExists:
		return nil
	default:
		name.Fail("there is already a table or view %q; drop it first, or choose another name", name.Name)
	}
	return o
}

func (c *catalog) add(o *object) {
	objects, name := c.databases[o.database], o.Name[len(o.Name)-1].Name
	if objects[name] != nil {
		c.version++
	}
	objects[name] = o
}

func (c *catalog) createDatabase(create *syntax.CreateDatabase) {
	switch name := databaseName(create.Name); {
	case c.databases[name.Name] == nil:
		c.databases[name.Name] = map[string]*object{}
	case !create.IfNotExists:
		name.Fail("there is already a database %q", name.Name)
	}
}

func (c *catalog) use(use *syntax.Use) {
	if use.Catalog {
		checkCatalog(syntax.Ident{Pos: use.Name[0].Pos, Name: dotted(use.Name)})
		return
	}
	c.database = c.databaseAt(use.Name)
}

func (c *catalog) drop(drop *syntax.Drop) {
	if drop.What == "DATABASE" {
		c.dropDatabase(drop)
		return
	}
	database, name := c.locate(drop.Name)
	if drop.IfExists && c.databases[database][name.Name] == nil {
		return
	}
	o := c.find(drop.Name)
	if o.kind() != drop.What {
		name.Fail("%q is not a %s; use DROP %s", name.Name, drop.What, o.kind())
	}
	c.version++
	delete(c.databases[database], name.Name)
	if o.hides != nil {
		c.add(o.hides)
	}
}

func (c *catalog) dropDatabase(drop *syntax.Drop) {
	name := databaseName(drop.Name)
	if drop.IfExists && c.databases[name.Name] == nil {
		return
	}
	if len(c.databases[c.databaseAt(drop.Name)]) > 0 || name.Name == c.database {
		name.Fail("the database %q is in use or is not empty", name.Name)
	}
	delete(c.databases, name.Name)
}
