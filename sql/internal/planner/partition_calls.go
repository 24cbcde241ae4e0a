package planner

import (
	"fmt"
	"slices"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// place binds RANK, DENSE_RANK, PERCENT_RANK, CUME_DIST or NTILE.
func (b binder) place(e *syntax.Expr, before *stage, q sequence) *expr.Expr {
	if takesOne := e.Name == "NTILE"; len(e.Args) > 1 || takesOne != (len(e.Args) == 1) || len(q.order) == 0 {
		e.Fail("write RANK(), NTILE(4) or the like, and then OVER ([PARTITION BY ...] ORDER BY ...)")
	}
	name, t := e.Name, bigint
	var compute func([]placedRow) ([]row.Value, error)
	switch e.Name {
	case "RANK":
		compute = eachRow(func(rows []placedRow, i int) row.Value { return row.OfInt(int64(rows[i].first + 1)) })
	case "DENSE_RANK":
		compute = denseRanks
	case "PERCENT_RANK":
		t.Kind, compute = types.Double, eachRow(func(rows []placedRow, i int) row.Value {
			return row.OfDouble(float64(rows[i].first) / float64(max(len(rows)-1, 1)))
		})
	case "CUME_DIST":
		t.Kind, compute = types.Double, eachRow(func(rows []placedRow, i int) row.Value {
			return row.OfDouble(float64(rows[i].last+1) / float64(len(rows)))
		})
	default:
		tiles := b.rowCount(e.Args[0])
		if tiles == 0 {
			e.Args[0].Fail("NTILE needs at least one tile")
		}
		name, compute = fmt.Sprint(name, " ", tiles), eachRow(func(rows []placedRow, i int) row.Value {
			return row.OfInt(tileOf(int64(i), int64(len(rows)), tiles))
		})
	}
	at, c := b.at(e.Pos), b.newColumn("", t, shortened(name+" "+q.spell("all rows")))
	before.then(func(in *relation) *relation { return b.partitioned(at, in, q, partitionCall{c, nil, compute}) })
	return c.ref()
}

func denseRanks(rows []placedRow) ([]row.Value, error) {
	var rank int64
	return eachRow(func(rows []placedRow, i int) row.Value {
		if rows[i].first == i {
			rank++
		}
		return row.OfInt(rank)
	})(rows)
}

// tileOf gives the first tiles one row more, where the rows do not divide evenly.
func tileOf(index, rows, tiles int64) int64 {
	size, larger := rows/tiles, rows%tiles
	if index < larger*(size+1) {
		return index/(size+1) + 1
	}
	return (index-larger)/size + 1
}

func (v boundEarlier) inPartition() partitionCall {
	return partitionCall{v.column, v.earlier.Value, eachRow(func(rows []placedRow, i int) row.Value {
		if at := int64(i) - v.earlier.Offset; at >= 0 && at < int64(len(rows)) {
			return rows[at].argument
		}
		return row.Value{}
	})}
}

// An extent is a frame as the distances of its ends from the current row. A RANGE takes in the rows that tie with that.
type extent struct {
	byRows   bool
	from, to int64
}

// around returns the indexes from which and up to which, but without, the frame of a row reaches.
func (x extent) around(rows []placedRow, i int) (from, to int) {
	first, last := rows[i].first, rows[i].last
	if x.byRows {
		first, last = i, i
	}
	within := func(index int, distance int64) int {
		return int(min(max(int64(index)+min(max(distance, -everyRow), everyRow), 0), int64(len(rows))))
	}
	return within(first, x.from), within(last+1, x.to)
}

func (p *planner) inPartition(at syntax.Pos, c boundCall, x extent) partitionCall {
	argument, empty := c.call.Argument, fold{call: c.call}
	if argument == nil {
		argument = truth(true)
	}
	if c.call.Filter != nil {
		argument = choose(c.call.Filter, argument, null(argument.Type))
	}
	switch c.call.Function {
	case plan.Stddev, plan.ApproxCountDistinct:
		at.Fail("%v is supported only in an OVER that goes forward in time", &c.call)
	case plan.Avg:
		parts := types.Schema{{Name: "sum", Type: plan.Sum.ResultType(argument.Type)}, {Name: "count", Type: bigint}}
		quotient := p.call(at, "/", expr.Column(parts, 0), expr.Column(parts, 1))
		empty.mean = expr.MustCompile(p.coerce(at, quotient, c.Type))
	}
	return partitionCall{c.column, argument, func(rows []placedRow) ([]row.Value, error) {
		results := make([]row.Value, len(rows))
		total, start, end := empty, 0, 0
		for i := range rows {
			from, to := x.around(rows, i)
			if i > 0 && from == start && to == end {
				results[i] = results[i-1]
				continue
			}
			if from != start {
				total, start, end = empty, from, from
			}
			for ; end < to; end++ {
				total.add(rows[end].argument)
			}
			results[i] = total.result()
			if total.err != nil {
				return nil, total.err
			}
		}
		return results, nil
	}}
}

// A fold is an aggregate over values that are only added.
type fold struct {
	call plan.AggregateCall
	// mean divides a sum by a count.
	mean   *expr.Program
	count  int64
	value  row.Value
	values []row.Value
	seen   map[row.Key]bool
	err    error
}

func (f *fold) add(v row.Value) {
	if v.IsNull() || f.err != nil {
		return
	}
	isRepeat := f.call.Distinct && f.repeats(v)
	if isRepeat {
		return
	}
	f.count++
	switch function := f.call.Function; {
	case function == plan.Collect:
		f.values = append(f.values, v)
	case f.count == 1, function == plan.Last:
		f.value = v
	case function == plan.Sum, function == plan.Avg:
		f.value, f.err = row.Add(f.value, v)
	case function == plan.Min, function == plan.Max:
		descending := function == plan.Max
		if slices.Compare(v.AppendOrdered(nil, descending), f.value.AppendOrdered(nil, descending)) < 0 {
			f.value = v
		}
	}
}

func (f *fold) repeats(v row.Value) bool {
	if f.seen == nil {
		f.seen = map[row.Key]bool{}
	}
	before := len(f.seen)
	f.seen[row.KeyOf(v)] = true
	return len(f.seen) == before
}

func (f *fold) result() (v row.Value) {
	switch function := f.call.Function; {
	case function == plan.Count:
		return row.OfInt(f.count)
	case f.count == 0 || f.err != nil:
	case function == plan.Collect:
		return row.OfList(f.values)
	case function == plan.Sum:
		v, f.err = cast.To(f.value, f.call.Type)
	case function == plan.Avg:
		v, f.err = f.mean.Eval(&expr.Frame{Columns: []row.Value{f.value, row.OfInt(f.count)}})
	default:
		return f.value
	}
	return v
}
