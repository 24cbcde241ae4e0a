// Package fetch builds the operator that looks each row up in a PostgreSQL table.
//
// A checkpoint waits for the queries under way, so each answer is in the output once. After a restore
// the table is asked again about later rows, and may have changed.
package fetch

import (
	"context"
	"slices"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/internal/ttlcache"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// A question is a row on its way to the table. Its values are the record to show if its rows cannot be read,
// the key, the given values, and then the columns that are passed on.
type question struct{ row.Row }

// MarshalJSON gives the data of a bad record.
func (q question) MarshalJSON() ([]byte, error) { return q.Values[0].AppendJSON(nil), nil }

// Build adds a [plan.Fetch].
func Build(w operator.Wiring, op *plan.Fetch) operator.Outputs {
	whole := w.Inputs[0].Whole
	if whole == nil {
		whole = expr.Literal(row.Value{}, types.Type{})
	}
	exprs := slices.Concat([]*expr.Expr{whole}, op.Key.Exprs(), op.Given.Exprs(), op.Columns.Exprs())
	programs := expr.MustCompileAll(exprs)
	prepare := func(ctx *stream.Context[question], frame *expr.Frame, r row.Row) error {
		values, err := programs.Append(make([]row.Value, 0, len(programs)), frame)
		if err == nil {
			ctx.Emit(question{r.With(values)})
		}
		return err
	}
	questions := operator.PerRow(w, 0, w.Name+".input", func(*stream.Setup) operator.RowFunc[question] { return prepare })
	out := stream.Async(questions, w.Name, newFetcher(op).answer,
		stream.Concurrency(pg.MostKeys), stream.Retries(0), stream.Timeout(pg.NoTimeout))
	return operator.Outputs{Main: out, Bad: operator.BadOf(questions, out)}
}

// A fetcher serves all of a worker's tasks.
type fetcher struct {
	*plan.Fetch
	finder    *pg.Finder[row.Packed, row.Value]
	condition *expr.Program
}

func newFetcher(op *plan.Fetch) *fetcher {
	f := &fetcher{Fetch: op}
	f.finder = pg.NewFinder(pg.FinderConfig[row.Packed, row.Value]{
		Database: pg.Database(op.Database), Table: op.Table, Keys: f.keyEncoder, Rows: f.rowDecoder,
		Cache: ttlcache.New[row.Packed, row.Value](op.CacheSize, op.CacheTTL), SkipMisses: op.SkipMisses,
	})
	if op.Condition != nil {
		f.condition = expr.MustCompile(op.Condition)
	}
	return f
}

func (f *fetcher) answer(ctx context.Context, q question) (_ row.Row, err error) {
	key, rest := q.Values[1:1+len(f.Key)], q.Values[1+len(f.Key):]
	given, columns := rest[:len(f.Given)], rest[len(f.Given):]
	var rows row.Value
	if !q.Change.Removes() && !slices.ContainsFunc(key, row.Value.IsNull) {
		rows, err = f.rowsWith(ctx, key)
	}
	if err == nil && f.condition != nil {
		rows, err = f.matching(rows, given)
	}
	return q.With(slices.Concat(columns, []row.Value{rows})), err
}

func (f *fetcher) rowsWith(ctx context.Context, key []row.Value) (row.Value, error) {
	if f.Find != nil {
		return row.OfList(f.Find(key)), nil
	}
	return f.finder.Find(ctx, row.Pack(key...))
}

func (f *fetcher) matching(rows row.Value, given []row.Value) (row.Value, error) {
	frame := &expr.Frame{Columns: slices.Concat(given, []row.Value{{}}), Time: eventtime.None}
	var kept []row.Value
	for fetched := range rows.Elements() {
		frame.Columns[len(given)] = fetched
		holds, err := f.condition.Eval(frame)
		if err != nil {
			return rows, err
		}
		if holds.IsTrue() {
			kept = append(kept, fetched)
		}
	}
	return row.OfList(kept), nil
}
