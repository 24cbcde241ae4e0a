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
// State has whole records, so a later version of the job may read any field.
func ToMultiset(n *plan.Node, changes stream.Stream[Change]) operator.Rows {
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
			source: source, order: sources,
			rows:    stream.Value[heldRow](s, "rows"),
			deleted: stream.Value[Version](s, "deleted", operator.Expiring(source.Table.ForgetDeletes, false)...),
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
	source *plan.Source
	order  order
	paths  [][]string
	rows   *stream.ValueState[heldRow]
	// deleted keeps an older record that is read later from bringing a row back.
	deleted *stream.ValueState[Version]
	first   *stream.Output[string]
}

type heldRow struct {
	Record    row.Value `cbor:"record"`
	Version   Version   `cbor:"version"`
	Time      int64     `cbor:"time"`
	Watermark int64     `cbor:"watermark"`
}

func (t *table) apply(ctx *stream.Context[row.Row], c Change) error {
	next := heldRow{Record: c.Record, Version: c.Version, Time: c.Time, Watermark: c.Watermark}
	if c.Key == "" {
		t.emit(ctx, c, next, row.Insert)
		return nil
	}
	held, exists := t.rows.Get()
	known := exists
	if !exists {
		held.Version, known = t.deleted.Get()
	}
	applies := true
	if known {
		next.Version, applies = t.order.supersedes(c.Version, held.Version)
	} else if t.first != nil {
		t.first.Emit(c.Message)
	}

	switch isDelete := c.Record.IsNull(); {
	case !applies && !exists && !isDelete:
		// Its delete has overtaken it. An earlier attempt may have written it, so sinks must still learn of the key.
		t.emit(ctx, c, next, row.Insert)
		t.emit(ctx, c, next, row.Delete)
	case !applies:
	case isDelete && exists:
		t.emit(ctx, c, held, row.Delete)
		t.rows.Clear()
		t.deleted.Set(next.Version)
	case isDelete:
		t.deleted.Set(next.Version)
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
