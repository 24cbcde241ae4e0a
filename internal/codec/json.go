package codec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/fxamacker/cbor/v2"
)

// These tags mark bytes that hold a CBOR item, or JSON text.
const (
	tagEmbeddedCBOR = 24
	tagEmbeddedJSON = 262
)

// canonicalJSON gives equal JSON values one text: no spaces, members in name order, strings as
// encoding/json writes them without HTML escapes, whole numbers within int64 or uint64 as plain
// digits (so 1.0 is 1), and other numbers as encoding/json writes a float64, unless that would lose digits.
func canonicalJSON(v any) ([]byte, error) { return marshalJSON(mapLeaves(v, canonicalNumber)) }

func canonicalNumber(v any) any {
	number, ok := v.(json.Number)
	if !ok {
		return v
	}
	if n, err := number.Int64(); err == nil {
		return n
	}
	if n, err := strconv.ParseUint(number.String(), 10, 64); err == nil {
		return n
	}
	switch f, err := number.Float64(); {
	case err != nil || losesDigits(number, f):
		return number
	case f != math.Trunc(f) || f < math.MinInt64 || f >= 1<<64:
		return f
	case f < 0:
		return int64(f)
	default:
		return uint64(f)
	}
}

func losesDigits(number json.Number, f float64) bool {
	if f == 0 {
		return false
	}
	written, _ := new(big.Rat).SetString(number.String())
	shortest, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'g', -1, 64))
	return written.Cmp(shortest) != 0
}

func parseJSON(text []byte) (v any, err error) {
	if !json.Valid(text) {
		return nil, errors.New("it is not JSON")
	}
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	err = d.Decode(&v)
	return v, err
}

func marshalJSON(v any) ([]byte, error) {
	w := newJSONWriter()
	err := w.value(v, nil)
	return w.Bytes(), err
}

// mapLeaves applies f to each value in a tree of slices and maps, and makes the maps' keys strings.
func mapLeaves(v any, f func(any) any) any {
	switch v := v.(type) {
	case []any:
		for i := range v {
			v[i] = mapLeaves(v[i], f)
		}
		return v
	case map[string]any:
		for name := range v {
			v[name] = mapLeaves(v[name], f)
		}
		return v
	case map[any]any:
		named := make(map[string]any, len(v))
		for key, value := range v {
			named[fmt.Sprint(key)] = value
		}
		return mapLeaves(named, f)
	}
	return f(v)
}

// jsonLeaf replaces what encoding/json would refuse or lose.
func jsonLeaf(v any) any {
	switch v := v.(type) {
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return strconv.FormatFloat(v, 'g', -1, 64)
		}
	case time.Time:
		return v.Format(time.RFC3339Nano)
	case big.Int:
		return &v
	case cbor.Tag:
		return mapLeaves(untagged(v), jsonLeaf)
	}
	return v
}

func untagged(tag cbor.Tag) any {
	data, isBytes := tag.Content.([]byte)
	if isBytes && tag.Number == tagEmbeddedJSON && json.Valid(data) {
		return json.RawMessage(data)
	}
	if isBytes && tag.Number == tagEmbeddedCBOR {
		var item any
		if err := library.Unmarshal(data, &item); err == nil {
			return item
		}
	}
	return tag.Content
}

func jsonInteger(n uint64, negative bool) any {
	if negative {
		return joinSign(n, true)
	}
	return n
}

// jsonFloat keeps a float32 from showing digits that it never had.
func jsonFloat(k kind, f float64) any {
	if k == kindFloat32 && math.Abs(f) <= math.MaxFloat32 {
		return float32(f)
	}
	return jsonLeaf(f)
}

// jsonBytes shows the content of a string or of bytes.
func jsonBytes(s *shape, b []byte) any {
	switch {
	case s.JSON && json.Valid(b):
		return json.RawMessage(b)
	case s.JSON || s.Kind == kindString:
		return string(b)
	}
	return b
}

// A jsonWriter builds JSON text piece by piece, so that fields keep their order.
type jsonWriter struct {
	bytes.Buffer
	encoder *json.Encoder
}

func newJSONWriter() *jsonWriter {
	w := new(jsonWriter)
	w.encoder = json.NewEncoder(&w.Buffer)
	w.encoder.SetEscapeHTML(false)
	return w
}

// value writes v, unless reading it failed.
func (w *jsonWriter) value(v any, err error) error {
	if err != nil {
		return err
	}
	if err := w.encoder.Encode(v); err != nil {
		return err
	}
	w.Truncate(w.Len() - 1) // the encoder's newline
	return nil
}

// list writes n elements.
func (w *jsonWriter) list(n int, element func() error) error {
	w.WriteByte('[')
	for i := range n {
		if i > 0 {
			w.WriteByte(',')
		}
		if err := element(); err != nil {
			return err
		}
	}
	w.WriteByte(']')
	return nil
}

// object writes one member for each field.
func (w *jsonWriter) object(fields []shapeField, member func(shapeField) error) error {
	w.WriteByte('{')
	for i, f := range fields {
		if i > 0 {
			w.WriteByte(',')
		}
		if err := w.value(f.Name, nil); err != nil {
			return err
		}
		w.WriteByte(':')
		if err := member(f); err != nil {
			return inField(f.Name, err)
		}
	}
	w.WriteByte('}')
	return nil
}
