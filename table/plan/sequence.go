package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/types"
)

// Sequence puts the rows of each key in order of time, for an operator whose input's rows are only added.
//
// In event time a row waits for the watermark, and a late one is dropped. Rows of one instant go by Then,
// by where they were read, and last by their values.
type Sequence struct {
	Key []*expr.Expr
	// ByArrival is processing time, in which no row waits and Then does not count.
	ByArrival bool
	Then      []Order
	// TTL forgets a key when it has had no row for this long by the clock. Zero never does.
	TTL time.Duration
	// Columns are stored while a row waits.
	Columns Columns
}

// Ordering spells the order. Stored layouts hold it, so it never changes.
func (s *Sequence) Ordering() string {
	if s.ByArrival {
		return "by processing time"
	}
	text := "by event time"
	for _, order := range s.Then {
		text += ", " + order.String()
	}
	return text
}

func (s *Sequence) reads(int) []**expr.Expr {
	all := append(pointers(s.Key), s.Columns.pointers()...)
	for i := range s.Then {
		all = append(all, &s.Then[i].By)
	}
	return all
}

// extended returns the properties of rows that come out with more after their Columns.
func (s *Sequence) extended(in Properties, added types.Schema) Properties {
	out := s.Columns.through(in)
	out.Schema = append(out.Schema, added...)
	return out
}

// describe takes what is kept for each key, and whether that goes away by itself.
func (s *Sequence) describe(kind, kept string, expires bool, details ...string) Description {
	d := Description{Kind: kind, Key: expr.Texts(s.Key), Details: append(details, s.Ordering()), State: kept}
	switch {
	case expires:
	case s.TTL > 0:
		d.State += fmt.Sprintf(", until %v after its last row", s.TTL)
	case len(s.Key) > 0:
		d.Unbounded = "give it a ttl"
	}
	return d
}

// Sort passes rows on in order.
type Sort struct{ Sequence }

func (s *Sort) derive(in []Properties) Properties { return s.Columns.through(in[0]) }

// Describe implements [Op].
func (s *Sort) Describe() Description {
	return s.describe("sort", "the rows that the watermark has not passed", true)
}

// Frame says which rows an [Over] sums up for each. It ends at that row or, unless ByRows is set, at the last
// of its instant.
type Frame struct {
	ByRows, Unbounded bool
	// Preceding is how many rows or nanoseconds a bounded frame reaches back, inclusive.
	Preceding int64
}

// String is part of stored layouts, so it never changes.
func (f Frame) String() string {
	switch {
	case f.Unbounded && f.ByRows:
		return "all rows so far"
	case f.Unbounded:
		return "all time so far"
	case f.ByRows:
		return fmt.Sprint(f.Preceding, " rows back")
	}
	return fmt.Sprint(time.Duration(f.Preceding), " back")
}

// Over gives each row the results of its Calls over its frame, after its Columns.
type Over struct {
	Sequence
	Frame Frame
	Calls []AggregateCall
}

func (o *Over) results() types.Schema { return (&Aggregate{Calls: o.Calls}).Group() }

func (o *Over) derive(in []Properties) Properties { return o.extended(in[0], o.results()) }

func (o *Over) reads(input int) []**expr.Expr {
	all := o.Sequence.reads(input)
	for i := range o.Calls {
		all = append(all, &o.Calls[i].Argument, &o.Calls[i].Filter)
	}
	return all
}

// Describe implements [Op].
func (o *Over) Describe() Description {
	kept := "the rows of a frame for each key"
	if o.Frame.Unbounded {
		kept = "totals for each key"
	}
	expires := !o.Frame.Unbounded && !o.Frame.ByRows
	d := o.describe("over", kept, expires, strings.Join(o.results().Names(), ", "), o.Frame.String())
	if o.Frame.Unbounded && o.TTL == 0 && slices.ContainsFunc(o.Calls, func(c AggregateCall) bool { return c.Distinct }) {
		d.Unbounded = "bound the frame"
	}
	return d
}

// Earlier is a value of the row that came Offset rows before. It is null if there was none.
type Earlier struct {
	Value  *expr.Expr
	Offset int64
}

// String is part of stored layouts, so it never changes.
func (e Earlier) String() string { return fmt.Sprintf("lag(%v, %d)", e.Value, e.Offset) }

// Lag gives each row values of earlier ones, after its Columns.
type Lag struct {
	Sequence
	// Values are all spelled differently.
	Values []Earlier
}

func (l *Lag) results() (schema types.Schema) {
	for _, e := range l.Values {
		schema = append(schema, types.Field{Name: e.String(), Type: e.Value.Type.Nullable()})
	}
	return schema
}

func (l *Lag) derive(in []Properties) Properties { return l.extended(in[0], l.results()) }

func (l *Lag) reads(input int) []**expr.Expr {
	all := l.Sequence.reads(input)
	for i := range l.Values {
		all = append(all, &l.Values[i].Value)
	}
	return all
}

// Describe implements [Op].
func (l *Lag) Describe() Description {
	return l.describe("lag", "the last values of each key", false, strings.Join(l.results().Names(), ", "))
}

// Sessions gives each row the start and the end of its session, after its Columns, once that has ended.
// Rows that are at most the Gap apart share a session, which ends that long after its last row.
type Sessions struct {
	Sequence
	Gap time.Duration
}

func (s *Sessions) derive(in []Properties) Properties {
	return s.extended(in[0], (&Window{Bounds: types.Type{Kind: types.Instant, NotNull: true}}).Schema())
}

// Describe implements [Op].
func (s *Sessions) Describe() Description {
	return s.describe("sessions", "the rows of open sessions", true, fmt.Sprint("gap ", s.Gap))
}
