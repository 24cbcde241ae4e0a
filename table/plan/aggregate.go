package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/types"
)

// Aggregate sums up rows by key, and by window if it has one.
type Aggregate struct {
	Key    []*expr.Expr
	Window *Window
	Calls  []AggregateCall
	// Tie orders rows of one event time for the calls that go by order. It is nil if there is no such call,
	// and for a running result without event time, whose rows are in the order of their arrival.
	Tie *expr.Expr
	// Columns are over the row that [Aggregate.Group] describes.
	Columns Columns
	// Running has each row add one with its key's result so far. It is for rows that are only added, without a Window.
	Running bool
	// TTL forgets a key this long after its last row, without taking its result back. It is for results without a Window.
	TTL time.Duration
}

// Group returns the schema of a group: its keys, then its window's columns, and then the results of the calls.
func (a *Aggregate) Group() types.Schema {
	var group types.Schema
	for _, key := range a.Key {
		group = append(group, types.Field{Name: key.String(), Type: key.Type})
	}
	group = append(group, a.Window.Schema()...)
	for _, call := range a.Calls {
		group = append(group, types.Field{Name: call.String(), Type: call.Type})
	}
	return group
}

func (a *Aggregate) derive(in []Properties) Properties {
	out := Properties{Schema: a.Columns.Schema(), Timed: in[0].Timed, InOrder: true}
	switch key := FirstColumns(len(a.Key)); {
	case a.Window != nil:
		withStart, withEnd := FirstColumns(len(key)+1), append(key, Part{Column: len(key) + 1})
		out.Changes, out.Keys = a.Window.Updates(), keysAmong([]Key{withStart, withEnd}, a.Columns.Exprs())
	case !a.Running:
		out.Changes, out.Keys = true, keysAmong([]Key{key}, a.Columns.Exprs())
	}
	return out
}

func (a *Aggregate) reads(int) []**expr.Expr {
	all := append(pointers(a.Key), &a.Tie)
	for i := range a.Calls {
		all = append(all, &a.Calls[i].Argument, &a.Calls[i].Filter)
	}
	return all
}

// Describe implements [Op].
func (a *Aggregate) Describe() Description {
	d := Description{Kind: "aggregate", Key: expr.Texts(a.Key)}
	calls := a.Group()[len(a.Key)+len(a.Window.Schema()):].Names()
	if len(calls) > 0 {
		d.Details = []string{strings.Join(calls, ", ")}
	}
	if a.Running {
		d.Kind = "running aggregate"
	}
	keepsValues := slices.ContainsFunc(a.Calls, func(c AggregateCall) bool { return c.Distinct })
	kept := "totals"
	if keepsValues {
		kept = "totals and distinct values"
	}
	switch {
	case a.Window != nil:
		a.Window.describe(&d, kept)
	case a.TTL > 0:
		d.State = fmt.Sprintf("%s for each key, until %v after its last row", kept, a.TTL)
	default:
		d.State = kept + " for each key"
		if len(a.Key) > 0 || keepsValues {
			d.Unbounded = "give it a window or a ttl"
		}
	}
	return d
}

// WindowTopN keeps the first rows of each key and window. Its columns are the stored ones, the window's, and the
// rank, from 1.
type WindowTopN struct {
	Key    []*expr.Expr
	Window *Window
	// By is the value to rank by, largest first. A row for which it is null is not ranked.
	// Ties go to the earlier row, and then by the stored columns.
	By    *expr.Expr
	Limit int
	// Columns are stored.
	Columns Columns
}

func (t *WindowTopN) derive([]Properties) Properties {
	rank := types.Schema{{Name: "rank", Type: types.Type{Kind: types.BigInt, NotNull: true}}}
	out := Properties{
		Schema: slices.Concat(t.Columns.Schema(), t.Window.Schema(), rank), Changes: t.Window.Updates(),
		Timed: true, InOrder: true,
	}
	for _, key := range t.Columns.keysWithin(t.Key) {
		out.Keys = append(out.Keys, append(key, Part{Column: len(t.Columns)}, Part{Column: len(out.Schema) - 1}))
	}
	return out
}

func (t *WindowTopN) reads(int) []**expr.Expr {
	return append(slices.Concat(pointers(t.Key), t.Columns.pointers()), &t.By)
}

// Describe implements [Op].
func (t *WindowTopN) Describe() Description {
	d := Description{Kind: fmt.Sprint("top ", t.Limit), Key: expr.Texts(t.Key), Details: []string{"by " + t.By.String()}}
	t.Window.describe(&d, "the best rows")
	return d
}
