package upsert

import (
	"slices"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

const firstMessages = "first-messages"

// ToMultiset keeps the rows of the table that a node reads, so that each change to one first removes what it replaces.
// State has whole records, so a later version of the job may read any field. With history, a version that is
// read after a later one is passed on too.
func ToMultiset(n *plan.Node, changes stream.Stream[Change], withHistory bool) operator.Rows {
	source := n.Op.(*plan.Source)
	var sources order
	hasTombstones := false
	for member := n; member != nil; member = member.Op.(*plan.Source).After {
		_, isKafka := member.Op.(*plan.Source).Connector.(*plan.KafkaInput)
		sources, hasTombstones = slices.Insert(sources, 0, member.Name), hasTombstones || isKafka
	}
	if !source.Table.ByMessage {
		changes = routed(n.Name, changes, sources, source.Table, hasTombstones)
	}
	byKey := stream.KeyBy(changes, func(c Change) row.Key { return c.Key })
	stored := &layout.Step{Name: n.Name + ".table", Kind: "table", Keys: source.Table.Key}
	return stream.Process(byKey, stored.Name, func(s *stream.Setup) stream.Func[Change, row.Row] {
		t := &table{
			source: source, order: sources, withHistory: withHistory,
			rows:    stream.Value[heldRow](s, "rows"),
			deleted: stream.Value[heldRow](s, "deleted", operator.Expiring(source.Table.ForgetDeletes, false)...),
		}
		for _, column := range source.Columns {
			_, path, _ := column.Expr.Path()
			t.paths = append(t.paths, path)
		}
		if source.Table.ByMessage {
			t.first = stream.SideOutput[string](s, firstMessages)
		}
		return t.apply
	}, stored.Option())
}

// FirstMessages returns the message keys that a table with [plan.Table.ByMessage] meets for the first time.
func FirstMessages(rows operator.Rows) stream.Stream[string] {
	return stream.Side[string](rows, firstMessages)
}

// routed makes a delete and an insert of an update that changes a row's key, and finds the rows of tombstones.
func routed(name string, changes stream.Stream[Change], sources order, t *plan.Table, hasTombstones bool) stream.Stream[Change] {
	placed := stream.Process(changes, name+".key", func(s *stream.Setup) stream.Func[Change, Change] {
		byMessage := stream.SideOutput[Change](s, "by-message")
		return func(ctx *stream.Context[Change], c Change) error {
			if c.Former != "" {
				gone := c
				gone.Key, gone.Record = c.Former, row.Value{}
				ctx.Emit(gone)
			}
			if c.Message == "" {
				ctx.Emit(c)
			} else {
				byMessage.Emit(c)
			}
			return nil
		}
	})
	if !hasTombstones {
		return placed
	}
	return stream.Union(placed, placeTombstones(name, stream.Side[Change](placed, "by-message"), sources, t))
}

// table is one task's part of a table.
type table struct {
	source      *plan.Source
	order       order
	withHistory bool
	paths       [][]string
	rows        *stream.ValueState[heldRow]
	// deleted keeps an older record that is read later from bringing a row back.
	deleted *stream.ValueState[heldRow]
	first   *stream.Output[string]
}

// A heldRow without a record is a delete.
type heldRow struct {
	Record    row.Value `cbor:"record"`
	Version   Version   `cbor:"version"`
	Time      int64     `cbor:"time"`
	Watermark int64     `cbor:"watermark"`
}

func (c Change) row() heldRow {
	return heldRow{Record: c.Record, Version: c.Version, Time: c.Time, Watermark: c.Watermark}
}

func (t *table) apply(ctx *stream.Context[row.Row], c Change) error {
	next := c.row()
	if c.Key == "" {
		t.emit(ctx, c, next, row.Insert)
		return nil
	}
	held, exists := t.rows.Get()
	known := exists
	if !exists {
		held, known = t.deleted.Get()
	}
	applies := true
	if known {
		next.Version, applies = t.order.supersedes(c.Version, held.Version)
	} else if t.first != nil {
		t.first.Emit(c.Message)
	}

	switch isDelete := c.Record.IsNull(); {
	case !applies && isDelete:
	case !applies:
		t.passBy(ctx, c, held)
	case isDelete && exists:
		t.emit(ctx, c, held, row.Delete)
		t.rows.Clear()
		t.deleted.Set(next)
	case isDelete:
		t.deleted.Set(next)
	case !exists:
		t.emit(ctx, c, next, row.Insert)
		t.rows.Set(next)
		if known {
			t.deleted.Clear()
		}
	case held.Record == next.Record && held.Time == next.Time: // a repeated event
		held.Version = next.Version
		t.rows.Set(held)
	default:
		t.emit(ctx, c, held, row.UpdateBefore)
		t.emit(ctx, c, next, row.UpdateAfter)
		t.rows.Set(next)
	}
	return nil
}

// passBy handles a row that what is held has overtaken. It changes nothing in the end, but the row still comes and goes
// where that matters: a sink may hold it from an earlier attempt, and a lookup may ask for its time.
func (t *table) passBy(ctx *stream.Context[row.Row], c Change, held heldRow) {
	later := c
	later.Time = held.Time
	switch {
	case held.Record.IsNull():
		t.emit(ctx, c, c.row(), row.Insert)
		t.emit(ctx, later, c.row(), row.Delete)
	case t.withHistory:
		t.emit(ctx, later, held, row.UpdateBefore)
		t.emit(ctx, c, c.row(), row.UpdateAfter)
		t.emit(ctx, later, c.row(), row.UpdateBefore)
		t.emit(ctx, later, held, row.UpdateAfter)
	}
}

// emit passes on the addition or removal of a row that c has caused.
func (t *table) emit(ctx *stream.Context[row.Row], c Change, of heldRow, change row.Change) {
	values := make([]row.Value, len(t.paths), len(t.paths)+1)
	for i, path := range t.paths {
		values[i] = of.Record.Reach(path)
	}
	if t.source.Table.ByMessage {
		values = append(values, row.Value{})
		if c.Key != "" {
			values[len(t.paths)] = row.OfString(c.Message)
		}
	}
	r := row.Row{Values: values, Change: change, Origin: c.Origin, Time: max(c.Time, of.Time)}
	// A window that dropped the addition as late must drop the removal too, so this is never the earlier watermark.
	r.Watermark = max(c.Watermark, of.Watermark)
	r.Late = of.Time != eventtime.None && of.Time <= r.Watermark
	emitAt(ctx, r, of.Time)
}
