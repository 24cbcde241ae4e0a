package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// A picker reads one value, and sets those of the selected paths that go through it, which must be null. It skips the rest.
type picker func(c *cursor, values []row.Value)

func newPicker(r *reading, t *formats.Tree) picker {
	at, isLeaf := t.Leaf()
	switch kind := r.written.kind; {
	case r.misfit != nil:
	case kind == nullKind:
		return func(*cursor, []row.Value) {}
	case isLeaf && (kind == intKind || kind == longKind):
		return func(c *cursor, values []row.Value) { values[at] = c.integer(r) }
	case isLeaf && kind == stringKind:
		return func(c *cursor, values []row.Value) { values[at] = c.content(r, c.take(c.long())) }
	case kind == recordKind && !t.IsWanted():
		return recordPicker(r, t)
	case kind == unionKind:
		branches := make([]picker, len(r.branches))
		for i, branch := range r.branches {
			branches[i] = newPicker(branch, t)
		}
		return func(c *cursor, values []row.Value) {
			if chosen, ok := c.choice(len(branches)); ok {
				branches[chosen](c, values)
			}
		}
	}
	return func(c *cursor, values []row.Value) { t.Fill(values, c.read(r)) }
}

func recordPicker(r *reading, t *formats.Tree) picker {
	fields := make([]picker, len(r.fields))
	for i, f := range r.fields {
		if f.reading != nil && t.Fields[r.names[f.at]] != nil {
			fields[i] = newPicker(f.reading, t.Fields[r.names[f.at]])
		}
	}
	var defaulted []int
	for at, name := range r.names {
		if t.Fields[name] != nil && !r.defaults[at].IsNull() {
			defaulted = append(defaulted, at)
		}
	}
	return func(c *cursor, values []row.Value) {
		for i, pick := range fields {
			if pick == nil {
				c.skip(r.written.fields[i].node)
			} else {
				pick(c, values)
			}
			if c.err != nil {
				c.err = formats.InField(r.written.fields[i].name, c.err)
				return
			}
		}
		for _, at := range defaulted {
			t.Fields[r.names[at]].Fill(values, r.defaults[at])
		}
	}
}

func (c *cursor) read(r *reading) row.Value {
	if r.misfit != nil {
		return c.fail(r.misfit)
	}
	switch r.written.kind {
	case booleanKind:
		if b := c.take(1); b != nil && b[0] <= 1 {
			return row.OfBool(b[0] == 1)
		}
		return c.fail(errors.New("a boolean is neither 0 nor 1, so the data was written with another schema"))
	case intKind, longKind:
		return c.integer(r)
	case floatKind:
		if b := c.take(4); b != nil {
			return cast.OfFloat32(math.Float32frombits(binary.LittleEndian.Uint32(b)))
		}
	case doubleKind:
		if b := c.take(8); b != nil {
			return row.OfDouble(math.Float64frombits(binary.LittleEndian.Uint64(b)))
		}
	case bytesKind, stringKind:
		return c.content(r, c.take(c.long()))
	case fixedKind:
		return c.content(r, c.take(int64(r.written.size)))
	case enumKind:
		return c.symbol(r)
	case unionKind:
		if at, ok := c.choice(len(r.branches)); ok {
			return c.read(r.branches[at])
		}
	case arrayKind, mapKind, recordKind:
		return c.nested(r)
	}
	return row.Value{}
}

func (c *cursor) integer(r *reading) row.Value {
	n := c.long()
	switch {
	case r.unit != 0:
		return c.moment(n, r.meaning)
	case r.gives == floatKind || r.gives == doubleKind:
		return row.OfDouble(float64(n))
	}
	return row.OfInt(n)
}

