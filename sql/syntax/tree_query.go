package syntax

// Query is a whole query, with what may surround its body.
type Query struct {
	Pos
	With    []*CreateView
	Body    Body
	OrderBy []Order
	// Limit and Offset are nil if they are not stated.
	Limit, Offset *Expr
}

// A Body is a [Select], [Values], a [SetOperation] or a [Query] in brackets.
type Body interface {
	Position() Pos
	body()
}

func (*Query) body()        {}
func (*Select) body()       {}
func (*Values) body()       {}
func (*SetOperation) body() {}

// Select is one SELECT. A clause that it lacks is nil.
type Select struct {
	Pos
	Hints    []Hint
	Distinct bool
	Items    []Item
	From     *Table
	Where    *Expr
	// GroupBy may hold calls of "ROLLUP", "CUBE", "GROUPING SETS" and, for a list in brackets, "ROW".
	GroupBy         []*Expr
	Having, Qualify *Expr
	Windows         []*Window
}

// Item is one column of a SELECT or of MEASURES. Its Alias may be empty.
type Item struct {
	Expr  *Expr
	Alias string
}

// Values is a table that is written out. Each row is a call of "ROW", or a single value.
type Values struct {
	Pos
	Rows []*Expr
}

// SetOperation is a UNION, an INTERSECT or an EXCEPT.
type SetOperation struct {
	Pos
	Operator    string
	All         bool
	Left, Right Body
}

// Hint is one of the hints in /*+ ... */. Its name is in upper case. An option that is a bare value has no key.
type Hint struct {
	Pos
	Name    string
	Options []Option
}

// Option is a key with a value.
type Option struct {
	Pos
	Key, Value string
}

// Table is something that FROM reads. It has exactly one of Name, Query, Function, Join and Match.
type Table struct {
	Pos
	// Name may have a catalog and a database before it.
	Name  []Ident
	Query *Query
	// Function is a call, which may be one of UNNEST.
	Function *Expr
	Join     *Join
	Match    *Match

	Hints []Hint
	// AsOf follows FOR SYSTEM_TIME AS OF.
	AsOf                *Expr
	Lateral, Ordinality bool
	Alias               string
	Columns             []Ident
}

// Join is two tables with a JOIN or a comma between them.
type Join struct {
	// Type is INNER, LEFT, RIGHT or FULL. A cross join is an inner one without a condition.
	Type        string
	Left, Right *Table
	Natural     bool
	On          *Expr
	Using       []Ident
}

// Match is a MATCH_RECOGNIZE.
type Match struct {
	Input       *Table
	PartitionBy []*Expr
	OrderBy     []Order
	Measures    []Item
	AllRows     bool
	// Skip is "TO NEXT ROW", which is the default, "PAST LAST ROW", or "TO FIRST" or "TO LAST" with SkipTo.
	Skip    string
	SkipTo  Ident
	Pattern []Term
	// Within is nil if a match may take any time.
	Within *Expr
	Define []Definition
}

// Term is a variable of a pattern, with how often it repeats.
type Term struct {
	Variable Ident
	// Max is negative if there is no limit.
	Min, Max  int
	Reluctant bool
}

// Definition says which rows a variable of a pattern stands for.
type Definition struct {
	Variable  Ident
	Condition *Expr
}
