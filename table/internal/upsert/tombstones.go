package upsert

import (
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// brought is the row that a message key last brought.
type brought struct {
	Key     row.Key `cbor:"key"`
	Version Version `cbor:"version"`
}

// tombstone is a message key's last tombstone.
type tombstone struct {
	Version Version `cbor:"version"`
	Time    int64   `cbor:"time"`
	// Unrelated says that the message key has brought a row whose primary key it does not spell.
	Unrelated bool `cbor:"unrelated,omitempty"`
}

// placeTombstones finds the row that each tombstone deletes. Most message keys spell their row's primary key, and
// those rows do not come here. For any other, it remembers the primary key.
func placeTombstones(name string, changes stream.Stream[Change], sources order, t *plan.Table) stream.Stream[Change] {
	byMessage := stream.KeyBy(changes, func(c Change) string { return c.Message })
	stored := &layout.Step{Name: name + ".keys", Kind: "message keys", Keys: t.Key}
	return stream.Process(byMessage, stored.Name, func(s *stream.Setup) stream.Func[Change, Change] {
		m := messageKeys{
			order:      sources,
			rows:       stream.Value[brought](s, "rows"),
			tombstones: stream.Value[tombstone](s, "tombstones", operator.Expiring(t.ForgetDeletes, false)...),
		}
		return func(ctx *stream.Context[Change], c Change) error {
			if c.Record.IsNull() {
				m.delete(ctx, c)
			} else {
				m.add(ctx, c)
			}
			return nil
		}
	}, stored.Option())
}

type messageKeys struct {
	order      order
	rows       *stream.ValueState[brought]
	tombstones *stream.ValueState[tombstone]
}

func (m messageKeys) follows(next, held Version) bool {
	_, applies := m.order.supersedes(next, held)
	return applies
}

func (m messageKeys) add(ctx *stream.Context[Change], c Change) {
	ctx.Emit(c)
	if later, found := m.tombstones.Get(); found && !m.follows(c.Version, later.Version) {
		// The tombstone was in another partition, and was read first.
		c.Record, c.Version, c.Time = row.Value{}, later.Version, later.Time
		ctx.Emit(c)
		return
	}
	if held, found := m.rows.Get(); !found || m.follows(c.Version, held.Version) {
		m.rows.Set(brought{c.Key, c.Version})
	}
}

func (m messageKeys) delete(ctx *stream.Context[Change], c Change) {
	held, hasRow := m.rows.Get()
	last, repeated := m.tombstones.Get()
	unrelated := hasRow || last.Unrelated
	if unrelated {
		c.Key = held.Key
	}
	if hasRow && m.follows(c.Version, held.Version) {
		m.rows.Clear()
	}
	if !repeated || m.follows(c.Version, last.Version) {
		m.tombstones.Set(tombstone{c.Version, c.Time, unrelated})
	}
	if c.Key != "" {
		ctx.Emit(c)
	}
}
