package iceberg

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/twmb/murmur3"
)

// The names of the transforms.
const (
	identity = "identity"
	void     = "void"
	bucket   = "bucket"
	truncate = "truncate"
	year     = "year"
	month    = "month"
	day      = "day"
	hour     = "hour"
)

// sourceKinds has the kinds that each transform takes.
var sourceKinds = map[string][]Kind{
	identity: {Boolean, Int, Long, Float, Double, Date, Time, Timestamp, TimestampTZ, String, UUID, Binary, Fixed, Decimal},
	bucket:   {Int, Long, Date, Time, Timestamp, TimestampTZ, String, UUID, Binary, Fixed, Decimal},
	truncate: {Int, Long, String, Binary, Decimal},
	year:     {Date, Timestamp, TimestampTZ},
	month:    {Date, Timestamp, TimestampTZ},
	day:      {Date, Timestamp, TimestampTZ},
	hour:     {Timestamp, TimestampTZ},
}

// A transform makes a partition's value of a column's.
type transform struct {
	name string
	// width is the number of buckets, or what is truncated to.
	width int
}

var transformWithWidth = regexp.MustCompile(`^(bucket|truncate)\[([1-9]\d{0,9})]$`)

// parseTransform reads a transform as a table's metadata has it.
func parseTransform(text string) (transform, bool) {
	if parts := transformWithWidth.FindStringSubmatch(text); parts != nil {
		width, err := strconv.ParseInt(parts[2], 10, 32)
		return transform{parts[1], int(width)}, err == nil
	}
	needsWidth := text == bucket || text == truncate
	isPlain := sourceKinds[text] != nil && !needsWidth
	return transform{name: text}, text == void || isPlain
}

func (t transform) stored() string {
	if t.width > 0 {
		return fmt.Sprintf("%s[%d]", t.name, t.width)
	}
	return t.name
}

func (t transform) takes(source Type) bool {
	return t.name == void || slices.Contains(sourceKinds[t.name], source.Kind)
}

func (t transform) result(source Type) Type {
	switch t.name {
	case identity, truncate, void:
		return source
	case day:
		return Type{Kind: Date}
	}
	return Type{Kind: Int}
}

func (t transform) apply(v Value, source Type) Value {
	switch {
	case !v.Present || t.name == void:
		return Value{}
	case t.name == identity:
		return v
	case t.name == bucket:
		return OfInt(int64(hash(v, source)&math.MaxInt32) % int64(t.width))
	case t.name == truncate:
		return truncated(v, source, t.width)
	case t.name == hour:
		return OfInt(floorDiv(v.N, microsPerHour))
	}
	days := v.N
	if source.Kind != Date {
		days = floorDiv(v.N, microsPerDay)
	}
	if t.name == day {
		return OfInt(days)
	}
	y, m, _ := dateOf(days).Date()
	if t.name == year {
		return OfInt(int64(y - 1970))
	}
	return OfInt(int64(y-1970)*12 + int64(m-1))
}

func dateOf(days int64) time.Time { return time.Unix(days*24*60*60, 0).UTC() }

func hash(v Value, t Type) uint32 {
	if t.holdsBytes() {
		return murmur3.StringSum32(v.Bytes)
	}
	return murmur3.Sum32(binary.LittleEndian.AppendUint64(nil, uint64(v.N)))
}

func truncated(v Value, t Type, width int) Value {
	switch t.Kind {
	case String:
		return OfBytes(firstRunes(v.Bytes, width))
	case Binary:
		return OfBytes(v.Bytes[:min(width, len(v.Bytes))])
	case Decimal:
		n := v.unscaled()
		return OfUnscaled(n.Sub(n, new(big.Int).Mod(n, big.NewInt(int64(width)))))
	case Int:
		return OfInt(int64(int32(v.N - floorMod(v.N, int64(width))))) // It wraps around, as in the readers.
	}
	return OfInt(v.N - floorMod(v.N, int64(width)))
}

func firstRunes(text string, count int) string {
	for at := range text {
		if count == 0 {
			return text[:at]
		}
		count--
	}
	return text
}

// text shows a transform's result in the name of a folder. Only people read that.
func (t transform) text(v Value, result Type) string {
	switch {
	case !v.Present:
		return "null"
	case t.name == year:
		return strconv.FormatInt(1970+v.N, 10)
	case t.name == month:
		return dateOf(0).AddDate(0, int(v.N), 0).Format("2006-01")
	case t.name == hour:
		return time.UnixMicro(v.N * microsPerHour).UTC().Format("2006-01-02-15")
	}
	switch result.Kind {
	case Boolean:
		return strconv.FormatBool(v.N != 0)
	case Float, Double:
		return fmt.Sprint(v.float())
	case Date:
		return dateOf(v.N).Format(time.DateOnly)
	case Timestamp, TimestampTZ:
		return time.UnixMicro(v.N).UTC().Format("2006-01-02T15:04:05.999999")
	case String:
		return v.Bytes
	case UUID:
		return uuid.UUID([]byte(v.Bytes)).String()
	case Binary, Fixed:
		return hex.EncodeToString([]byte(v.Bytes))
	case Decimal:
		return new(big.Rat).SetFrac(v.unscaled(), powerOfTen(result.Scale)).FloatString(result.Scale)
	}
	return strconv.FormatInt(v.N, 10)
}

func powerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }
