package parquetfile

import (
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
	"github.com/x448/float16"
)

// A Column is a column of a file, or a part of one. To read it in the current row, call Rewind. Then take its value:
// with TakeNull, and if that is false with the method for its kind, or by taking each of a struct's parts.
type Column struct {
	Name string
	Kind Kind
	// Scale is a decimal's.
	Scale int
	// Parts has a struct's fields, a list's element, or a map's key and value.
	Parts []*Column

	leaves []*leaf
	// present is the least definition level of a value that is not null, and repeats the repetition level of
	// a list's or a map's later elements.
	present, repeats int
	unit             time.Duration
	unsigned         bool
}

// members leaves out groups without any column, of which nothing is stored.
func (r *Row) members(group *parquet.Column) (columns []*Column) {
	for _, stored := range group.Columns() {
		c := r.column(stored)
		if stored.Repeated() {
			c = collection(List, stored, c)
		}
		c.Name = stored.Name()
		if len(c.leaves) > 0 {
			columns = append(columns, c)
		}
	}
	return columns
}

// column describes one value of a stored field, even if that repeats. It follows the format's rules for old lists.
func (r *Row) column(stored *parquet.Column) *Column {
	if stored.Leaf() {
		return r.leafColumn(stored)
	}
	var annotation any
	if logical := stored.Type().LogicalType(); logical != nil {
		annotation = logical.Value
	}
	if children := stored.Columns(); len(children) == 1 && children[0].Repeated() {
		entry := children[0]
		switch annotation.(type) {
		case *format.ListType:
			isOldName := entry.Name() == "array" || entry.Name() == stored.Name()+"_tuple"
			if len(entry.Columns()) != 1 || isOldName || entry.Columns()[0].Repeated() {
				return collection(List, entry, r.column(entry))
			}
			return collection(List, entry, r.members(entry)...)
		case *format.MapType:
			if parts := r.members(entry); len(parts) == 2 {
				return collection(Map, entry, parts...)
			}
			return collection(List, entry, r.column(entry))
		}
	}
	return withParts(&Column{Kind: Struct, present: stored.MaxDefinitionLevel()}, r.members(stored))
}

func collection(kind Kind, entry *parquet.Column, parts ...*Column) *Column {
	return withParts(&Column{Kind: kind, present: entry.MaxDefinitionLevel() - 1, repeats: entry.MaxRepetitionLevel()}, parts)
}

func withParts(c *Column, parts []*Column) *Column {
	c.Parts = parts
	for _, part := range parts {
		c.leaves = append(c.leaves, part.leaves...)
	}
	return c
}

var physicalKinds = map[parquet.Kind]Kind{
	parquet.Boolean: Bool, parquet.Int32: Int32, parquet.Int64: Int64, parquet.Int96: Timestamp,
	parquet.Float: Float32, parquet.Double: Float64, parquet.ByteArray: Bytes, parquet.FixedLenByteArray: Bytes,
}

func (r *Row) leafColumn(stored *parquet.Column) *Column {
	l, t := &leaf{row: r, column: stored, repeated: stored.MaxRepetitionLevel() > 0}, stored.Type()
	r.leaves = append(r.leaves, l)
	c := &Column{Kind: physicalKinds[t.Kind()], leaves: []*leaf{l}, present: stored.MaxDefinitionLevel()}
	if converted := t.ConvertedType(); converted != nil && *converted == deprecated.Interval {
		c.Kind = Interval
	}
	if t.LogicalType() == nil {
		return c
	}
	switch logical := t.LogicalType().Value.(type) {
	case *format.NullType:
		c.Kind, c.present = Null, math.MaxInt
	case *format.StringType, *format.EnumType:
		c.Kind = Text
	case *format.JsonType:
		c.Kind = JSON
	case *format.UUIDType:
		c.Kind = UUID
	case *format.Float16Type:
		c.Kind = Float32
	case *format.DateType:
		c.Kind = Date
	case *format.DecimalType:
		const mostPlaces = 1000
		c.Kind, c.Scale = Decimal, int(logical.Scale)
		if c.Scale < 0 || c.Scale > mostPlaces {
			panic("column " + l.name() + " has an impossible scale")
		}
	case *format.IntType:
		c.unsigned = !logical.IsSigned
		if c.unsigned && c.Kind == Int64 {
			c.Kind = Uint64
		} else if c.unsigned {
			c.Kind = Int64
		}
	case *format.TimeType:
		c.Kind, c.unit = Time, durationOf(logical.Unit)
	case *format.TimestampType:
		c.Kind, c.unit = Timestamp, durationOf(logical.Unit)
		if logical.IsAdjustedToUTC {
			c.Kind = Instant
		}
	}
	return c
}

