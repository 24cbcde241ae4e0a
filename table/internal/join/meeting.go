package join

import (
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/row"
)

// A meeting is that of one changed row with the rows of the other side.
type meeting struct {
	*task
	ctx *context
	own *side
	// values, time and change are the changed row's.
	values []row.Value
	time   int64
	change row.Change
	// counts says that partners are counted one by one. Otherwise all rows of a key have the same, and only the
	// first and last count. tells says that the other side's rows hear of this change.
	counts, tells bool
	partners      int64
}

// meet emits the pairs that a changed row is in, and keeps its partners' counts. It returns how many those are.
// Of the changed row, that many copies remain.
func (t *task) meet(ctx *context, own *side, changed entry, r operator.Keyed, remaining int64) (partners int64, err error) {
	m := meeting{task: t, ctx: ctx, own: own, values: r.Values[:own.packer.Width()], time: changed.Time, change: r.Change}
	m.counts = t.condition != nil || t.op.Interval != nil
	m.tells = own.other.alone && (m.counts || t.isOnlyRow(own, r.Change, remaining))
	if m.tells && !m.counts && r.Change == row.UpdateBefore {
		m.tells, t.emptied = false, append(t.emptied, emptied{own, r.Key})
	}
	if !m.counts && !m.tells && !t.op.Type.GivesPairs() {
		return present(!own.other.rows.IsEmpty()), nil
	}
	err = m.withCandidates()
	clear(t.pair)
	if !m.counts {
		return present(m.partners > 0), err
	}
	return m.partners, err
}

func (m *meeting) withCandidates() error {
	other := m.own.other
	if within := m.op.Interval; within != nil {
		for at, candidate := range other.rows.Range(candidates(within, m.own.index, m.time)) {
			if err := m.with(at, candidate); err != nil {
				return err
			}
		}
		return nil
	}
	for at, candidate := range other.rows.All() {
		if err := m.with(at, candidate); err != nil {
			return err
		}
	}
	if other.added == nil {
		return nil
	}
	for candidate := range other.added.All() {
		if err := m.with(place{}, entry{Row: candidate.Row, Count: 1, Time: candidate.Time}); err != nil {
			return err
		}
	}
	return nil
}

func (m *meeting) with(at place, partner entry) error {
	other := m.own.other
	if m.own.index == 0 {
		m.pair = other.packer.Append(append(m.pair[:0], m.values...), partner.Row)
	} else {
		m.pair = append(other.packer.Append(m.pair[:0], partner.Row), m.values...)
	}
	if m.condition != nil {
		m.frame.Columns = m.pair
		if holds, err := m.condition.Holds(&m.frame); !holds {
			return err
		}
	}
	m.partners += partner.Count
	switch {
	case !m.tells || m.change.Removes():
	case m.counts:
		m.recount(m.ctx, other, at, partner, partner.Partners+1)
	default:
		m.recount(m.ctx, other, at, partner, 1)
	}
	if m.op.Type.GivesPairs() {
		emit(m.ctx, m.pair, m.change, partner.Count, max(m.time, partner.Time))
	}
	if m.tells && m.change.Removes() {
		m.recount(m.ctx, other, at, partner, max(partner.Partners-1, 0))
	}
	return nil
}
