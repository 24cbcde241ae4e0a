package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/types"
)

// Side is one input of an operator that matches rows by key. A key with a null in it matches nothing.
type Side struct {
	Key []*expr.Expr
	// Columns are what is stored of each row, and passed on.
	Columns Columns
	// TTL forgets a row this long after it came. Zero keeps it until it is removed.
	TTL time.Duration
}

func (s *Side) reads() []**expr.Expr { return append(pointers(s.Key), s.Columns.pointers()...) }

// optional returns the side's schema in a result that may lack its row.
func (s *Side) optional() types.Schema {
	schema := s.Columns.Schema()
	for i := range schema {
		schema[i].Type = schema[i].Type.Nullable()
	}
	return schema
}

// JoinType says which rows a join gives.
type JoinType int

// Inner gives pairs. Left, Right and Full also give those rows of a side that have no partner, with nulls for the other.
// Semi gives the left rows that have a partner, and Anti those that have none.
const (
	Inner JoinType = iota
	Left
	Right
	Full
	Semi
	Anti
)

// String is part of stored layouts, so it never changes.
func (t JoinType) String() string {
	return [...]string{"inner", "left", "right", "full", "semi", "anti"}[t]
}

// GivesPairs reports whether the result has the columns of both sides.
func (t JoinType) GivesPairs() bool { return t < Semi }

// GivesAlone reports whether a row of that side can appear without a partner's columns.
func (t JoinType) GivesAlone(side int) bool {
	keepsLeft := side == 0 && (t == Left || !t.GivesPairs())
	keepsRight := side == 1 && t == Right
	return t == Full || keepsLeft || keepsRight
}

// Interval bounds how much later than a left row its partner may be. Both ends count.
type Interval struct{ Earliest, Latest time.Duration }

// Join matches the rows of two inputs. Its result has the columns of the left side, and then those of the right.
type Join struct {
	Type  JoinType
	Sides [2]Side
	// Condition is over the columns of a pair. It may be nil.
	Condition *expr.Expr
	// Interval makes rows wait for partners only until the watermark has passed the last that could come. A row
	// without one appears only then. With a nil Interval the result follows each change at once.
	Interval *Interval
}

func (j *Join) derive(in []Properties) Properties {
	left, right := &j.Sides[0], &j.Sides[1]
	takesBack := j.Interval == nil && j.Type != Inner && j.Type != Semi
	out := Properties{
		Schema:  left.optional(),
		Changes: in[0].Changes || in[1].Changes || takesBack,
		Timed:   in[0].Timed && in[1].Timed,
	}
	leftKeys := keysAmong(in[0].Keys, left.Columns.Exprs())
	if !j.Type.GivesPairs() {
		out.Keys = leftKeys
		return out
	}
	out.Schema = append(out.Schema, right.optional()...)
	if left.TTL > 0 || right.TTL > 0 {
		return out // What has expired is never taken back.
	}
	var rightKeys []Key
	for _, key := range keysAmong(in[1].Keys, right.Columns.Exprs()) {
		rightKeys = append(rightKeys, key.shifted(len(left.Columns)))
	}
	if in[1].IsUniqueBy(right.Key) && !j.Type.GivesAlone(1) {
		out.Keys = append(out.Keys, leftKeys...)
	}
	if in[0].IsUniqueBy(left.Key) && !j.Type.GivesAlone(0) {
		out.Keys = append(out.Keys, rightKeys...)
	}
	// A full join may give two rows whose keys are all null.
	bothHaveKeys := len(leftKeys) > 0 && len(rightKeys) > 0
	if len(out.Keys) == 0 && bothHaveKeys && j.Type != Full {
		out.Keys = []Key{slices.Concat(leftKeys[0], rightKeys[0])}
	}
	return out
}

func (j *Join) reads(input int) []**expr.Expr { return j.Sides[input].reads() }

// Describe implements [Op].
func (j *Join) Describe() Description {
	d := describeMatching(j.Type.String()+" join", j.Sides[0].Key, j.Sides[1].Key)
	if j.Condition != nil {
		d.Details = append(d.Details, "where "+j.Condition.String())
	}
	switch ttl := max(j.Sides[0].TTL, j.Sides[1].TTL); {
	case j.Interval != nil:
		d.State = fmt.Sprintf("both sides' rows, until the watermark is %v past them", max(j.Interval.Latest, -j.Interval.Earliest))
	case j.Sides[0].TTL > 0 && j.Sides[1].TTL > 0:
		d.State = fmt.Sprintf("both sides' rows of the last %v", ttl)
	default:
		d.State, d.Unbounded = "both sides' rows", "give the join a ttl, or a bound in time"
	}
	return d
}

func describeMatching(kind string, key, other []*expr.Expr) Description {
	d := Description{Kind: kind, Key: expr.Texts(key)}
	for i, text := range expr.Texts(other) {
		if text != d.Key[i] {
			d.Key[i] += " = " + text
		}
	}
	return d
}
