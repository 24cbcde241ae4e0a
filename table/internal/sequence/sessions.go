package sequence

import (
	"fmt"
	"iter"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

const memberList = "member"

// BuildSessions adds a [plan.Sessions].
func BuildSessions(w operator.Wiring, op *plan.Sessions) operator.Outputs {
	return Build(w, &op.Sequence, Operator{
		Kind: "sessions", Window: fmt.Sprint("gap ", op.Gap),
		Lists: []layout.List{operator.StoredColumns(memberList, op.Columns)},
		Start: func(s *stream.Setup, l layout.Layout) Consumer {
			return &sessions{
				op: op, packer: operator.NewPacker(l, memberList),
				open: stream.Value[session](s, "session"), members: stream.MapOf[int64, row.Packed](s, "members"),
			}
		},
	})
}

// session is a key's open one. Its fields are part of the stored format.
type session struct {
	Start int64 `cbor:"start"`
	End   int64 `cbor:"end"`
	Rows  int64 `cbor:"rows"`
	// Wake is when it is next looked at without a row.
	Wake int64 `cbor:"wake"`
}

type sessions struct {
	op      *plan.Sessions
	packer  *operator.Packer
	open    *stream.ValueState[session]
	members *stream.MapState[int64, row.Packed]
}

func (s *sessions) Advance(ctx *Context, now int64, rows iter.Seq[row.Row]) error {
	current, _ := s.open.Get()
	// By the clock, a row may come before a timer that is due.
	if current.Rows > 0 && current.End < now {
		s.close(ctx, current)
		current = session{}
	}
	for r := range rows {
		if current.Rows == 0 {
			current.Start, current.Wake = now, now
		}
		s.members.Set(current.Rows, s.packer.Pack(r.Values))
		current.Rows++
		current.End = eventtime.Add(now, s.op.Gap)
	}
	switch {
	case current.Rows == 0:
	case current.End <= now:
		s.close(ctx, current)
	default:
		if current.Wake <= now {
			current.Wake = current.End
			Wake(ctx, &s.op.Sequence, current.Wake)
		}
		s.open.Set(current)
	}
	return nil
}

func (s *sessions) close(ctx *Context, ended session) {
	start, end := row.OfInstant(eventtime.ToTime(ended.Start)), row.OfInstant(eventtime.ToTime(ended.End))
	for _, stored := range s.members.All() {
		values := s.packer.Append(make([]row.Value, 0, s.packer.Width()+2), stored)
		ctx.Emit(row.Row{Values: append(values, start, end)})
	}
	s.Forget()
}

func (s *sessions) Forget() {
	s.open.Clear()
	s.members.Clear()
}
