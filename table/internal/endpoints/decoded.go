package endpoints

import (
	"fmt"
	"slices"
	"sync"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/readhook"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/internal/upsert"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// A decoding is one goroutine's means to read a source with a [plan.Decoding].
type decoding struct {
	*source
	decode func(plan.Reading) (plan.Decoded, error)
	names  []string
	// fieldAt has the declared field that each column is, or is a part of. It is -1 for the whole record.
	fieldAt []int
	clock
	builder row.Builder
	supply  supply
}

func (s *source) newSupply() supply { return supply{spares: s.spares, width: len(s.columns)} }

func (s *source) newDecoding() *decoding {
	d := &decoding{source: s, names: s.Declared.Names(), supply: s.newSupply()}
	for _, path := range s.columns {
		at := -1
		if len(path) > 0 {
			at = s.Declared.Index(path[0])
		}
		d.fieldAt = append(d.fieldAt, at)
	}
	wantsAll := slices.Contains(d.fieldAt, -1) || s.Table != nil && !s.Table.Unkeyed
	wanted := make([]bool, len(s.Declared))
	for i := range wanted {
		isField := func(e *expr.Expr) bool { return e.Op == expr.OpColumn && e.Index == i }
		givesTime := s.Time != nil && s.Time.Expr.Contains(isField)
		wanted[i] = wantsAll || slices.Contains(d.fieldAt, i) || givesTime
	}
	if s.Time != nil {
		d.clock = s.newClock(s.Time.Expr)
	}
	d.decode = s.Decoding(wanted)
	return d
}

// decodedAs returns the decoders of a source with a [plan.Decoding].
func decodedAs[Out any](s *source, convert func(*decoding, plan.Reading, plan.Decoded) (Out, error)) decoders[Out] {
	pool := sync.Pool{New: func() any { return s.newDecoding() }}
	return decodersOf(func(in plan.Reading) (out Out, err error) {
		d := pool.Get().(*decoding)
		defer pool.Put(d)
		rows, err := d.decode(in)
		switch {
		case err != nil:
			return out, err
		case rows.Added == nil && rows.Removed == nil:
			return out, readhook.ErrSkip
		}
		return convert(d, in, rows)
	})
}

// decodersOf hands whatever a connector has read to one function.
func decodersOf[Out any](read func(plan.Reading) (Out, error)) decoders[Out] {
	message := func(record kafka.Record, origin connectors.Origin) (Out, error) {
		return read(plan.Reading{Record: record, Origin: origin})
	}
	cursor := func(c formats.Cursor, origin connectors.Origin) (Out, error) {
		return read(plan.Reading{Cursor: c, Origin: origin})
	}
	line := func(line []byte, origin connectors.Origin) (Out, error) {
		return read(plan.Reading{Record: kafka.Record{Value: line}, Origin: origin})
	}
	generated := func(record row.Value, origin connectors.Origin) (Out, error) {
		return message(kafka.Record{Offset: record.Member("index").Int()}, origin)
	}
	return decoders[Out]{line: line, text: line, cursor: cursor, message: message, generated: generated}
}

func (d *decoding) rowOf(fields []row.Value, origin connectors.Origin) (r row.Row, err error) {
	r = row.Row{Values: d.supply.take(), Origin: origin}
	for i, at := range d.fieldAt {
		if at < 0 {
			r.Values[i] = d.builder.Of(d.names, fields)
		} else {
			r.Values[i] = fields[at].Reach(d.columns[i][1:])
		}
	}
	r.Time, err = d.timeIn(fields)
	return r, err
}

func (d *decoding) inserted(in plan.Reading, rows plan.Decoded) (row.Row, error) {
	return d.rowOf(rows.Added, in.Origin)
}

func (d *decoding) keyOfRow(fields []row.Value) (row.Key, error) {
	var space [4]row.Value
	parts := space[:0]
	for _, name := range d.Table.Key {
		part := fields[d.Declared.Index(name)]
		if part.IsNull() {
			return "", fmt.Errorf("%s is missing or null, but it is part of the primary key", name)
		}
		parts = append(parts, part)
	}
	return row.KeyOf(parts...), nil
}

func (d *decoding) change(in plan.Reading, rows plan.Decoded) (c upsert.Change, err error) {
	c = d.changeAt(in.Origin)
	if in.Topic != "" {
		c.Version.Timestamp, c.Version.Offset = in.Timestamp.UnixMilli(), in.Offset
	}
	if rows.Added == nil {
		return d.deletion(c, in, rows.Removed)
	}
	c.Record, c.Untimed = d.builder.Of(d.names, rows.Added), false
	c.Key, err = d.keyOfRow(rows.Added)
	if err != nil {
		return c, err
	}
	if rows.Removed != nil {
		// A database need not log the key of a row that has kept it.
		if former, _ := d.keyOfRow(rows.Removed); former != c.Key {
			c.Former = former
		}
	}
	c.Time, err = d.timeIn(rows.Added)
	return c, err
}

func (d *decoding) deletion(c upsert.Change, in plan.Reading, removed []row.Value) (_ upsert.Change, err error) {
	// What is left of the row may not tell its time.
	c.Time, _ = d.timeIn(removed)
	if c.Time != eventtime.None {
		c.Untimed = false
	} else if d.time != nil && in.Topic != "" {
		c.Time = eventtime.FromTime(in.Timestamp)
	}
	c.Key, err = d.keyOfRow(removed)
	return c, err
}
