package planner

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

var rankFunctions = []string{"ROW_NUMBER", "RANK", "DENSE_RANK", "PERCENT_RANK", "CUME_DIST", "NTILE", "LAG", "LEAD"}

// everyRow is the limit of what keeps all rows.
const everyRow = math.MaxInt32

// A ranking numbers the rows of each key, and keeps the first.
type ranking struct {
	key   []*expr.Expr
	order []plan.Order
	// limit is zero until a filter on the place sets it.
	limit, offset int
	place         *column
	ttl           time.Duration
	// windowed says that the keys have a window, at whose end the rows travel.
	windowed bool
	// byTime says that the order is just a time attribute.
	byTime bool
}

func (op *ranking) over(at origin, in *relation) *relation {
	roles := maps.Clone(in.roles)
	if !op.windowed && op.timeOrder(in) == noRole {
		// A row may come to the top long after the watermark has passed it.
		maps.DeleteFunc(roles, func(_ int, r role) bool { return r.kind != processingTime })
	}
	return newRelation(at, op, slices.Concat(in.columns, []*column{op.place}), roles, in)
}

// timeOrder returns the role of the time attribute that the order is, if it is just that.
func (op *ranking) timeOrder(in *relation) roleKind {
	if len(op.order) == 1 {
		if kind := in.roleOf(op.order[0].By).kind; kind == eventTime || kind == processingTime {
			return kind
		}
	}
	return noRole
}

func (op *ranking) keepsLatest(in *relation) bool {
	byTimeDescending := op.timeOrder(in) != noRole && op.order[0].Descending
	return op.keepsOne() && byTimeDescending && !op.windowed
}

func (op *ranking) keepsOne() bool { return op.limit == 1 && op.offset == 0 }

func (op *ranking) keepsEarliest(in *relation) bool {
	isFirst := op.keepsOne() && op.timeOrder(in) == eventTime && !op.order[0].Descending
	return isFirst && !in.roleOf(op.order[0].By).loose
}

// rank orders in by op, in whose expressions it replaces what is volatile.
func (p *planner) rank(at origin, in *relation, op *ranking) *relation {
	var evaluated []**expr.Expr
	for i := range op.key {
		evaluated = append(evaluated, &op.key[i])
	}
	for i := range op.order {
		evaluated = append(evaluated, &op.order[i].By)
	}
	in = p.steady(at, in, evaluated...)
	op.byTime = op.timeOrder(in) != noRole
	if end := in.windowAmong(op.key); end != nil {
		op.windowed, in = true, p.atWindowEnd(at, in, end)
	}
	return op.over(at, in)
}

// limit plans a LIMIT.
func (p *planner) limit(at origin, in *relation, order []plan.Order, limit, offset int) *relation {
	if limit == 0 {
		return selected(at, in, []*expr.Expr{truth(false)})
	}
	return p.rank(at, in, &ranking{order: order, limit: limit, offset: offset, place: p.newColumn("", bigint, "place")})
}

func namedWindows(windows []*syntax.Window) map[string]*syntax.Window {
	named := map[string]*syntax.Window{}
	for _, w := range windows {
		if named[w.Name] != nil {
			w.Fail("the window %q is declared twice", w.Name)
		}
		named[w.Name] = completed(w, named)
	}
	return named
}

// completed returns a window with what it takes from the one that it names.
func completed(w *syntax.Window, named map[string]*syntax.Window) *syntax.Window {
	if w.Base == "" {
		return w
	}
	base := named[w.Base]
	if base == nil {
		w.Fail("there is no window %q%s", w.Base, hint(w.Base, slices.Collect(maps.Keys(named))))
	}
	repeatsOrder := w.OrderBy != nil && base.OrderBy != nil
	repeatsFrame := w.Frame != nil && base.Frame != nil
	if w.PartitionBy != nil || repeatsOrder || repeatsFrame {
		w.Fail("a window that builds on %q may only add an order or a frame that this lacks", w.Base)
	}
	whole := *base
	whole.Pos, whole.OrderBy = w.Pos, slices.Concat(base.OrderBy, w.OrderBy)
	if w.Frame != nil {
		whole.Frame = w.Frame
	}
	return &whole
}

// over binds a call with OVER.
func (b binder) over(e *syntax.Expr) *expr.Expr {
	if b.windows == nil {
		e.Fail("a call with OVER cannot stand in %s; select it in a subquery, or use QUALIFY", b.clause)
	}
	w := completed(e.Over, b.windows)
	b.windows, b.clause = nil, "another call with OVER"
	if e.Name != "ROW_NUMBER" {
		return b.overTime(e, w)
	}
	isOnlyOrdered := len(w.OrderBy) > 0 && w.Frame == nil
	if len(e.Args) > 0 || !isOnlyOrdered || e.Filter != nil {
		e.Fail("write ROW_NUMBER() OVER ([PARTITION BY ...] ORDER BY ...)")
	}
	op := &ranking{key: mapped(w.PartitionBy, b.value), order: b.order(w.OrderBy, nil), ttl: b.settings.ttl}
	criteria := (&plan.Rank{Order: op.order}).Criteria()
	call := helper(fmt.Sprintf("ROW_NUMBER by %s of %d keys", criteria, len(op.key)), bigint, nil, op.reads(nil)...)
	for _, earlier := range b.stage.windowed {
		if same(earlier.value, call) {
			return earlier.ref()
		}
	}
	at, result := b.at(e.Pos), b.define("", call)
	op.place, b.stage.windowed = result.column, append(b.stage.windowed, result)
	b.stage.then(func(r *relation) *relation { return b.rank(at, r, op) })
	return result.ref()
}

