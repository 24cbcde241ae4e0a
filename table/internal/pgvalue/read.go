package pgvalue

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// A Reader reads a value that is not NULL. The value may share the text's memory.
type Reader func(text string) (row.Value, error)

// ReaderOf returns what reads a column's values as the declared type, or as [TypeOf] says if that is Any.
// A column that is declared as text keeps PostgreSQL's spelling.
func ReaderOf(column pg.Column, declared types.Type) (Reader, error) {
	if err := Check(column, declared); err != nil {
		return nil, err
	}
	read := readerOf(column.Type, declared)
	return func(text string) (row.Value, error) {
		v, err := read(text)
		if err != nil {
			return v, fmt.Errorf("column %q: %w", column.Name, err)
		}
		return v, nil
	}, nil
}

func readerOf(t pg.Type, declared types.Type) Reader {
	if declared.Kind == types.String {
		return readText
	}
	read := ownReader(t, declared)
	isOwnType := t.Element == nil && declared.Equal(TypeOf(t)) && t.OID != pg.Numeric
	if declared.Kind == types.Any || isOwnType {
		return read
	}
	return func(text string) (row.Value, error) {
		v, err := read(text)
		if err != nil {
			return v, err
		}
		return cast.To(v, declared)
	}
}

func ownReader(t pg.Type, declared types.Type) Reader {
	switch kindOf(t) {
	case types.Array:
		for declared.Kind == types.Array {
			declared = declared.Element()
		}
		return arrayReader(readerOf(*t.Element, declared))
	case types.Any:
		return row.ParseJSON
	case types.Boolean:
		return func(text string) (row.Value, error) { return row.OfBool(text == "t"), nil }
	case types.SmallInt, types.Int, types.BigInt:
		return readInteger
	case types.Float, types.Double:
		return readFloat
	case types.Decimal:
		return readNumeric
	case types.Bytes:
		return readBytes
	case types.Date:
		return timeReader(time.DateOnly, row.OfDate)
	case types.Time:
		return timeReader(time.TimeOnly, row.OfTimeOfDay)
	case types.Timestamp:
		return timeReader(time.DateTime, row.OfTimestamp)
	case types.Instant:
		return timeReader(time.DateTime+"-07", row.OfInstant)
	}
	return readText
}

func readText(text string) (row.Value, error) { return row.OfString(text), nil }

func readInteger(text string) (row.Value, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	return row.OfInt(n), err
}

func readFloat(text string) (row.Value, error) {
	f, err := strconv.ParseFloat(text, 64)
	return row.OfDouble(f), err
}

// readNumeric gives a float only for NaN and the infinities.
func readNumeric(text string) (row.Value, error) {
	_, fraction, _ := strings.Cut(text, ".")
	v := cast.ParseNumber(text)
	if exact, ok := row.ToDecimal(v, len(fraction)); ok {
		return exact, nil
	}
	return v, nil
}

func readBytes(text string) (row.Value, error) {
	data, err := hex.DecodeString(strings.TrimPrefix(text, `\x`))
	return row.OfBytes(string(data)), err
}

func timeReader(layout string, valueOf func(time.Time) row.Value) Reader {
	return func(text string) (row.Value, error) {
		at, err := time.Parse(layout, text)
		if err != nil {
			return row.Value{}, fmt.Errorf("%q is outside Weir's times, which span the years 1 to 9999; "+
				"declare the column as STRING to read it", text)
		}
		return valueOf(at), nil
	}
}

// arrayReader reads text such as {{1,NULL},{"a b",c}}. It drops the bounds of an array that does not start at 1.
func arrayReader(element Reader) Reader {
	return func(text string) (row.Value, error) {
		v, _, err := cutArray(text[max(strings.IndexByte(text, '{'), 0):], element)
		return v, err
	}
}

func cutArray(text string, element Reader) (array row.Value, rest string, err error) {
	var elements []row.Value
	rest = strings.TrimPrefix(text, "{")
	for !strings.HasPrefix(rest, "}") {
		var v row.Value
		switch {
		case rest == "":
			return v, "", fmt.Errorf("%q is no array", row.Excerpt(text))
		case rest[0] == '{':
			v, rest, err = cutArray(rest, element)
		default:
			v, rest, err = cutElement(rest, element)
		}
		if err != nil {
			return v, "", err
		}
		elements, rest = append(elements, v), strings.TrimPrefix(rest, ",")
	}
	return row.OfList(elements), rest[1:], nil
}

func cutElement(text string, element Reader) (v row.Value, rest string, err error) {
	if text[0] != '"' {
		end := strings.IndexAny(text, ",}")
		if end < 0 {
			end = len(text)
		}
		if text[:end] != "NULL" {
			v, err = element(text[:end])
		}
		return v, text[end:], err
	}
	var unquoted strings.Builder
	i := 1
	for ; i < len(text)-1 && text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
		unquoted.WriteByte(text[i])
	}
	v, err = element(unquoted.String())
	return v, text[min(i+1, len(text)):], err
}
