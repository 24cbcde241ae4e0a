package pgvalue

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// A Writer appends the text of a value that is not null. Whether the column takes that text is for the server to say.
type Writer func(dst []byte, v row.Value) ([]byte, error)

// WriterOf returns what writes values of the declared type, which may be Any, to a column. Text that was
// declared as such is in PostgreSQL's own spelling, so a STRING may hold a column's JSON, or a UUID.
func WriterOf(column pg.Column, declared types.Type) (Writer, error) {
	if kindOf(column.Type) != types.String || column.Type.OID == pg.Interval { // Anything can be written as text.
		if err := Check(column, declared); err != nil {
			return nil, err
		}
	}
	return writerOf(column.Type, declared), nil
}

func writerOf(t pg.Type, declared types.Type) Writer {
	switch kind := kindOf(t); {
	case declared.Kind == types.String:
		return writeText
	case kind == types.Array:
		return arrayWriter(*t.Element, declared)
	case kind == types.Any:
		return func(dst []byte, v row.Value) ([]byte, error) { return v.AppendJSON(dst), nil }
	case kind.IsInteger():
		return writeInteger
	case kind == types.Bytes:
		return writeBytes
	case isMoment(kind):
		return momentWriter(kind)
	case t.OID == pg.Interval:
		return writeInterval
	}
	return writeText
}

func writeText(dst []byte, v row.Value) ([]byte, error) {
	switch {
	case v.Kind() == row.String:
		return append(dst, v.Bytes()...), nil
	case v.IsComputedFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		return strconv.AppendFloat(dst, v.Float(), 'g', -1, 64), nil
	case v.IsNumber():
		return v.AppendJSON(dst), nil
	}
	return append(dst, v.Text()...), nil
}

// writeInteger also takes a whole number that is spelled as 2.0 or 1e3.
func writeInteger(dst []byte, v row.Value) ([]byte, error) {
	switch {
	case v.Kind() == row.Int:
		return strconv.AppendInt(dst, v.Int(), 10), nil
	case v.IsNumber():
		return v.AppendCanonical(dst), nil
	}
	return writeText(dst, v)
}

// writeBytes takes text for Base64, which is how JSON holds bytes.
func writeBytes(dst []byte, v row.Value) ([]byte, error) {
	data, err := cast.To(v, types.Of(types.Bytes))
	return hex.AppendEncode(append(dst, `\x`...), []byte(data.Bytes())), err
}

func writeInterval(dst []byte, v row.Value) ([]byte, error) {
	if v.Kind() != row.Duration {
		return writeText(dst, v)
	}
	return fmt.Appendf(dst, "%d microseconds", v.Duration().Microseconds()), nil
}

// momentWriter reads text and numbers as Weir does elsewhere, since the server would drop an offset for a column
// without a zone, and guess at the order of day and month. Such a column gets the time in UTC.
func momentWriter(kind types.Kind) Writer {
	wanted := types.Type{Kind: types.Instant, Precision: 9}
	if kind == types.Date {
		wanted = types.Of(types.Date)
	}
	return func(dst []byte, v row.Value) (_ []byte, err error) {
		isEndless := v.Kind() == row.String && (v.Bytes() == "infinity" || v.Bytes() == "-infinity")
		if isEndless {
			return writeText(dst, v)
		}
		if !v.IsMoment() || v.Kind() == row.Time {
			v, err = cast.To(v, wanted)
			if err != nil {
				return nil, fmt.Errorf("%s is no date or time such as 2026-03-01 or 2026-03-01T12:00:00Z", v.Describe())
			}
		}
		if kind == types.Date {
			return v.Time().AppendFormat(dst, time.DateOnly), nil
		}
		return v.Time().AppendFormat(dst, time.RFC3339Nano), nil
	}
}

func arrayWriter(element pg.Type, declared types.Type) Writer {
	for declared.Kind == types.Array {
		declared = declared.Element()
	}
	writeElement, holdsJSON := writerOf(element, declared), kindOf(element) == types.Any
	var write Writer
	write = func(dst []byte, array row.Value) (_ []byte, err error) {
		if array.Kind() != row.Array {
			return nil, fmt.Errorf("%s is no array", array.Describe())
		}
		dst = append(dst, '{')
		text := []byte{}
		for v := range array.Elements() {
			switch {
			case v.IsNull():
				dst = pg.AppendElement(dst, nil)
			case v.Kind() == row.Array && !holdsJSON:
				if dst[len(dst)-1] != '{' {
					dst = append(dst, ',')
				}
				dst, err = write(dst, v)
			default:
				text, err = writeElement(text[:0], v)
				dst = pg.AppendElement(dst, text)
			}
			if err != nil {
				return nil, err
			}
		}
		return append(dst, '}'), nil
	}
	return write
}