func (op *ranking) criteria() []*expr.Expr {
	return mapped(op.order, func(o plan.Order) *expr.Expr { return o.By })
}

// bound returns the last place that a condition lets pass, or zero, and whether it lets all before that pass too.
func (op *ranking) bound(condition *expr.Expr) (last int, whole bool) {
	operator, place, limit := comparison(condition)
	if operator != "" && !sameColumn(place, op.place.ref()) {
		operator, place, limit = mirrored[operator], limit, place
	}
	if operator == "" || operator[0] == '>' || !sameColumn(place, op.place.ref()) {
		return 0, false
	}
	v, isConstant := constant(limit)
	if !isConstant || v.Kind() != row.Int || v.Int() > math.MaxInt32 {
		return 0, false
	}
	last = int(max(v.Int(), 0))
	if operator == "<" {
		last--
	}
	return max(last, 1), last == 1 || last > 1 && operator != "="
}

// limited applies conditions to a ranking's result.
func (op *ranking) limited(at origin, r *relation, conditions []*expr.Expr) *relation {
	narrower := *op
	var rest []*expr.Expr
	for _, condition := range conditions {
		last, whole := op.bound(condition)
		if last > 0 && (narrower.limit == 0 || last < narrower.limit) {
			narrower.limit = last
		}
		if !whole {
			rest = append(rest, condition)
		}
	}
	if narrower.limit != op.limit {
		r = narrower.over(r.origin, r.input())
	}
	return selected(at, r, rest)
}

// limitsRank reports whether a condition on r gives a ranking further down its first limit.
func limitsRank(r *relation, condition *expr.Expr) bool {
	switch op := r.op.(type) {
	case *selection:
		return limitsRank(r.input(), condition)
	case *projection:
		lowered, ok := op.below(condition)
		return ok && limitsRank(r.input(), lowered)
	case *ranking:
		last, _ := op.bound(condition)
		return op.limit == 0 && last > 0
	}
	return false
}

func (op *ranking) reads(idSet) []*expr.Expr { return slices.Concat(op.key, op.criteria()) }

func (op *ranking) emit(s step) flow {
	if op.limit == 0 {
		return op.emitUnlimited(s)
	}
	in, passed := s.flow(0), s.passed(0)
	key, columns, order := mapped(op.key, in.lower), in.columns(kept(passed)), slices.Clone(op.order)
	for i := range order {
		order[i].By = in.lower(order[i].By)
	}
	onlyAppends := !in.node.Changes && !op.windowed
	byArrival := onlyAppends && (order == nil || op.timeOrder(s.input()) == processingTime)
	if byArrival {
		order = []plan.Order{{By: arrival(), Descending: order != nil && order[0].Descending}}
	}
	if !byArrival && isAsRead(in.node) {
		// As in Flink, the first of rows that tie stays ahead, except where the latest is asked for.
		wantsLatest := op.limit == 1 && op.byTime && order[0].Descending
		tie := plan.Order{Descending: wantsLatest}
		in, tie.By = s.stamped(in, plan.Position)
		order = append(order, tie)
	}
	var n *plan.Node
	switch {
	case op.windowed:
		n = s.add("top", &plan.WindowTopN{
			Key: key, Window: &instants, By: precedence(order), Limit: op.limit, Columns: columns,
		}, in)
	case op.keepsEarliest(s.input()) && !in.node.Changes:
		n = s.earliest(in, key, precedence(order[1:]), columns, op.ttl)
	case byArrival && !order[0].Descending && op.keepsOne():
		n = s.add("first", &plan.Dedupe{Key: key, TTL: op.ttl, Columns: columns}, in)
	default:
		numbered := s.wanted[op.place.id] && op.limit > 1
		n = s.add("top", &plan.Rank{
			Key: key, Order: order, Limit: op.limit, Offset: op.offset, Numbered: numbered, Columns: columns,
		}, in)
	}
	out := flowOf(n, passed)
	if op.limit == 1 {
		out.values[op.place.id] = number(1, bigint)
	} else if s.wanted[op.place.id] {
		out.values[op.place.id] = expr.Column(n.Schema, len(n.Schema)-1)
	}
	return out
}

// earliest passes on the first row of each key by event time, and never takes it back. Rows wait for the watermark
// in windows of one instant each, and so reach the deduplication in order.
func (s step) earliest(in flow, key []*expr.Expr, tie *expr.Expr, columns plan.Columns, ttl time.Duration) *plan.Node {
	instant, stored := instants, slices.Clone(columns)
	instant.Size.Time, instant.Every.Time = time.Nanosecond, time.Nanosecond
	for _, part := range key {
		stored = append(stored, plan.Column{Name: "key " + part.String(), Expr: part})
	}
	waiting := s.add("wait", &plan.WindowTopN{Key: key, Window: &instant, By: tie, Limit: 1, Columns: stored}, in)
	all := plan.AllOf(waiting.Schema)
	first := &plan.Dedupe{Key: all[len(columns):len(stored)].Exprs(), TTL: ttl, Columns: all[:len(columns)]}
	return s.add("first", first, flow{node: waiting})
}

// isAsRead reports whether a node only adds rows, in the order in which a source has read them.
func isAsRead(n *plan.Node) bool {
	return !n.Changes && !slices.ContainsFunc(plan.Input{From: n}.Upstream(), func(step *plan.Node) bool {
		_, isSource := step.Op.(*plan.Source)
		return !isSource && (len(step.Inputs) > 1 || step.Op.Describe().State != "")
	})
}
