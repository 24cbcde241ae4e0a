package parquet

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/weirstream/weir/internal/parquetfile"
	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// taker returns what takes a column's next value. The declared type only says how to read bytes and names;
// casting to it is left to the caller.
func taker(c *parquetfile.Column, declared types.Type) getter {
	take := presentTaker(c, declared)
	return func() (row.Value, error) {
		if c.TakeNull() {
			return row.Value{}, nil
		}
		return take()
	}
}

func presentTaker(c *parquetfile.Column, declared types.Type) getter {
	switch c.Kind {
	case parquetfile.Bool:
		return func() (row.Value, error) { return row.OfBool(c.Bool()), nil }
	case parquetfile.Int32, parquetfile.Int64:
		return func() (row.Value, error) { return row.OfInt(c.Int()), nil }
	case parquetfile.Uint64:
		return func() (row.Value, error) { return ofUnsigned(uint64(c.Int())), nil }
	case parquetfile.Float32:
		if declared.Kind != types.Double {
			return func() (row.Value, error) { return cast.OfFloat32(float32(c.Float())), nil }
		}
		fallthrough
	case parquetfile.Float64:
		return func() (row.Value, error) { return row.OfDouble(c.Float()), nil }
	case parquetfile.Decimal:
		return func() (row.Value, error) {
			small, large := c.Decimal()
			if large != nil {
				return row.OfBigDecimal(large, c.Scale), nil
			}
			return row.OfDecimal(small, c.Scale), nil
		}
	case parquetfile.Interval:
		return func() (row.Value, error) {
			d, err := c.Duration()
			return row.OfDuration(d), err
		}
	case parquetfile.Date, parquetfile.Time, parquetfile.Timestamp, parquetfile.Instant:
		return momentTaker(c)
	case parquetfile.List, parquetfile.Map:
		return elementsTaker(c, declared)
	case parquetfile.Struct:
		return structTaker(c, declared)
	}
	return bytesTaker(c, declared)
}

func ofUnsigned(n uint64) row.Value {
	if int64(n) >= 0 {
		return row.OfInt(int64(n))
	}
	v, _ := row.ParseNumber(strconv.FormatUint(n, 10))
	return v
}

var errNotUTF8 = errors.New("the text is not UTF-8; declare the column as BYTES")

func bytesTaker(c *parquetfile.Column, declared types.Type) getter {
	isText := declared.Kind == types.String
	switch {
	case declared.Kind == types.Bytes, c.Kind == parquetfile.Bytes && !isText: // old writers do not mark their text
		return func() (row.Value, error) { return row.OfBytes(string(c.Bytes())), nil }
	case c.Kind == parquetfile.UUID:
		return func() (row.Value, error) { return row.OfString(uuid.UUID(c.Bytes()).String()), nil }
	}
	parses := c.Kind == parquetfile.JSON && !isText
	return func() (row.Value, error) {
		switch text := c.Bytes(); {
		case !utf8.Valid(text):
			return row.Value{}, errNotUTF8
		case parses:
			return row.ParseJSON(string(text))
		default:
			return row.OfString(string(text)), nil
		}
	}
}

var moments = map[parquetfile.Kind]func(time.Time) row.Value{
	parquetfile.Date: row.OfDate, parquetfile.Time: row.OfTimeOfDay,
	parquetfile.Timestamp: row.OfTimestamp, parquetfile.Instant: row.OfInstant,
}

var firstMoment, pastMoments = time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)

func momentTaker(c *parquetfile.Column) getter {
	of := moments[c.Kind]
	return func() (row.Value, error) {
		t := c.Moment()
		if t.Before(firstMoment) || !t.Before(pastMoments) {
			return row.Value{}, fmt.Errorf("the %v is in the year %d, outside 1 to 9999", c.Kind, t.Year())
		}
		return of(t), nil
	}
}

func elementsTaker(c *parquetfile.Column, declared types.Type) getter {
	var takers []getter
	if c.Kind == parquetfile.Map {
		var key types.Type
		if declared.Kind == types.Map {
			key = declared.Key()
		}
		takers = append(takers, taker(c.Parts[0], key))
	}
	takers = append(takers, taker(c.Parts[len(c.Parts)-1], declared.Element()))
	var parts []row.Value
	return func() (row.Value, error) {
		parts = parts[:0]
		for range c.Elements {
			for _, take := range takers {
				v, err := take()
				if err != nil {
					return v, err
				}
				parts = append(parts, v)
			}
		}
		if c.Kind == parquetfile.Map {
			return row.OfMap(withoutRepeats(parts)), nil
		}
		return row.OfList(parts), nil
	}
}

// withoutRepeats keeps each key's last value, as the format says to.
func withoutRepeats(pairs []row.Value) []row.Value {
	kept, at := pairs[:0], make(map[row.Value]int, len(pairs)/2)
	for pair := range slices.Chunk(pairs, 2) {
		if i, repeats := at[pair[0]]; repeats {
			kept[i+1] = pair[1]
		} else {
			at[pair[0]] = len(kept)
			kept = append(kept, pair...)
		}
	}
	return kept
}

func structTaker(c *parquetfile.Column, declared types.Type) getter {
	stored := namesOf(c.Parts)
	names := slices.Clone(stored)
	for _, f := range declared.Fields {
		if at := find(stored, f.Name, declared.Fields); at >= 0 {
			names[at] = f.Name
		}
	}
	takers := make([]getter, len(names))
	for i, part := range c.Parts {
		takers[i] = taker(part, declared.Member(names[i]))
	}
	var b row.Builder
	return func() (row.Value, error) {
		b.Reset()
		for i, take := range takers {
			v, err := take()
			if err != nil {
				return v, fmt.Errorf("field %q: %w", names[i], err)
			}
			if slices.Index(names, names[i]) == i {
				b.Add(names[i], v)
			}
		}
		return b.Record(), nil
	}
}
