package syntax

import "github.com/weirstream/weir/table/types"

// Statement is one statement of a script.
type Statement struct {
	Pos
	// Text is the statement as it was written, without its semicolon.
	Text    string
	Command Command
}

// A Command is a pointer to one of the types in this file, or to a [Query].
type Command interface{ command() }

func (*Query) command()          {}
func (*CreateTable) command()    {}
func (*CreateView) command()     {}
func (*CreateDatabase) command() {}
func (*CreateCatalog) command()  {}
func (*Alter) command()          {}
func (*Jar) command()            {}
func (*Inserts) command()        {}
func (*Set) command()            {}
func (*Reset) command()          {}
func (*Drop) command()           {}
func (*Use) command()            {}
func (*Show) command()           {}
func (*Describe) command()       {}
func (*Explain) command()        {}

// Creation is what all CREATE statements say.
type Creation struct {
	// Name may have a catalog and a database before it.
	Name                              []Ident
	Temporary, IfNotExists, OrReplace bool
	Comment                           string
}

// CreateTable declares a table.
type CreateTable struct {
	Creation
	Columns []Column
	// Watermark, Like and As may be nil.
	Watermark                 *Watermark
	PrimaryKey, PartitionedBy []Ident
	// Transforms spells out each of PartitionedBy, as in day(ts), unless all are plain columns.
	Transforms []string
	Options    []Option
	Like       *Like
	As         *Query
}

// Column is one column of a table's declaration.
type Column struct {
	Ident
	// Type is unset if the column is Computed.
	Type     types.Type
	Computed *Expr
	// Metadata is the key of a metadata column, and Virtual says that it is not written.
	Metadata string
	Virtual  bool
	Comment  string
}

// Watermark makes a column the table's event time.
type Watermark struct {
	Column Ident
	Expr   *Expr
}

// Like copies another table's declaration.
type Like struct {
	Name []Ident
	// Options has keys such as ALL, OPTIONS and WATERMARKS, each with INCLUDING, EXCLUDING or OVERWRITING.
	Options []Option
}

// CreateView names a query. It also stands for a part of a WITH.
type CreateView struct {
	Creation
	Columns []Ident
	Query   *Query
}

// CreateDatabase declares a database.
type CreateDatabase struct{ Creation }

// CreateCatalog declares a catalog.
type CreateCatalog struct {
	Creation
	Options []Option
}

// Alter changes a TABLE or a VIEW.
type Alter struct {
	What     string
	Name     []Ident
	IfExists bool
	// Action is SET, RESET, ADD, MODIFY, RENAME, RENAME TO, DROP, DROP WATERMARK, DROP PRIMARY KEY or AS.
	Action string
	// Parts has what is set, added or modified, and Places says where each of its columns goes.
	Parts  CreateTable
	Places []Place
	// Names has the keys to reset, the columns to drop, a column's old and new name, or the new name of the whole.
	Names []Ident
	Query *Query
}

// Place is where a column goes. The zero Place is where it was or, for a new one, the end.
type Place struct {
	First bool
	After *Ident
}

// Jar adds or removes a library of Java.
type Jar struct{}

// Inserts is one INSERT, or a statement set.
type Inserts struct{ All []*Insert }

// Insert writes a query's rows to a table.
type Insert struct {
	Pos
	Table     []Ident
	Hints     []Hint
	Overwrite bool
	// Partition gives the columns that its aliases name a constant.
	Partition []Item
	Columns   []Ident
	Query     *Query
}

// Set changes a setting or, without a key, lists them.
type Set struct{ Option }

// Reset takes back one setting or, without a key, all.
type Reset struct{ Key string }

// Drop removes a TABLE, a VIEW, a DATABASE or a CATALOG.
type Drop struct {
	What                string
	Name                []Ident
	Temporary, IfExists bool
	// Cascade drops a database's tables and views with it.
	Cascade bool
}

// Use makes a database, or a catalog, the current one.
type Use struct {
	Catalog bool
	Name    []Ident
}

// Show lists something.
type Show struct {
	// What is TABLES, VIEWS, FUNCTIONS, COLUMNS, DATABASES, CATALOGS, CURRENT DATABASE, CURRENT CATALOG,
	// CREATE TABLE, CREATE VIEW or HELP.
	What string
	Name []Ident
	// Like is the pattern that names must match, or with NotLike must not. It may be empty.
	Like                string
	NotLike, IgnoreCase bool
}

// Describe lists the columns of a table or view.
type Describe struct{ Name []Ident }

// Explain shows the plan of a [Query] or of [Inserts].
type Explain struct{ Command Command }