func durationOf(unit format.TimeUnit) time.Duration {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.Millisecond
	case *format.MicroSeconds:
		return time.Microsecond
	}
	return time.Nanosecond
}

// Rewind goes to the start of the column's value in the current row. The column must be in no list or map.
func (c *Column) Rewind() {
	for _, l := range c.leaves {
		l.rewind()
	}
}

// TakeNull takes the value if it is null.
func (c *Column) TakeNull() bool { return c.takeBelow(c.present) }

func (c *Column) takeBelow(definition int) bool {
	if l := c.leaves[0]; l.values[l.taken].DefinitionLevel() >= definition {
		return false
	}
	for _, l := range c.leaves {
		l.taken++
	}
	return true
}

// Elements yields once for each element of a list or entry of a map, whose parts must be taken each time.
func (c *Column) Elements(yield func() bool) {
	if c.takeBelow(c.present + 1) {
		return
	}
	l := c.leaves[0]
	for yield() && l.taken < len(l.values) && l.values[l.taken].RepetitionLevel() >= c.repeats {
		continue
	}
}

// Skip takes a value of any kind, null or not.
func (c *Column) Skip() {
	switch {
	case c.TakeNull():
	case c.Kind == Struct:
		c.skipParts()
	case c.Kind == List || c.Kind == Map:
		for range c.Elements {
			c.skipParts()
		}
	default:
		c.leaves[0].take()
	}
}

func (c *Column) skipParts() {
	for _, part := range c.Parts {
		part.Skip()
	}
}

// Bool takes a Bool.
func (c *Column) Bool() bool { return c.leaves[0].take().Boolean() }

// Int takes an Int32, an Int64, or the bits of a Uint64. Narrower integers are read as Int32.
func (c *Column) Int() int64 {
	switch v := c.leaves[0].take(); {
	case v.Kind() != parquet.Int32:
		return v.Int64()
	case c.unsigned:
		return int64(v.Uint32())
	default:
		return int64(v.Int32())
	}
}

// Float takes a Float32 or a Float64.
func (c *Column) Float() float64 {
	switch v := c.leaves[0].take(); v.Kind() {
	case parquet.Double:
		return v.Double()
	case parquet.Float:
		return float64(v.Float())
	default:
		return float64(float16.Frombits(binary.LittleEndian.Uint16(v.ByteArray())).Float32())
	}
}

// Bytes takes Text, JSON, Bytes or a UUID. They last until the next row, and text may be invalid.
func (c *Column) Bytes() []byte { return c.leaves[0].take().ByteArray() }

// Decimal takes a Decimal without its point. Only one that needs more than 64 bits is returned as large.
func (c *Column) Decimal() (small int64, large *big.Int) {
	if l := c.leaves[0]; l.values[l.taken].Kind() <= parquet.Int64 {
		return c.Int(), nil
	}
	data := c.Bytes()
	large = new(big.Int).SetBytes(data)
	if len(data) > 0 && data[0] >= 0x80 { // two's complement
		large.Sub(large, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	if large.IsInt64() {
		return large.Int64(), nil
	}
	return 0, large
}

// Moment takes a Date, Time, Timestamp or Instant, in UTC. A Time lies on the first day of 1970.
func (c *Column) Moment() time.Time {
	switch {
	case c.Kind == Date:
		return time.Unix(c.Int()*secondsPerDay, 0).UTC()
	case c.unit == time.Millisecond:
		return time.UnixMilli(c.Int()).UTC()
	case c.unit == time.Microsecond:
		return time.UnixMicro(c.Int()).UTC()
	case c.unit == time.Nanosecond:
		return time.Unix(0, c.Int()).UTC()
	}
	// Hive, Spark and Flink write an INT96: the nanoseconds of the day, and the Julian day.
	const julian1970 = 2_440_588
	v := c.leaves[0].take().Int96()
	return time.Unix((int64(int32(v[2]))-julian1970)*secondsPerDay, int64(v[1])<<32|int64(v[0])).UTC()
}

// Duration takes an Interval.
func (c *Column) Duration() (time.Duration, error) {
	const mostDays = 100_000
	data := c.Bytes()
	months, days := binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint32(data[4:])
	if months != 0 || days > mostDays {
		return 0, errors.New("an interval of months, or of over 100,000 days, is no duration")
	}
	return time.Duration(days)*24*time.Hour + time.Duration(binary.LittleEndian.Uint32(data[8:]))*time.Millisecond, nil
}
