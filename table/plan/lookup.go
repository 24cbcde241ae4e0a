package plan

import (
	"slices"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/types"
)

var foundColumn = types.Schema{{Name: "found", Type: types.Of(types.Boolean)}}

// Lookup adds to each row of its first input the latest row with its key from the second, the table, and then
// whether there was one. A removal gets no row, so a [Pin] must follow where the first input changes.
//
// Any further inputs are the table's sources that are keyed by message.
type Lookup struct {
	Key     []*expr.Expr
	Columns Columns
	Table   Side
	// Message is the table's column [MessageColumn], if it has that. A key then has just the row that came last,
	// until the message that brought it is replaced.
	Message *expr.Expr
}

func (l *Lookup) derive(in []Properties) Properties {
	out := l.Columns.through(in[0])
	return Properties{
		Schema: slices.Concat(out.Schema, l.Table.optional(), foundColumn), Changes: out.Changes, Keys: out.Keys, Timed: out.Timed,
	}
}

func (l *Lookup) reads(input int) []**expr.Expr {
	switch input {
	case 0:
		return append(pointers(l.Key), l.Columns.pointers()...)
	case 1:
		return append(l.Table.reads(), &l.Message)
	}
	return nil
}

func (l *Lookup) carried() []*Columns { return []*Columns{&l.Columns} }

// Describe implements [Op].
func (l *Lookup) Describe() Description {
	d := describeMatching("lookup", l.Key, l.Table.Key)
	d.State = "the table's current rows"
	return d
}

// LookupAsOf is like [Lookup], but takes the version of the table's row that held at the other's event time.
// It waits until the watermark has passed that time.
type LookupAsOf struct {
	Sides [2]Side
}

func (l *LookupAsOf) derive(in []Properties) Properties {
	out := l.Sides[0].Columns.through(in[0])
	return Properties{
		Schema: slices.Concat(out.Schema, l.Sides[1].optional(), foundColumn), Changes: out.Changes, Keys: out.Keys, Timed: true,
	}
}

func (l *LookupAsOf) reads(input int) []**expr.Expr { return l.Sides[input].reads() }

// Describe implements [Op].
func (l *LookupAsOf) Describe() Description {
	d := describeMatching("lookup as of event time", l.Sides[0].Key, l.Sides[1].Key)
	d.State = "the table's current rows, and the versions and records that the watermark has yet to pass"
	return d
}

// Pin gives a removal the Fetched values that its addition had, since fetching them again might give others.
// Its result has the Columns, which tell rows apart, and then the Fetched ones.
type Pin struct {
	Columns, Fetched Columns
}

func (p *Pin) derive(in []Properties) Properties {
	out := p.Columns.through(in[0])
	return Properties{Schema: append(out.Schema, p.Fetched.Schema()...), Changes: true, Keys: out.Keys, Timed: out.Timed}
}

func (p *Pin) reads(int) []**expr.Expr { return append(p.Columns.pointers(), p.Fetched.pointers()...) }

// Describe implements [Op].
func (p *Pin) Describe() Description {
	return Description{Kind: "remember", Key: []string{"the whole row"}, State: "what was fetched for each current row"}
}
