package formats

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/weirstream/weir/internal/wholefile"
	"github.com/weirstream/weir/table/row"
)

// InField says in which field an error is.
func InField(name string, err error) error { return fmt.Errorf("field %q: %w", name, err) }

// IsInYears reports whether t lies in the years 1 to 9999, which values can hold.
func IsInYears(t time.Time) bool {
	const first, last = -62135596800, 253402300799
	return t.Unix() >= first && t.Unix() <= last
}

// maxDigits is PostgreSQL's limit for a declared NUMERIC.
const maxDigits = 1000

// DecimalOfBytes reads an integer in two's complement, with its highest byte first, as a decimal.
func DecimalOfBytes(unscaled []byte, scale int64) (row.Value, error) {
	if len(unscaled) > maxDigits/2 || scale > maxDigits || scale < -maxDigits {
		return row.Value{}, fmt.Errorf("the decimal has more than %d digits", maxDigits)
	}
	isNegative := len(unscaled) > 0 && unscaled[0] >= 0x80
	if len(unscaled) <= 8 && scale >= 0 {
		var n int64
		if isNegative {
			n = -1
		}
		for _, b := range unscaled {
			n = n<<8 | int64(b)
		}
		return row.OfDecimal(n, int(scale)), nil
	}
	n := new(big.Int).SetBytes(unscaled)
	if isNegative {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
	}
	if scale < 0 {
		n.Mul(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(-scale), nil))
	}
	return row.OfBigDecimal(n, int(max(scale, 0))), nil
}

// BytesOfDecimal reverses [DecimalOfBytes]. It gives the fewest bytes that hold the integer, but at least size.
func BytesOfDecimal(v row.Value, size int) []byte {
	n := v.Unscaled()
	isNegative := n.Sign() < 0
	if isNegative {
		n.Not(n)
	}
	data := n.FillBytes(make([]byte, max(size, n.BitLen()/8+1)))
	for i := 0; isNegative && i < len(data); i++ {
		data[i] = ^data[i]
	}
	return data
}

// DecimalParts returns a number as the record of a value and a scale that Debezium and Confluent write.
func DecimalParts(v row.Value) (_ row.Value, isFinite bool) {
	scale := v.Scale()
	if v.Kind() == row.Float {
		_, fraction, _ := strings.Cut(strconv.FormatFloat(v.Float(), 'f', -1, 64), ".")
		scale = len(fraction)
	}
	v, isFinite = row.ToDecimal(v, scale)
	if !isFinite {
		return v, false
	}
	parts := []row.Value{row.OfInt(int64(scale)), row.OfBytes(string(BytesOfDecimal(v, 0)))}
	return new(row.Builder).Of([]string{"scale", "value"}, parts), true
}

// HasNullKey reports whether v is a map with a key that is null, which no binary format can hold.
func HasNullKey(v row.Value) bool {
	for key := range v.Entries() {
		if key.IsNull() {
			return true
		}
	}
	return false
}

// FolderValue reads a number only from text that a declared STRING would get back whole.
func FolderValue(folder wholefile.Folder) row.Value {
	if folder.Null {
		return row.Value{}
	}
	if n, err := strconv.ParseInt(folder.Value, 10, 64); err == nil && strconv.FormatInt(n, 10) == folder.Value {
		return row.OfInt(n)
	}
	return row.OfString(folder.Value)
}
