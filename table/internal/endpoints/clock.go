package endpoints

import (
	"fmt"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
)

// A clock works out the event times of a source that has an expression for them. The zero clock gives none.
type clock struct {
	field string
	time  *expr.Program
	frame expr.Frame
}

func (s *source) newClock(time *expr.Expr) clock {
	if time == nil {
		return clock{}
	}
	return clock{field: s.Time.Field, time: expr.MustCompile(time)}
}

func (c *clock) timeIn(fields []row.Value) (int64, error) {
	if c.time == nil {
		return eventtime.None, nil
	}
	c.frame.Columns, c.frame.Time = fields, eventtime.None
	v, err := c.time.Eval(&c.frame)
	at := v.Time()
	switch {
	case err != nil:
		return eventtime.None, fmt.Errorf("the event time in %s: %w", c.field, err)
	case v.IsNull():
		return eventtime.None, fmt.Errorf("the event time in %s is null; a computed column can give it a default", c.field)
	case !eventtime.InRange(at):
		return eventtime.None, fmt.Errorf("the event time in %s is %s, outside the years 1678 to 2261", c.field, v.Text())
	}
	return at.UnixNano(), nil
}
