package endpoints

import (
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/readhook"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// An Edit is a record of a table without a key: a row that is added, one that is removed, or both in an update.
type Edit struct{ Rows []row.Row }

// Immutable tells the codec that an Edit needs no copying.
func (Edit) Immutable() {}

func (e Edit) last() row.Row { return e.Rows[len(e.Rows)-1] }

func (d *decoding) edit(in plan.Reading, rows plan.Decoded) (e Edit, err error) {
	changes := [2]row.Change{row.Delete, row.Insert}
	if rows.Removed != nil && rows.Added != nil {
		changes = [2]row.Change{row.UpdateBefore, row.UpdateAfter}
	}
	for i, fields := range [2][]row.Value{rows.Removed, rows.Added} {
		if fields == nil {
			continue
		}
		r, err := d.rowOf(fields, in.Origin)
		if err != nil {
			return e, err
		}
		r.Change, r.Watermark = changes[i], eventtime.None
		e.Rows = append(e.Rows, r)
	}
	return e, nil
}

// buildEdits adds a table with [plan.Table.Unkeyed].
func (all *Sources) buildEdits(w operator.Wiring, s *source) operator.Outputs {
	options := readOptions(s.Source, func(e Edit) time.Time { return time.Unix(0, e.last().Time) }, readhook.Hooks[Edit]{
		KeepLate: true,
		Stamp: func(e *Edit, watermark int64) {
			for i := range e.Rows {
				s.stamp(&e.Rows[i], watermark)
			}
		},
		Describe: func(e Edit) (string, []byte) { return s.describe(e.last()) },
	})
	edits := stream.Read(all.job, w.Name, connect(s.Source, decodedAs(s, (*decoding).edit)), options...)
	rows := stream.Process(edits, w.Name+".rows", func(*stream.Setup) stream.Func[Edit, row.Row] { return emitEdit })
	return operator.Outputs{Main: rows, Bad: operator.BadOf(edits)}
}

func emitEdit(ctx *stream.Context[row.Row], e Edit) error {
	for _, r := range e.Rows {
		if r.Time == eventtime.None {
			ctx.Emit(r)
		} else {
			ctx.EmitAt(r, time.Unix(0, r.Time))
		}
	}
	return nil
}
