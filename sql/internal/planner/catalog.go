package planner

import (
	"cmp"
	"maps"
	"slices"

	"github.com/weirstream/weir/sql/internal/connect"
	"github.com/weirstream/weir/sql/syntax"
)

const (
	catalogName     = "default_catalog"
	defaultDatabase = connect.DefaultDatabase
)

// An object is a table or a view.
type object struct {
	syntax.Creation
	// name is what its state is named after, and statement the text that made it.
	name, statement string
	database        database
	origin          connect.Origin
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

// A database is known by its catalog's name and its own.
type database struct{ catalog, name string }

var builtIn = database{catalogName, defaultDatabase}

// A catalog has all that a script has declared, also in the catalogs that it has created.
type catalog struct {
	databases map[database]map[string]*object
	database  database
	// created has the catalogs but for the one that is built in.
	created map[string]createdCatalog
	// version changes whenever a name may have come to mean something else.
	version int
}

func newCatalog() catalog {
	return catalog{
		databases: map[database]map[string]*object{builtIn: {}}, database: builtIn, created: map[string]createdCatalog{},
	}
}

// names returns those of all catalogs.
func (c *catalog) names() []string {
	return slices.AppendSeq([]string{catalogName}, maps.Keys(c.created))
}

func (c *catalog) checkCatalog(name syntax.Ident) {
	if !slices.Contains(c.names(), name.Name) {
		name.Fail("there is no catalog %q%s", name.Name, hint(name.Name, c.names()))
	}
}

func (c *catalog) databaseNames(catalog string) (names []string) {
	for d := range c.databases {
		if d.catalog == catalog {
			names = append(names, d.name)
		}
	}
	return names
}

// databaseName returns what a path stands for that may have the catalog before it, and where its last part is.
func (c *catalog) databaseName(path []syntax.Ident) (database, syntax.Pos) {
	last := path[len(path)-1]
	switch len(path) {
	case 1:
		return database{c.database.catalog, last.Name}, last.Pos
	case 2:
		c.checkCatalog(path[0])
	default:
		path[0].Fail("this name has too many parts")
	}
	return database{path[0].Name, last.Name}, last.Pos
}

// databaseAt returns the database at a path, or the current one if the path is empty. A lake may have any.
func (c *catalog) databaseAt(path []syntax.Ident) database {
	if len(path) == 0 {
		return c.database
	}
	d, at := c.databaseName(path)
	if c.databases[d] == nil && !c.isLake(d) {
		at.Fail("there is no database %q%s", d.name, hint(d.name, c.databaseNames(d.catalog)))
	}
	return d
}

func (c *catalog) locate(path []syntax.Ident) (database, syntax.Ident) {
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
	if database != builtIn {
		o.name = database.name + "-" + o.name
	}
	if database.catalog != catalogName {
		o.name = database.catalog + "-" + o.name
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
	if c.databases[o.database] == nil {
		c.databases[o.database] = map[string]*object{}
	}
	objects, name := c.databases[o.database], o.Name[len(o.Name)-1].Name
	if objects[name] != nil {
		c.version++
	}
	objects[name] = o
}

func (c *catalog) createDatabase(create *syntax.CreateDatabase) {
	switch d, at := c.databaseName(create.Name); {
	case c.databases[d] == nil:
		c.databases[d] = map[string]*object{}
	case !create.IfNotExists:
		at.Fail("there is already a database %q", d.name)
	}
}

func (c *catalog) use(use *syntax.Use) {
	if !use.Catalog {
		c.database = c.databaseAt(use.Name)
		return
	}
	name := syntax.Ident{Pos: use.Name[0].Pos, Name: dotted(use.Name)}
	c.checkCatalog(name)
	if name.Name != c.database.catalog {
		c.database = database{name.Name, cmp.Or(c.created[name.Name].defaultDatabase, defaultDatabase)}
	}
}

func (c *catalog) drop(drop *syntax.Drop) {
	switch drop.What {
	case "CATALOG":
		c.dropCatalog(drop)
		return
	case "DATABASE":
		c.dropDatabase(drop)
		return
	}
	database, name := c.locate(drop.Name)
	if c.isLake(database) && drop.What == "TABLE" && !drop.Temporary {
		name.Fail("Weir drops no Iceberg table, since a job's script runs again at each start; use another tool")
	}
	if drop.IfExists && c.databases[database][name.Name] == nil {
		return
	}
	o := c.find(drop.Name)
	if o.kind() != drop.What {
		name.Fail("%q is not a %s; use DROP %s", name.Name, drop.What, o.kind())
	}
	c.remove(o)
}

func (c *catalog) remove(o *object) {
	c.version++
	delete(c.databases[o.database], o.Name[len(o.Name)-1].Name)
	if o.hides != nil {
		c.add(o.hides)
	}
}

func (c *catalog) dropDatabase(drop *syntax.Drop) {
	d, at := c.databaseName(drop.Name)
	if c.isLake(d) {
		at.Fail("Weir drops no database of an Iceberg catalog; use another tool")
	}
	if drop.IfExists && c.databases[d] == nil {
		return
	}
	isEmpty := len(c.databases[c.databaseAt(drop.Name)]) == 0
	if d == c.database || !isEmpty && !drop.Cascade {
		at.Fail("the database %q is in use or is not empty", d.name)
	}
	c.version++
	delete(c.databases, d)
}
