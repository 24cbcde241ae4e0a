package upsert

import (
	"encoding/hex"
	"slices"
	"strings"

	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// Written is the schema of what [ForSink] returns. The key is the text of a [row.Key].
var Written = append(plan.RecordSchema(nil), types.Field{Name: "key", Type: types.Of(types.String)})

// ForSink returns what a sink with state writes. With a key, that is one row for each key and checkpoint:
// a [row.UpdateAfter], or a [row.Delete] with the last record that was removed.
func ForSink(w operator.Wiring, sink *plan.Sink) operator.Rows {
	byKey := operator.ByKey(withKeys(w, sink))
	stored := &layout.Step{Name: w.Name + ".changes", Kind: "changes for a sink"}
	if sink.Mode == plan.KeepRows {
		stored.Kind, stored.Keys, stored.Feed = "rows for a sink", sink.Key.Schema().Names(), w.Feed
		stored.Settings = []string{"writing " + sink.Record.String()}
	}
	return stream.Process(byKey, stored.Name, func(s *stream.Setup) stream.Func[operator.Keyed, row.Row] {
		o := &output{byKey: byKey, pending: stream.Value[pending](s, "pending"), unmatched: operator.NewUnmatched(s, w)}
		switch sink.Mode {
		case plan.NetChanges:
			return o.netting(s, writeChanges)
		case plan.CountChanges:
			return o.counting(s)
		case plan.LastWins:
			return o.lastWins(s)
		case plan.NetByKey:
			return o.netting(s, writeSurvivor)
		}
		return o.keepingRows(s)
	}, stored.Option())
}

// withKeys gives each row the sink's key or, if that has none, one that equal records share.
func withKeys(w operator.Wiring, sink *plan.Sink) stream.Stream[operator.Keyed] {
	record, key := expr.MustCompile(sink.Record), expr.MustCompileAll(sink.Key.Exprs())
	return operator.PerRow(w, 0, w.Name+".key", func(*stream.Setup) operator.RowFunc[operator.Keyed] {
		var parts []row.Value
		warned := false
		return func(ctx *stream.Context[operator.Keyed], frame *expr.Frame, r row.Row) error {
			v, err := record.Eval(frame)
			if err != nil {
				return err
			}
			parts, err = key.Append(parts[:0], frame)
			if err != nil {
				return err
			}
			if at := slices.IndexFunc(parts, row.Value.IsNull); at >= 0 && !warned {
				warned = warnIfMissing(w.Step, sink.Key[at].Name, v)
			}
			if len(parts) == 0 {
				id := identity(v)
				parts = append(parts, row.OfString(hex.EncodeToString(id[:])))
			}
			ctx.Emit(operator.Keyed{Key: row.KeyOf(parts...), Row: r.With([]row.Value{v})})
			return nil
		}
	})
}

// warnIfMissing warns of a record that lacks a field of its sink's key, and reports whether it did.
func warnIfMissing(sink, field string, record row.Value) bool {
	outer, _, _ := strings.Cut(field, ".")
	_, hasField := record.Lookup(field)
	_, hasOuter := record.Lookup(outer)
	if hasField || hasOuter {
		return false
	}
	warning.Once("KeyMissing", sink, "A record for sink %q lacks the field %q of its primaryKey, "+
		"so all such records count as one row. Is the name misspelt?", sink, field)
	return true
}

// identity stands for a record in keys, which should be short. State holds it.
func identity(record row.Value) operator.ID { return operator.IDOf(row.Pack(record).Bytes()) }

// output is one task of the step before a sink.
type output struct {
	byKey     stream.Keyed[row.Key, operator.Keyed]
	pending   *stream.ValueState[pending]
	unmatched operator.Unmatched
}

type handler = stream.Func[operator.Keyed, row.Row]

// counted is a record with the number of times that it was added, less the times that it was removed.
type counted struct {
	Record row.Value `cbor:"record"`
	Count  int64     `cbor:"count"`
	Time   int64     `cbor:"time"`
}

func countedOf(ctx *stream.Context[row.Row], r operator.Keyed) counted {
	return counted{Record: r.Values[0].Detached(), Count: r.Change.Sign(), Time: operator.TimeOf(ctx)}
}

// net adds a change to others, and leaves out what cancels.
func net(changes []counted, c counted) []counted {
	at := slices.IndexFunc(changes, func(other counted) bool { return other.Record == c.Record })
	if at < 0 {
		return append(changes, c)
	}
	changes[at].Count += c.Count
	if changes[at].Count == 0 {
		return slices.Delete(changes, at, at+1)
	}
	return changes
}

// pending is what has happened to a key since the last checkpoint. Each mode uses what it needs of it.
type pending struct {
	Last    counted   `cbor:"last"`
	Changes []counted `cbor:"changes"`
}

// atCheckpoints has write called for each key that has something pending, which is then cleared.
// So the state is empty in every checkpoint, and yet may outgrow memory in between.
func (o *output) atCheckpoints(s *stream.Setup, write func(*stream.Context[row.Row], row.Key, pending)) {
	stream.BeforeCheckpoint(s, func(ctx *stream.Context[row.Row]) error {
		for key := range o.byKey.Keys(ctx, o.pending) {
			held, _ := o.pending.Get()
			write(ctx, key, held)
			o.pending.Clear()
		}
		return nil
	})
}

// setChanges leaves nothing pending for a key whose changes have cancelled out.
func (o *output) setChanges(changes []counted) {
	if len(changes) == 0 {
		o.pending.Clear()
	} else {
		o.pending.Set(pending{Changes: changes})
	}
}

func write(ctx *stream.Context[row.Row], key row.Key, c counted, change row.Change) {
	emitAt(ctx, row.Row{Values: []row.Value{c.Record, row.OfString(string(key))}, Change: change}, c.Time)
}

func upsertOrDelete(ctx *stream.Context[row.Row], key row.Key, c counted) {
	if c.Count > 0 {
		write(ctx, key, c, row.UpdateAfter)
	} else {
		write(ctx, key, c, row.Delete)
	}
}

func (o *output) lastWins(s *stream.Setup) handler {
	o.atCheckpoints(s, func(ctx *stream.Context[row.Row], key row.Key, p pending) { upsertOrDelete(ctx, key, p.Last) })
	return func(ctx *stream.Context[row.Row], r operator.Keyed) error {
		o.pending.Set(pending{Last: countedOf(ctx, r)})
		return nil
	}
}

// netting is for keys that have one distinct record at a checkpoint, so only a few changes are left at any time.
func (o *output) netting(s *stream.Setup, write func(*stream.Context[row.Row], row.Key, pending)) handler {
	o.atCheckpoints(s, write)
	return func(ctx *stream.Context[row.Row], r operator.Keyed) error {
		p, _ := o.pending.Get()
		o.setChanges(net(p.Changes, countedOf(ctx, r)))
		return nil
	}
}

func writeSurvivor(ctx *stream.Context[row.Row], key row.Key, p pending) {
	survivor := p.Changes[0]
	for _, c := range p.Changes {
		if c.Count > 0 {
			survivor = c
		}
	}
	upsertOrDelete(ctx, key, survivor)
}

func writeChanges(ctx *stream.Context[row.Row], key row.Key, p pending) {
	for _, c := range p.Changes {
		for range c.Count {
			write(ctx, key, c, row.Insert)
		}
		for range -c.Count {
			write(ctx, key, c, row.Delete)
		}
	}
}

// counting passes changes on at once, but for a removal that has overtaken its addition. Neither of those is written.
func (o *output) counting(s *stream.Setup) handler {
	written := stream.Value[int64](s, "written")
	o.atCheckpoints(s, func(_ *stream.Context[row.Row], key row.Key, p pending) { o.dropEarly(key, p) })
	return func(ctx *stream.Context[row.Row], r operator.Keyed) error {
		copies, _ := written.Get()
		if copies == 0 {
			if early, found := o.pending.Get(); found || r.Change.Removes() {
				o.setChanges(net(early.Changes, countedOf(ctx, r)))
				return nil
			}
		}
		copies += r.Change.Sign()
		if copies == 0 {
			written.Clear()
		} else {
			written.Set(copies)
		}
		ctx.Emit(r.Row)
		return nil
	}
}

// dropEarly gives up on the removals whose additions have not come by a checkpoint.
func (o *output) dropEarly(key row.Key, p pending) {
	for _, removal := range p.Changes {
		o.unmatched.Drop(-removal.Count, key)
	}
}
