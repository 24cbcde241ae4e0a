package codec

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"time"
)

// maxKeyParts bounds the work that a damaged schema can ask for.
const maxKeyParts = 1 << 20

// KeyJSON shows the key at the start of data as JSON, and returns the length of its bytes.
func KeyJSON(info Info, data []byte) (json.RawMessage, int, error) {
	out := newJSONWriter()
	n, err := walkKey(info, data, out)
	if err != nil {
		return nil, 0, err
	}
	return out.Bytes(), n, nil
}

// KeyLen returns the length of the key at the start of data.
func KeyLen(info Info, data []byte) (int, error) { return walkKey(info, data, nil) }

func walkKey(info Info, data []byte, out *jsonWriter) (int, error) {
	if err := info.check(keyEncoding); err != nil {
		return 0, err
	}
	w := keyWalker{keyReader: keyReader{data}, schema: info.Schema, out: out}
	if err := w.walk(0, 0); err != nil {
		return 0, fmt.Errorf("cannot read a stored key of type %s: %w", info.Type, err)
	}
	return len(data) - len(w.rest), nil
}

// A keyWalker reads a key by its schema, and prints it unless out is nil.
type keyWalker struct {
	keyReader
	schema schema
	out    *jsonWriter
	parts  int
}

func (w *keyWalker) walk(index, depth int) (err error) {
	// A key's type is never recursive, so it cannot be deeper than its schema is long.
	if w.parts++; depth >= len(w.schema) || w.parts > maxKeyParts {
		return errDamagedKey
	}
	switch s := &w.schema[index]; {
	case s.Kind == kindArray && w.out != nil:
		return w.out.list(s.Len, func() error { return w.walk(s.Elem, depth+1) })
	case s.Kind == kindTuple && w.out != nil:
		return w.out.object(s.Fields, func(f shapeField) error { return w.walk(f.Type, depth+1) })
	case s.Kind == kindArray:
		for i := 0; i < s.Len && err == nil; i++ {
			err = w.walk(s.Elem, depth+1)
		}
		return err
	case s.Kind == kindTuple:
		for i := 0; i < len(s.Fields) && err == nil; i++ {
			err = w.walk(s.Fields[i].Type, depth+1)
		}
		return err
	default:
		return w.leaf(s)
	}
}

func (w *keyWalker) leaf(s *shape) error {
	// Values are boxed only for printing, which keeps KeyLen from allocating.
	show := func(value func() any, err error) error {
		if w.out == nil || err != nil {
			return err
		}
		return w.out.value(value(), nil)
	}
	switch k := s.Kind; {
	case k == kindBool:
		v, err := w.bool()
		return show(func() any { return v }, err)
	case k.integer():
		n, negative, err := w.integer()
		return show(func() any { return jsonInteger(n, negative) }, err)
	case k == kindFloat32 || k == kindFloat64:
		f, err := w.float()
		return show(func() any { return jsonFloat(k, f) }, err)
	case k == kindString || k == kindBytes:
		b, err := w.string()
		return show(func() any { return jsonBytes(s, b) }, err)
	case k == kindByteArray:
		b, err := w.take(s.Len)
		return show(func() any { return b }, err)
	case k == kindTime:
		t, err := w.time()
		return show(func() any { return jsonLeaf(t) }, err)
	}
	return errDamagedKey
}

// KeyFromJSON returns the bytes of the key that [KeyJSON] shows as text. As a command line
// calls for, a key that is a string, a time or bytes may also come without its quotes.
func KeyFromJSON(info Info, text string) ([]byte, error) {
	if err := info.check(keyEncoding); err != nil {
		return nil, err
	}
	v, err := parseJSON([]byte(text))
	root := info.Schema[0]
	if _, quoted := v.(string); err != nil || !quoted && !root.JSON && kindString <= root.Kind && root.Kind <= kindTime {
		v = text
	}
	key, err := info.Schema.appendKey(nil, 0, v)
	if err != nil {
		return nil, fmt.Errorf("%s is not a key of type %s: %w", text, info.Type, err)
	}
	return key, nil
}

func (all schema) appendKey(dst []byte, index int, v any) (_ []byte, err error) {
	switch s := &all[index]; s.Kind {
	case kindArray:
		elements, ok := v.([]any)
		if !ok || len(elements) != s.Len {
			return nil, fmt.Errorf("expected a JSON array of %d elements", s.Len)
		}
		for i := 0; i < s.Len && err == nil; i++ {
			dst, err = all.appendKey(dst, s.Elem, elements[i])
		}
		return dst, err
	case kindTuple:
		members, ok := v.(map[string]any)
		if !ok || len(members) != len(s.Fields) {
			return nil, fmt.Errorf("expected a JSON object with the fields (%s)", s.fieldNames())
		}
		for _, f := range s.Fields {
			member, ok := members[f.Name]
			if !ok {
				return nil, fmt.Errorf("field %s is missing", f.Name)
			}
			if dst, err = all.appendKey(dst, f.Type, member); err != nil {
				return nil, inField(f.Name, err)
			}
		}
		return dst, nil
	default:
		dst, ok := s.appendKeyLeaf(dst, v)
		if !ok {
			return nil, fmt.Errorf("expected %s", s.keyHint())
		}
		return dst, nil
	}
}

func (s *shape) appendKeyLeaf(dst []byte, v any) (_ []byte, ok bool) {
	text, isText := v.(string)
	switch k := s.Kind; {
	case s.JSON:
		canonical, err := marshalJSON(mapLeaves(v, canonicalNumber))
		return appendKeyString(dst, string(canonical)), err == nil
	case k == kindBool && v == true:
		return append(dst, 1), true
	case k == kindBool:
		return append(dst, 0), v == false
	case k.integer():
		switch number := canonicalNumber(v).(type) {
		case int64:
			return appendKeyInt(dst, number), k.holds(splitSign(number))
		case uint64:
			return appendKeyInteger(dst, number, false), k.holds(number, false)
		}
	case k == kindFloat32 || k == kindFloat64:
		f, err := strconv.ParseFloat(fmt.Sprint(v), 32<<(k-kindFloat32))
		return appendKeyFloat(dst, f), err == nil
	case k == kindString:
		return appendKeyString(dst, text), isText
	case k == kindBytes:
		b, err := base64.StdEncoding.DecodeString(text)
		return appendKeyString(dst, string(b)), isText && err == nil
	case k == kindByteArray:
		b, err := base64.StdEncoding.DecodeString(text)
		return append(dst, b...), isText && err == nil && len(b) == s.Len
	case k == kindTime:
		t, err := time.Parse(time.RFC3339Nano, text)
		return appendKeyTime(dst, t), err == nil
	}
	return nil, false
}

func (s *shape) keyHint() string {
	switch s.Kind {
	case kindBytes, kindByteArray:
		return s.String() + " in base64"
	case kindTime:
		return "a time such as 2026-01-02T15:04:05Z"
	}
	return "a value of type " + s.String()
}
