package plan

import (
	"time"

	"github.com/weirstream/weir/table/expr"
)

// Retime gives rows another event time. A row for which that is null is bad.
type Retime struct {
	// Time gives an Instant, or a Timestamp that counts as UTC. Shift is added to it.
	Time  *expr.Expr
	Shift time.Duration
	// Lag is the most that a row's new time is before its old one. The watermark is held back by as much.
	Lag     time.Duration
	Columns Columns
}

func (r *Retime) derive(in []Properties) Properties {
	if r.Lag > 0 {
		return r.Columns.through(in[0])
	}
	return r.Columns.inPlace(in[0])
}

func (r *Retime) reads(int) []**expr.Expr { return append(r.Columns.pointers(), &r.Time) }

func (r *Retime) carried() []*Columns { return []*Columns{&r.Columns} }

// Describe implements [Op].
func (r *Retime) Describe() Description {
	return Description{Kind: "set event time", Details: []string{r.Time.String()}}
}
