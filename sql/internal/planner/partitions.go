package planner

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// A partitioning computes the calls with OVER that cannot follow the rows in time. It collects each key's rows, and
// goes through them all again whenever they have changed.
type partitioning struct {
	sequence
	calls []partitionCall
}

// A partitionCall gives a result for each row of a partition.
type partitionCall struct {
	*column
	// argument may be nil.
	argument *expr.Expr
	compute  func(rows []placedRow) ([]row.Value, error)
}

// A placedRow is a row of a sorted partition, as one call sees it.
type placedRow struct {
	argument row.Value
	// first and last are the indexes of the first and the last row that tie with it.
	first, last int
}

func (p *planner) partitioned(at origin, in *relation, q sequence, calls ...partitionCall) *relation {
	if len(q.order) > 0 && in.roleOf(q.order[0].By).kind == processingTime {
		at.Fail("in order of processing time, OVER is supported only for ROW_NUMBER, LAG and " +
			"frames that end at the CURRENT ROW, all ascending")
	}
	p.warn(at.Pos, "this OVER does not go forward in time, so it keeps all rows, and goes through a whole partition "+
		"for each change to it")
	op := &partitioning{q, calls}
	added := mapped(calls, func(c partitionCall) *column { return c.column })
	return newRelation(at, op, slices.Concat(in.columns, added), nil, in)
}

func (op *partitioning) wantedCalls(wanted idSet) []partitionCall {
	calls, _ := partition(op.calls, func(c partitionCall) bool { return wanted[c.id] })
	return calls
}

func (op *partitioning) reads(wanted idSet) []*expr.Expr {
	arguments := mapped(op.wantedCalls(wanted), func(c partitionCall) *expr.Expr { return c.argument })
	return slices.Concat(op.key, arguments, []*expr.Expr{precedence(op.order)})
}

// numbered returns the names of the fields of a record that is read by position.
func numbered(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	return names
}

func (op *partitioning) emit(s step) flow {
	in, passed, calls := s.flow(0), s.passed(0), op.wantedCalls(s.wanted)
	if calls == nil {
		return in
	}
	// A collected row has the columns, then each call's argument, its precedence, and last what settles a tie.
	fields, columns := refs(passed), slices.Clone(passed)
	for _, c := range calls {
		fields, columns = append(fields, c.argument), append(columns, c.column)
		if c.argument == nil {
			fields[len(fields)-1] = truth(true)
		}
	}
	tie := expr.Literal(row.OfBytes(""), types.Of(types.Bytes))
	if isAsRead(in.node) {
		in, tie = s.stamped(in, plan.Position)
	}
	fields = append(fields, precedence(op.order))
	fields = append(mapped(fields, func(e *expr.Expr) *expr.Expr { return in.lower(e).Spelled(e.String()) }), tie)
	record := spelled("ROW", expr.Record(numbered(len(fields)), fields), fields...)
	if record.IsVolatile() || slices.ContainsFunc(op.key, (*expr.Expr).IsVolatile) {
		s.Fail("a value that changes from one evaluation to the next is not supported in this OVER; select it in a subquery")
	}
	all := &plan.Aggregate{Key: mapped(op.key, in.lower), TTL: op.ttl, Tie: record, Calls: []plan.AggregateCall{
		{Function: plan.Collect, Argument: record, Limit: everyRow, Type: types.ArrayOf(record.Type)},
	}}
	all.Columns = plan.AllOf(all.Group())
	collected := s.add("partition", all, in)

	names, schema := numbered(len(columns)), make(types.Schema, len(columns))
	for i, c := range columns {
		schema[i] = types.Field{Name: names[i], Type: c.Type}
	}
	meanings := strings.Join(mapped(calls, func(c partitionCall) string { return c.meaning }), ", ")
	results := helper(shortened(meanings), types.ArrayOf(types.RowOf(schema)), func(v []row.Value) (row.Value, error) {
		return computePartition(v[0], calls, names)
	}, expr.Column(collected.Schema, len(op.key)))
	n := s.add("over", &plan.Unnest{Array: results}, flow{node: collected})
	out := flowOf(n, nil)
	for i, c := range columns {
		out.values[c.id] = member(expr.Column(n.Schema, 0), names[i])
	}
	return out
}

// computePartition returns the collected rows with each call's result in place of its argument.
func computePartition(collected row.Value, calls []partitionCall, names []string) (row.Value, error) {
	width, fields := len(names), numbered(len(names)+2)
	var rows [][]row.Value
	for record := range collected.Elements() {
		rows = append(rows, mapped(fields, record.Member))
	}
	compare := func(a, b []row.Value) int { return strings.Compare(b[width].Bytes(), a[width].Bytes()) }
	slices.SortStableFunc(rows, func(a, b []row.Value) int {
		return cmp.Or(compare(a, b), strings.Compare(a[width+1].Bytes(), b[width+1].Bytes()))
	})
	placed := make([]placedRow, len(rows))
	for first, next := 0, 0; first < len(rows); first = next {
		for next < len(rows) && compare(rows[first], rows[next]) == 0 {
			next++
		}
		for i := first; i < next; i++ {
			placed[i].first, placed[i].last = first, next-1
		}
	}
	for number, c := range calls {
		at := width - len(calls) + number
		for i := range rows {
			placed[i].argument = rows[i][at]
		}
		results, err := c.compute(placed)
		if err != nil {
			return row.Value{}, err
		}
		for i := range rows {
			rows[i][at] = results[i]
		}
	}
	var b row.Builder
	return row.OfList(mapped(rows, func(values []row.Value) row.Value { return b.Of(names, values[:width]) })), nil
}

// eachRow makes a computation of a function that gives the result for the row with an index, in order.
func eachRow(result func(rows []placedRow, i int) row.Value) func([]placedRow) ([]row.Value, error) {
	return func(rows []placedRow) ([]row.Value, error) {
		results := make([]row.Value, len(rows))
		for i := range rows {
			results[i] = result(rows, i)
		}
		return results, nil
	}
}
