package aggregate

import (
	"cmp"

	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/row"
)

// shown is what a group has put into its step's table, and must take back exactly so.
// Its fields are part of the stored format.
type shown struct {
	// Rows has each row as a Value, under its place among them. Time is their event time.
	Rows bag   `cbor:"rows"`
	Time int64 `cbor:"time"`
	// Doubtful says that the group owes rows or has failed, either of which may pass before the next checkpoint.
	Doubtful bool `cbor:"doubtful"`
	// Waiting says that an early result is due.
	Waiting bool `cbor:"waiting"`
	// Touched says that the batch has changed the group. Should it be lost, the group is only looked at twice.
	Touched bool `cbor:"-"`
}

// A revisiter calls visit with a group of the current key, if that exists, and then stores or removes the group.
type revisiter func(ctx *context, key row.Key, pane int64, visit func(*group, spot) (keep bool))

// A publisher keeps a table of results in step with the groups. It nets each group's changes within a batch,
// and lets no checkpoint pass while a group is in doubt.
type publisher struct {
	*summarizer
	in        keyed
	revisit   revisiter
	showing   showing
	rejecter  *operator.Rejecter[row.Row]
	unmatched operator.Unmatched
	touched   []touch
	// doubtful has the panes of each key's groups that are in doubt.
	doubtful *stream.MapState[int64, bool]
}

type touch struct {
	key  row.Key
	pane int64
}

func newPublisher(s *step, setup *stream.Setup, in keyed, summarizer *summarizer, revisit revisiter) *publisher {
	p := &publisher{
		summarizer: summarizer, in: in, revisit: revisit,
		rejecter:  operator.NewRejecter[row.Row](setup, s.Wiring, false),
		unmatched: operator.NewUnmatched(setup, s.Wiring),
		doubtful:  stream.MapOf[int64, bool](setup, doubtfulState),
	}
	p.showing = showing{store: p.store, packer: operator.NewPacker(s.Stored.In(setup), resultList)}
	p.showing.emit = p.showing.replaceNext
	if s.Changes || s.changes() {
		stream.OnBatchEnd(setup, p.endBatch)
		stream.BeforeCheckpoint(setup, p.settleAll)
	}
	return p
}

// touch notes that a row has changed a group.
func (p *publisher) touch(g *group, key row.Key, pane int64) {
	if g.Shown == nil {
		g.Shown = &shown{Rows: bag{Tag: shownTag}}
	}
	if !g.Shown.Touched {
		g.Shown.Touched, p.touched = true, append(p.touched, touch{key, pane})
	}
}

func (p *publisher) endBatch(ctx *context) error {
	visit := func(g *group, at spot) bool {
		if g.Shown != nil {
			p.publish(ctx, g, at)
		}
		return g.needed()
	}
	for _, t := range p.touched {
		p.in.Enter(ctx, t.key)
		p.revisit(ctx, t.key, t.pane, visit)
	}
	clear(p.touched)
	p.touched = p.touched[:0]
	return nil
}

func (g *group) needed() bool { return !g.empty() || g.Shown != nil && !g.Shown.Rows.empty() }

// publish brings the table up to date with a group, unless that is of a window which has not ended.
func (p *publisher) publish(ctx *context, g *group, at spot) {
	failed := !at.early && p.show(ctx, g, at) != nil
	g.Shown.Touched = false
	p.doubt(g, at, failed || g.owes())
}

func (p *publisher) doubt(g *group, at spot, doubtful bool) {
	switch {
	case g.Shown.Doubtful == doubtful:
	case doubtful:
		p.doubtful.Set(at.window.End, true)
	default:
		p.doubtful.Delete(at.window.End)
	}
	g.Shown.Doubtful = doubtful
}

func (p *publisher) settleAll(ctx *context) (err error) {
	visit := func(g *group, at spot) bool {
		if g.Shown != nil {
			err = cmp.Or(err, p.settle(ctx, g, at))
		}
		return g.needed()
	}
	for key := range p.in.Keys(ctx, p.doubtful) {
		for pane := range p.doubtful.All() {
			p.revisit(ctx, key, pane, visit)
		}
		p.doubtful.Clear()
	}
	return err
}

// settle is publish for a group that is not a passing state, so that what it owes is dropped and its failure counts.
func (p *publisher) settle(ctx *context, g *group, at spot) error {
	if g.owes() {
		p.unmatched.Drop(max(-g.Rows, 1), at.key)
		p.forgive(g)
	}
	p.doubt(g, at, false)
	if at.early {
		return nil
	}
	return p.show(ctx, g, at).reject(ctx, p.rejecter)
}

// show emits the changes from the rows that a group has shown to its results. A group that fails has none.
func (p *publisher) show(ctx *context, g *group, at spot) (failed *failure) {
	s, shownBefore := &p.showing, g.Shown.Rows.Size
	s.begin(ctx, g.Shown, at.time)
	if g.Rows > 0 {
		failed = p.results(g, at, s.emit)
	}
	for s.place < shownBefore {
		s.replaceNext(nil)
	}
	s.shown = nil
	return failed
}

// reject does nothing for a nil failure.
func (f *failure) reject(ctx *context, rejecter *operator.Rejecter[row.Row]) error {
	if f == nil {
		return nil
	}
	return rejecter.Reject(ctx, row.Row{}, f.record, f.cause)
}
