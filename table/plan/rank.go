package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/types"
)

// Dedupe passes on the first row to arrive of each key. Its input's rows are only added.
type Dedupe struct {
	Key []*expr.Expr
	// TTL forgets a key this long after the row that was passed on. Zero never does.
	TTL     time.Duration
	Columns Columns
}

func (d *Dedupe) derive(in []Properties) Properties {
	out := d.Columns.through(in[0])
	if d.TTL == 0 {
		out.Keys = append(out.Keys, d.Columns.keysWithin(d.Key)...)
	}
	return out
}

func (d *Dedupe) reads(int) []**expr.Expr { return append(pointers(d.Key), d.Columns.pointers()...) }

func (d *Dedupe) carried() []*Columns { return []*Columns{&d.Columns} }

// Describe implements [Op].
func (d *Dedupe) Describe() Description {
	described := Description{Kind: "dedupe", Key: expr.Texts(d.Key), State: fmt.Sprintf("the keys of the last %v", d.TTL)}
	if d.TTL == 0 {
		described.State, described.Unbounded = "every key", "give the step a ttl"
	}
	return described
}

// Order is one criterion of a ranking.
type Order struct {
	By         *expr.Expr
	Descending bool
	// NullsFirst ranks a null before all values, and SkipNulls leaves its row out. Otherwise it comes last.
	NullsFirst, SkipNulls bool
}

// String is part of stored layouts, so it never changes.
func (o Order) String() string {
	text := o.By.String()
	if o.Descending {
		text += " descending"
	}
	if o.NullsFirst {
		text += " nulls first"
	}
	if o.SkipNulls {
		text += " without nulls"
	}
	return text
}

// Rank keeps the first rows of each key in some order, as a table. Rows that tie go by their JSON.
type Rank struct {
	Key   []*expr.Expr
	Order []Order
	// Limit rows are kept after the first Offset.
	Limit, Offset int
	// Numbered adds each row's place, from 1, after its Columns.
	Numbered bool
	Columns  Columns
}

func (r *Rank) derive(in []Properties) Properties {
	kept := r.Columns.through(in[0])
	out := Properties{Schema: kept.Schema, Changes: true, Keys: kept.Keys, Timed: kept.Timed}
	groups := r.Columns.keysWithin(r.Key)
	if r.Limit == 1 {
		out.Keys = append(out.Keys, groups...)
	}
	if r.Numbered {
		out.Schema = append(out.Schema, types.Field{Name: "rank", Type: types.Of(types.BigInt)})
		for _, group := range groups {
			out.Keys = append(out.Keys, append(slices.Clone(group), Part{Column: len(r.Columns)}))
		}
	}
	return out
}

func (r *Rank) reads(int) []**expr.Expr {
	all := append(pointers(r.Key), r.Columns.pointers()...)
	for i := range r.Order {
		all = append(all, &r.Order[i].By)
	}
	return all
}

// Criteria spells the order.
func (r *Rank) Criteria() string {
	texts := make([]string, len(r.Order))
	for i, order := range r.Order {
		texts[i] = order.String()
	}
	return strings.Join(texts, ", ")
}

// Describe implements [Op].
func (r *Rank) Describe() Description {
	d := Description{Kind: fmt.Sprint("top ", r.Limit), Key: expr.Texts(r.Key)}
	if len(r.Order) > 0 {
		d.Details = []string{"by " + r.Criteria()}
	}
	d.State = fmt.Sprintf("%d rows for each key, or all current rows of a table", r.Offset+r.Limit)
	return d
}
