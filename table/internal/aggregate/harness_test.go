package aggregate

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/readhook"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// schema is that of the tests' input: a key, a number, and text.
var schema = types.Schema{{Name: "k"}, {Name: "n"}, {Name: "s"}}

var k, n, s = expr.Column(schema, 0), expr.Column(schema, 1), expr.Column(schema, 2)

// job is one operator between a source "in" and the sinks "out" and "bad".
type job struct {
	op               plan.Op
	changes, untimed bool
}

type (
	unopenedSource      struct{ stream.Source[batch] }
	unopenedSink[T any] struct{ stream.Sink[T] }
)

// A batch is rows that reach the operator together.
type batch struct {
	Rows      []row.Row
	Watermark int64
}

func push(h *streamtest.Harness, rows ...row.Row) { streamtest.Push(h, "in", batch{Rows: rows}) }

func (j job) unpack(*stream.Setup) stream.Func[batch, row.Row] {
	return func(ctx *context, b batch) error {
		for _, r := range b.Rows {
			if j.untimed {
				ctx.Emit(r)
			} else {
				r.Late, r.Watermark = r.Time <= b.Watermark, b.Watermark
				ctx.EmitAt(r, time.Unix(0, r.Time))
			}
		}
		return nil
	}
}

func (j job) define(job *stream.Job) {
	var options []stream.ReadOption
	if !j.untimed {
		options = append(options, stream.EventTime(func(b batch) time.Time { return time.Unix(0, b.Rows[0].Time) }),
			readhook.Option[stream.ReadOption](readhook.Hooks[batch]{
				KeepLate: true, Stamp: func(b *batch, watermark int64) { b.Watermark = watermark },
			}))
	}
	rows := stream.Process(stream.Read(job, "in", unopenedSource{}, options...), "rows", j.unpack)
	in := &plan.Node{Op: &plan.Calc{}, Properties: plan.Properties{Schema: schema, Changes: j.changes, Timed: !j.untimed}}
	w := operator.Wiring{
		Node: plan.NewNode("s", "", j.op, plan.Input{From: in}), BadRead: true,
		In: []operator.Rows{rows},
	}
	if j.changes {
		w.Feed = &layout.Feed{From: []string{"in"}}
	}
	var out operator.Outputs
	switch op := j.op.(type) {
	case *plan.Aggregate:
		out = Build(w, op)
	case *plan.WindowTopN:
		out = BuildTopN(w, op)
	}
	stream.Write(out.Main, "out", unopenedSink[row.Row]{})
	stream.Write(stream.Union(out.Bad[0], out.Bad[1:]...), "bad", unopenedSink[stream.BadRecord]{})
}

// byKey returns an aggregate by k whose result is its whole group.
func byKey(window *plan.Window, calls ...plan.AggregateCall) *plan.Aggregate {
	a := &plan.Aggregate{Key: []*expr.Expr{k}, Window: window, Calls: calls}
	if slices.ContainsFunc(calls, func(call plan.AggregateCall) bool { return call.Function.GoesByOrder() }) {
		a.Tie = operator.RecordOf(plan.AllOf(schema))
	}
	a.Columns = plan.AllOf(a.Group())
	return a
}

func windowOf(kind plan.WindowKind, size, every time.Duration) *plan.Window {
	return &plan.Window{Kind: kind, Size: plan.Length{Time: size}, Every: plan.Length{Time: every}}
}

// rowOf returns an addition at a second of 1970.
func rowOf(second int, key string, number row.Value, text string) row.Row {
	return row.Row{Values: []row.Value{row.OfString(key), number, row.OfString(text)}, Time: int64(second) * 1e9}
}

func removalOf(r row.Row) row.Row {
	r.Change = row.Delete
	return r
}

func lineOf(values ...row.Value) string { return row.OfArray(values).Text() }

// table applies what a job has emitted. It fails on a removal that does not equal an addition, in its time too.
type table map[streamtest.Timed[string]]int

func (rows table) update(t *testing.T, h *streamtest.Harness) (lines []string) {
	t.Helper()
	for _, r := range streamtest.TakeTimed[row.Row](h, "out") {
		id := streamtest.Timed[string]{Value: lineOf(r.Value.Values...), Time: r.Time}
		if rows[id] += int(r.Value.Change.Sign()); rows[id] < 0 {
			t.Fatalf("%.200v was removed before it was added", id)
		}
	}
	for id := range maps.Keys(rows) {
		lines = append(lines, slices.Repeat([]string{id.Value}, rows[id])...)
	}
	return lines
}

// changes returns what a job has emitted, each row after its mark.
func changes(h *streamtest.Harness) (lines []string) {
	for _, r := range streamtest.Take[row.Row](h, "out") {
		lines = append(lines, fmt.Sprint(r.Change, lineOf(r.Values...)))
	}
	return lines
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			t.Fatalf("got %d lines and want %d; from line %d on, got\n%.900q, want\n%.900q",
				len(got), len(want), i, got[i:min(i+2, len(got))], want[i:min(i+2, len(want))])
		}
	}
}
