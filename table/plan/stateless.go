package plan

import (
	"slices"
	"strings"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/types"
)

// Calc filters rows, and gives those that pass other columns.
type Calc struct {
	// Condition is nil if every row passes.
	Condition *expr.Expr
	// Computed is evaluated for each row that passes, whether or not a column uses it, so its errors always count.
	Computed []*expr.Expr
	Columns  Columns
}

func (c *Calc) derive(in []Properties) Properties { return c.Columns.inPlace(in[0]) }

func (c *Calc) reads(int) []**expr.Expr {
	return append(slices.Concat(pointers(c.Computed), c.Columns.pointers()), &c.Condition)
}

// Shared returns a copy whose expressions have been through [expr.Share].
func (c *Calc) Shared() *Calc {
	shared := &Calc{Condition: c.Condition, Computed: slices.Clone(c.Computed), Columns: slices.Clone(c.Columns)}
	places := slices.DeleteFunc(shared.reads(0), func(place **expr.Expr) bool { return *place == nil })
	exprs := make([]*expr.Expr, len(places))
	for i, place := range places {
		exprs[i] = *place
	}
	for i, e := range expr.Share(exprs) {
		*places[i] = e
	}
	return shared
}

func (c *Calc) carried() []*Columns { return []*Columns{&c.Columns} }

// Describe implements [Op].
func (c *Calc) Describe() Description {
	d := Description{Kind: "map"}
	if c.Condition != nil {
		d.Kind, d.Details = "filter", []string{"where " + c.Condition.String()}
	}
	computed := expr.Texts(c.Computed)
	for _, column := range c.Columns {
		if !column.Expr.IsPlain() {
			computed = append(computed, column.Expr.String())
		}
	}
	if len(computed) > 0 {
		d.Details = append(d.Details, "computes "+strings.Join(computed, ", "))
	}
	return d
}

// Unnest gives a row for each element of an array, with the element after its Columns.
type Unnest struct {
	Array *expr.Expr
	// KeepEmpty gives a row with a null element where the array is empty or null.
	KeepEmpty bool
	Columns   Columns
}

func (u *Unnest) derive(in []Properties) Properties {
	schema := append(u.Columns.Schema(), types.Field{Name: "element", Type: u.Array.Type.Element().Nullable()})
	return Properties{Schema: schema, Changes: in[0].Changes, InOrder: in[0].InOrder, Timed: in[0].Timed}
}

func (u *Unnest) reads(int) []**expr.Expr { return append(u.Columns.pointers(), &u.Array) }

func (u *Unnest) carried() []*Columns { return []*Columns{&u.Columns} }

// Describe implements [Op].
func (u *Unnest) Describe() Description {
	return Description{Kind: "unnest", Details: []string{u.Array.String()}}
}

// Union merges its inputs.
type Union struct {
	// Columns has a list for each input. They agree in their length, and their expressions are plain.
	Columns []Columns
}

func (u *Union) derive(in []Properties) Properties {
	out := Properties{Schema: u.Columns[0].Schema(), Timed: true}
	for i, input := range in {
		out.Changes, out.Timed = out.Changes || input.Changes, out.Timed && input.Timed
		for position, column := range u.Columns[i] {
			t := &out.Schema[position].Type
			t.NotNull = t.NotNull && column.Expr.Type.NotNull
			if !t.Equal(column.Expr.Type) {
				*t = types.Type{}
			}
		}
	}
	return out
}

func (u *Union) reads(input int) []**expr.Expr { return u.Columns[input].pointers() }

func (u *Union) carried() []*Columns {
	lists := make([]*Columns, len(u.Columns))
	for i := range lists {
		lists[i] = &u.Columns[i]
	}
	return lists
}

// Describe implements [Op].
func (u *Union) Describe() Description { return Description{Kind: "union"} }

// Timely passes on the rows that were not late at their source. The others are its late rows.
type Timely struct {
	Columns Columns
}

func (t *Timely) derive(in []Properties) Properties { return t.Columns.inPlace(in[0]) }

func (t *Timely) reads(int) []**expr.Expr { return t.Columns.pointers() }

func (t *Timely) carried() []*Columns { return []*Columns{&t.Columns} }

// Describe implements [Op].
func (t *Timely) Describe() Description { return Description{Kind: "set late rows aside"} }

// Rejected reads the Bad ports of a step's nodes, and gives a record for each bad one.
type Rejected struct{}

func (*Rejected) derive([]Properties) Properties { return Properties{Schema: RecordSchema(nil)} }

func (*Rejected) reads(int) []**expr.Expr { return nil }

// Describe implements [Op].
func (*Rejected) Describe() Description { return Description{Kind: "bad records"} }

// inPlace is like through, for an operator that needs no shuffle.
func (cs Columns) inPlace(in Properties) Properties {
	out := cs.through(in)
	out.InOrder = in.InOrder
	return out
}