func (c *cursor) moment(count int64, m meaning) row.Value {
	seconds, nanos := int64(int32(count))*int64(day/time.Second), int64(0)
	if m.unit != day {
		perSecond := int64(time.Second / m.unit)
		seconds, nanos = count/perSecond, count%perSecond*int64(m.unit)
	}
	t := time.Unix(seconds, nanos).UTC()
	switch {
	case m.means == types.Time && (count < 0 || count >= int64(day/m.unit)):
		return c.fail(fmt.Errorf("%d is no time of day; declare the field BIGINT to read the number", count))
	case !formats.IsInYears(t):
		return c.fail(fmt.Errorf("%d is outside the years 1 to 9999; declare the field BIGINT to read the number", count))
	case m.means == types.Instant:
		return row.OfInstant(t)
	case m.means == types.Timestamp:
		return row.OfTimestamp(t)
	case m.means == types.Date:
		return row.OfDate(t)
	}
	return row.OfTimeOfDay(t)
}

func (c *cursor) content(r *reading, data []byte) row.Value {
	switch {
	case c.err != nil:
		return row.Value{}
	case r.means == types.Decimal:
		return c.decimal(data, int64(r.scale))
	case r.means == types.String:
		return row.OfString(uuid.UUID(data).String())
	case r.gives != stringKind:
		return row.OfBytes(c.keep(data))
	}
	return c.text(data)
}

func (c *cursor) text(data []byte) row.Value {
	if !utf8.Valid(data) {
		return c.fail(errors.New("the text is not UTF-8; declare the field BYTES to read it as it is"))
	}
	return row.OfString(c.keep(data))
}

func (c *cursor) decimal(unscaled []byte, scale int64) row.Value {
	v, err := formats.DecimalOfBytes(unscaled, scale)
	if err != nil {
		return c.fail(err)
	}
	return v
}

func (c *cursor) symbol(r *reading) row.Value {
	at, ok := c.choice(len(r.symbols))
	switch {
	case !ok:
		return row.Value{}
	case r.symbols[at] == "":
		return c.fail(fmt.Errorf("the job's schema has neither the symbol %s nor a default", r.written.symbols[at]))
	}
	return row.OfString(r.symbols[at])
}

func (c *cursor) nested(r *reading) (v row.Value) {
	start := len(c.parts)
	switch {
	case !c.enter():
	case r.written.kind == recordKind:
		v = c.record(r, start)
	case r.written.kind == arrayKind:
		c.elements(r)
		v = row.OfList(c.parts[start:])
	default:
		c.elements(r)
		v = row.OfMap(withoutRepeats(c.parts[start:]))
	}
	c.leave()
	clear(c.parts[start:])
	c.parts = c.parts[:start]
	if start == 0 && cap(c.parts) > shareBelow {
		c.parts = nil
	}
	return v
}

func (c *cursor) record(r *reading, start int) row.Value {
	c.parts = append(c.parts, r.defaults...)
	for i, f := range r.fields {
		if f.reading == nil {
			c.skip(r.written.fields[i].node)
		} else {
			v := c.read(f.reading) // which may move the parts
			c.parts[start+f.at] = v
		}
		if c.err != nil {
			c.err = formats.InField(r.written.fields[i].name, c.err)
			return row.Value{}
		}
	}
	record := c.builder.Of(r.names, c.parts[start:])
	if r.means == types.Decimal {
		return c.decimal([]byte(record.Member("value").Bytes()), record.Member("scale").Int())
	}
	return record
}

func (c *cursor) elements(r *reading) {
	for count := c.block(); count > 0; count = c.block() {
		for ; count > 0 && c.err == nil; count-- {
			if r.written.kind == mapKind {
				c.parts = append(c.parts, c.text(c.take(c.long())))
			}
			v := c.read(r.element) // which may move the parts
			c.parts = append(c.parts, v)
		}
	}
}

// withoutRepeats keeps the last value of each key.
func withoutRepeats(pairs []row.Value) []row.Value {
	kept, valueAt := pairs[:0], map[string]int{}
	for i := 0; i < len(pairs); i += 2 {
		if at, seen := valueAt[pairs[i].Bytes()]; seen {
			kept[at] = pairs[i+1]
		} else {
			valueAt[pairs[i].Bytes()] = len(kept) + 1
			kept = append(kept, pairs[i], pairs[i+1])
		}
	}
	return kept
}
