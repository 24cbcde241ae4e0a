package steps

import (
	"fmt"
	"slices"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/formula"
	"github.com/weirstream/weir/pipeline/internal/row"
	"github.com/weirstream/weir/stream"
)

const maxTopN = 10_000

var rankNames = slices.Concat(boundNames, []string{"rank"})

type topN struct {
	keys    keys
	by      *formula.Formula
	ranking ranking
	windows stream.Windows
}

// leaders is the state of one key and window of a topN step.
type leaders struct {
	Items []item `cbor:"items"`
	Bytes int    `cbor:"bytes"`
}

// HeapSize spares the state engine a walk over the items at every change.
func (l leaders) HeapSize() int { return l.Bytes }

func newTopN(at check.Place, spec *v1alpha1.TopNStep, options formula.Options) Step {
	t := &topN{
		keys:    newKeys(at.Field("key"), spec.Key, 0, options),
		by:      at.Field("by").Formula(spec.By, options),
		ranking: ranking{larger, int(spec.Limit)},
		windows: newWindows(at.Field("window"), &spec.Window, options.Timed),
	}
	if spec.Limit < 1 || spec.Limit > maxTopN {
		at.Field("limit").Fail("it must be from 1 to %d", maxTopN)
	}
	return Step{HasLate: true, Build: t.build, Reads: func(wanted row.Selection) row.Selection {
		return wanted.Except(rankNames...).And(readsOf(t.keys...)).And(t.by.Reads).And(row.All())
	}}
}

func (t *topN) admit(l *leaders, it item) {
	var grown int
	l.Items, grown = t.ranking.admit(l.Items, it)
	l.Bytes += grown
}

func (t *topN) build(w Wiring) Outputs {
	input := perRow(w, w.In, w.Name+".input", t.prepare)
	results := stream.Aggregate(byKey(input), w.Name, t.windows, stream.Aggregator[keyedRow, leaders, []item]{
		Add: func(l *leaders, r keyedRow) {
			if by := r.values.Get(""); !by.IsNull() {
				t.admit(l, item{by, r.at, r.record.Bare()})
			}
		},
		Merge: func(l *leaders, other leaders) {
			for _, it := range other.Items {
				t.admit(l, it)
			}
		},
		Result: func(l *leaders) []item { return l.Items },
	}, stream.Fingerprint(fmt.Sprintf("%v top %d of %s", t.keys, t.ranking.limit, t.by.Text)))
	out := stream.Process(results, w.Name+".output", func(*stream.Setup) stream.Func[stream.Windowed[row.Key, []item], row.Row] {
		var b row.Builder
		return func(ctx *stream.Context[row.Row], result stream.Windowed[row.Key, []item]) error {
			added := append(boundsOf(result.Start, result.End), row.Value{})
			for i, it := range result.Value {
				added[len(added)-1] = row.OfInt(int64(i + 1))
				ctx.Emit(b.With(it.Record, rankNames, added))
			}
			return nil
		}
	})
	return Outputs{Main: out, Late: lateRows(w, results), Bad: bad(input, results)}
}

func (t *topN) prepare(ctx *stream.Context[keyedRow], b *row.Builder, r row.Row) error {
	at := timeOf(ctx)
	key, _, err := t.keys.of(r, at)
	if err != nil {
		return err
	}
	by, err := t.by.Eval(r, at)
	if err != nil {
		return err
	}
	b.Add("", by)
	ctx.Emit(keyedRow{key: key, at: at, values: b.Row(connectors.Origin{}), record: r})
	return nil
}
