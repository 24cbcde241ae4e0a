package endpoints

import (
	"slices"
	"sync"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/readhook"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// A picking is one goroutine's means to read a source with a [plan.Picking].
type picking struct {
	pick   plan.Pick
	clock  clock
	supply supply
	// width counts those of the picked values that are the row's, which come first.
	width int
	// reading is a field because its address escapes.
	reading plan.Reading
}

// parts returns the source's columns, followed by what else its event time reads, and that time over all of those.
// It returns false if a column is the whole record.
func (s *source) parts() (parts []plan.Part, time *expr.Expr, ok bool) {
	for _, path := range s.columns {
		if len(path) == 0 {
			return nil, nil, false
		}
		parts = append(parts, plan.Part{Column: s.Declared.Index(path[0]), Path: path[1:]})
	}
	if s.Time == nil {
		return parts, nil, true
	}
	time = s.Time.Expr.Rewrite(func(e *expr.Expr) *expr.Expr {
		column, path, isPart := e.Path()
		if !isPart {
			return nil
		}
		at := slices.IndexFunc(parts, func(p plan.Part) bool { return p.Column == column && slices.Equal(p.Path, path) })
		if at < 0 {
			at, parts = len(parts), append(parts, plan.Part{Column: column, Path: path})
		}
		return &expr.Expr{Op: expr.OpColumn, Index: at, Type: e.Type, Names: []string{e.String()}}
	})
	return parts, time, true
}

// pickers returns what decodes a record straight into a row, unless the source cannot.
func (s *source) pickers() (d decoders[row.Row], ok bool) {
	if s.Picking == nil {
		return d, false
	}
	parts, time, ok := s.parts()
	if !ok || s.Picking(parts) == nil {
		return d, false
	}
	pool := sync.Pool{New: func() any {
		return &picking{
			pick: s.Picking(parts), clock: s.newClock(time), width: len(s.columns),
			supply: supply{spares: s.spares, width: len(parts)},
		}
	}}
	// A reading is large, so each decoder sets only the field that it has.
	ofLines := func(isUTF8 bool) decodeFunc[[]byte, row.Row] {
		return func(line []byte, origin connectors.Origin) (r row.Row, err error) {
			s.checkSpelling(line, origin)
			p := pool.Get().(*picking)
			p.reading.Value, p.reading.IsUTF8, r.Origin = line, isUTF8, origin
			r.Values, r.Time, err = p.row(origin)
			pool.Put(p)
			return r, err
		}
	}
	d.line, d.text = ofLines(true), ofLines(false)
	d.cursor = func(c formats.Cursor, origin connectors.Origin) (r row.Row, err error) {
		p := pool.Get().(*picking)
		p.reading.Cursor, r.Origin = c, origin
		r.Values, r.Time, err = p.row(origin)
		pool.Put(p)
		return r, err
	}
	d.message = func(record kafka.Record, origin connectors.Origin) (r row.Row, err error) {
		s.checkSpelling(record.Value, origin)
		p := pool.Get().(*picking)
		p.reading.Record, r.Origin = record, origin
		r.Values, r.Time, err = p.row(origin)
		pool.Put(p)
		return r, err
	}
	return d, true
}

// checkSpelling looks at the source's first record, if that is JSON.
func (s *source) checkSpelling(data []byte, origin connectors.Origin) {
	s.spellingChecked.Do(func() {
		if record, err := row.ParseJSON(string(data)); err == nil {
			s.warnOfSlips(record, origin)
		}
	})
}

// row picks a row's values and its event time from the reading.
func (p *picking) row(origin connectors.Origin) (values []row.Value, at int64, err error) {
	p.reading.Origin = origin
	values = p.supply.take()
	isRow, err := p.pick(&p.reading, values)
	switch {
	case err != nil:
		return nil, 0, err
	case !isRow:
		return nil, 0, readhook.ErrSkip
	}
	at, err = p.clock.timeIn(values)
	return values[:p.width], at, err
}
