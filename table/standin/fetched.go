package standin

import (
	"errors"
	"slices"

	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// A fetchedTable has the rows of a table in a database. It changes only while no step asks it.
type fetchedTable struct {
	*plan.Fetch
	rows []row.Value
}

func (in *Input) addFetch(op *plan.Fetch) {
	t := &fetchedTable{Fetch: op}
	op.Find = t.find
	in.fetched, in.LookedUp, in.Closed = append(in.fetched, t), true, op.Fields != nil
	in.Fields = op.Fields.Names()
	if !in.Closed {
		in.Fields = op.Key.Schema().Names()
	}
}

func (t *fetchedTable) apply(record row.Value, change row.Change) error {
	if change.Removes() {
		return t.remove(record)
	}
	record, err := cast.To(record, t.RowType())
	if err != nil {
		return err
	}
	if len(t.PrimaryKey) > 0 {
		t.rows = slices.DeleteFunc(t.rows, func(r row.Value) bool { return agree(r, record, t.PrimaryKey) })
	}
	t.rows = append(t.rows, record)
	return nil
}

// remove goes by the primary key or, without one, by the fields that are given.
func (t *fetchedTable) remove(record row.Value) error {
	var given row.Builder
	var names []string
	for name, value := range record.Members() {
		value, err := cast.To(value, t.RowType().Member(name))
		if err != nil {
			return err
		}
		given.Add(name, value)
		names = append(names, name)
	}
	if len(t.PrimaryKey) > 0 {
		names = t.PrimaryKey
	}
	before, wanted := len(t.rows), given.Record()
	t.rows = slices.DeleteFunc(t.rows, func(r row.Value) bool { return agree(r, wanted, names) })
	if len(t.rows) == before {
		return errors.New("the table has no such row to remove")
	}
	return nil
}

func (t *fetchedTable) find(key []row.Value) (found []row.Value) {
	names := t.Key.Schema().Names()
	wanted := new(row.Builder).Of(names, key)
	for _, r := range t.rows {
		if agree(r, wanted, names) {
			found = append(found, r)
		}
	}
	return found
}

// agree takes text as equal to the value that it spells, as a database does.
func agree(a, b row.Value, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		x, y := a.Member(name), b.Member(name)
		return x.IsNull() != y.IsNull() || x.Text() != y.Text() && row.KeyOf(x) != row.KeyOf(y)
	})
}
