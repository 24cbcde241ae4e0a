package steps

import (
	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/row"
	"github.com/weirstream/weir/stream"
)

type lookup struct {
	matching
	inner bool
}

// tableRow is a row of a lookup's table.
type tableRow struct {
	Object row.Value `cbor:"row"`
	// Message is the key of the Kafka message that brought the row, by which a tombstone finds it.
	Message string `cbor:"message,omitempty"`
}

// tableChange replaces what came with the same message key before. Without a Key it puts nothing in its place.
type tableChange struct {
	Key row.Key
	Row tableRow
}

func newLookup(at check.Place, spec *v1alpha1.LookupStep, timed Timing) Step {
	l := &lookup{newMatching(at, &spec.JoinKeys, timed), at.Field("type").OneOf(spec.Type, "Inner", "Left") == "Inner"}
	return Step{Reads: l.reads, ReadsWith: l.readsWith(), Build: l.build}
}

func (l *lookup) build(w Wiring) Outputs {
	changes := perRow(w, w.With, w.Name+".with", l.change)
	out := stream.ProcessBroadcast(w.In, changes, w.Name, func(s *stream.Setup) (stream.Func[row.Row, row.Row], func(tableChange) error) {
		t := table{stream.BroadcastMap[row.Key, tableRow](s, "table"), stream.BroadcastMap[string, row.Key](s, "messages")}
		var b row.Builder
		return func(ctx *stream.Context[row.Row], r row.Row) error {
			// The table has no key with a null in it, so such a key finds nothing.
			key, _, err := l.keys.of(r, timeOf(ctx))
			if err != nil {
				return reject(w, ctx, r, err)
			}
			if match, found := t.rows.Get(key); found || !l.inner {
				ctx.Emit(l.pair(&b, r, match.Object))
			}
			return nil
		}, t.apply
	}, stream.Fingerprint("lookup "+l.withKeys.String()))
	return Outputs{Main: out, Bad: bad(changes, out)}
}

func (l *lookup) change(ctx *stream.Context[tableChange], _ *row.Builder, r row.Row) error {
	var change tableChange
	if r.Message != nil {
		change.Row.Message = r.Message.Key
	}
	if r.Message == nil || !r.Message.Tombstone {
		key, whole, err := l.withKeys.of(r, timeOf(ctx))
		if err != nil {
			return err
		}
		if whole {
			change.Key, change.Row.Object = key, r.Object()
		}
	}
	ctx.Emit(change)
	return nil
}

type table struct {
	rows *stream.BroadcastState[row.Key, tableRow]
	// messages has the key of the row that each message key last brought.
	messages *stream.BroadcastState[string, row.Key]
}

func (t table) apply(change tableChange) error {
	message := change.Row.Message
	if former, found := t.messages.Get(message); found && former != change.Key {
		if held, _ := t.rows.Get(former); held.Message == message {
			t.rows.Delete(former)
		}
		t.messages.Delete(message)
	}
	if change.Key != "" {
		t.rows.Set(change.Key, change.Row)
		if message != "" {
			t.messages.Set(message, change.Key)
		}
	}
	return nil
}
