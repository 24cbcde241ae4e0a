package parquetfile

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"iter"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
)

// A staged value is its kind's number and then, as docs/formats.md says, varints, bytes with their length,
// or the values within. A record is a struct.

// AppendNull stages null.
func AppendNull(dst []byte) []byte { return append(dst, byte(Null)) }

// AppendBool stages b.
func AppendBool(dst []byte, b bool) []byte {
	if b {
		return appendNumber(dst, Bool, 1)
	}
	return appendNumber(dst, Bool, 0)
}

// AppendInt stages an integer of any width, or the bits of a Uint64.
func AppendInt(dst []byte, n int64) []byte { return appendNumber(dst, Int64, n) }

// AppendFloat stages a float of either width.
func AppendFloat(dst []byte, f float64) []byte {
	return binary.LittleEndian.AppendUint64(append(dst, byte(Float64)), math.Float64bits(f))
}

// AppendDecimal stages unscaled ÷ 10^scale. The field's scale may be larger, but not smaller.
func AppendDecimal(dst []byte, unscaled *big.Int, scale int) []byte {
	dst = appendNumber(dst, Decimal, int64(scale))
	if unscaled.IsInt64() {
		return append(binary.AppendVarint(dst, unscaled.Int64()), 0)
	}
	return appendSized(append(dst, 0), unscaled.String())
}

// AppendText stages text, which must be UTF-8.
func AppendText(dst []byte, text string) []byte { return appendSized(append(dst, byte(Text)), text) }

// AppendBytes stages bytes, or the 16 of a UUID.
func AppendBytes[S string | []byte](dst []byte, data S) []byte {
	return appendSized(append(dst, byte(Bytes)), data)
}

// AppendMoment stages a Date, Time, Timestamp or Instant. All but the last are what t shows in UTC,
// and a Time lies on the first day of 1970. Digits past the field's unit are dropped.
func AppendMoment(dst []byte, kind Kind, t time.Time) []byte {
	return binary.AppendVarint(appendNumber(dst, kind, t.Unix()), int64(t.Nanosecond()))
}

// Begin starts a List, a Map or a Struct, and returns what [End] needs. A map's keys and values alternate.
// A struct has a value for each of its fields, and if it is open, then a text and a value for each further member.
func Begin(dst []byte, kind Kind) (_ []byte, start int) {
	dst = append(dst, byte(kind), 0, 0, 0, 0)
	return dst, len(dst)
}

// End ends what [Begin] started.
func End(dst []byte, start int) []byte {
	binary.LittleEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}

// headSize is what Begin appends.
const headSize = 5

func appendNumber(dst []byte, kind Kind, n int64) []byte {
	return binary.AppendVarint(append(dst, byte(kind)), n)
}

func appendSized[S string | []byte](dst []byte, data S) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(data))), data...)
}

var errStaged = errors.New("the staged records are damaged")

// An item is a staged value. The zero item stands for one that is missing.
type item struct {
	kind Kind
	// n is a number, a float's bits or a moment's seconds, and extra a decimal's scale or a moment's nanoseconds.
	n, extra int64
	// data is text, bytes, the digits of a long decimal, or the items within.
	data []byte
}

func (v item) isNull() bool { return v.kind <= Null }

// items is what is left of some staged values. Its methods panic if they are damaged.
type items []byte

func (s *items) varint() int64 {
	n, size := binary.Varint(*s)
	if size <= 0 {
		panic(errStaged)
	}
	*s = (*s)[size:]
	return n
}

func (s *items) take(n uint64) []byte {
	if n > uint64(len(*s)) {
		panic(errStaged)
	}
	data := (*s)[:n]
	*s = (*s)[n:]
	return data
}

func (s *items) sized() []byte {
	n, size := binary.Uvarint(*s)
	*s = (*s)[size:]
	return s.take(n)
}

func (s *items) next() (v item) {
	v.kind = Kind(s.take(1)[0])
	switch v.kind {
	case Null:
	case Bool, Int64:
		v.n = s.varint()
	case Float64:
		v.n = int64(binary.LittleEndian.Uint64(s.take(8)))
	case Decimal:
		v.extra = s.varint()
		v.n = s.varint()
		v.data = s.sized()
	case Text, Bytes:
		v.data = s.sized()
	case Date, Time, Timestamp, Instant:
		v.n = s.varint()
		v.extra = s.varint()
	case List, Map, Struct:
		v.data = s.take(uint64(binary.LittleEndian.Uint32(s.take(4))))
	default:
		panic(errStaged)
	}
	return v
}

// pairs yields a map's entries, or a struct's members with their names.
func (s items) pairs() iter.Seq2[item, item] {
	return func(yield func(item, item) bool) {
		for len(s) > 0 {
			key := s.next()
			if !yield(key, s.next()) {
				return
			}
		}
	}
}

// unscaled returns an integer, or a decimal without its point.
func (v item) unscaled() *big.Int {
	if len(v.data) == 0 {
		return big.NewInt(v.n)
	}
	n, _ := new(big.Int).SetString(string(v.data), 10)
	return n
}

var momentLayouts = map[Kind]string{
	Date: time.DateOnly, Time: "15:04:05.999999999", Timestamp: "2006-01-02T15:04:05.999999999", Instant: time.RFC3339Nano,
}

// appendJSON spells a value whose structs have no declared fields.
func (v item) appendJSON(dst []byte) []byte {
	switch v.kind {
	case Null:
		return append(dst, "null"...)
	case Bool:
		return strconv.AppendBool(dst, v.n != 0)
	case Int64, Decimal:
		return append(dst, SpellDecimal(v.unscaled(), int(v.extra))...)
	case Float64:
		f := math.Float64frombits(uint64(v.n))
		if number, err := json.Marshal(f); err == nil {
			return append(dst, number...)
		}
		return appendQuoted(dst, strings.NewReplacer("+", "", "Inf", "Infinity").Replace(strconv.FormatFloat(f, 'g', -1, 64)))
	case Text:
		return appendQuoted(dst, string(v.data))
	case Bytes:
		return appendQuoted(dst, base64.StdEncoding.EncodeToString(v.data))
	case List:
		dst = append(dst, '[')
		for rest := items(v.data); len(rest) > 0; {
			dst = append(rest.next().appendJSON(dst), ',')
		}
		return closeWith(dst, ']')
	case Map, Struct:
		dst = append(dst, '{')
		for key, value := range items(v.data).pairs() {
			dst = appendMember(dst, key, value)
		}
		return closeWith(dst, '}')
	}
	return appendQuoted(dst, time.Unix(v.n, v.extra).UTC().Format(momentLayouts[v.kind]))
}

func appendMember(dst []byte, key, value item) []byte {
	if name := key.appendJSON(nil); name[0] == '"' {
		dst = append(dst, name...)
	} else {
		dst = appendQuoted(dst, string(name))
	}
	return append(value.appendJSON(append(dst, ':')), ',')
}

func appendQuoted(dst []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // text always encodes
	return append(dst, quoted...)
}

func closeWith(dst []byte, closer byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, closer)
}

// SpellDecimal writes unscaled ÷ 10^scale with all its places.
func SpellDecimal(unscaled *big.Int, scale int) string {
	return new(big.Rat).SetFrac(unscaled, powerOfTen(scale)).FloatString(scale)
}
