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
	if err := info.check(keyEncoding); err != nil {
		return nil, 0, err
	}
	p := keyPrinter{keyReader: keyReader{data}, schema: info.Schema, out: newJSONWriter()}
	if err := p.print(0, 0); err != nil {
		return nil, 0, fmt.Errorf("cannot read a stored key of type %s: %w", info.Type, err)
	}
	return p.out.Bytes(), len(data) - len(p.rest), nil
}

// A keyPrinter reads a key by its schema.
type keyPrinter struct {
	keyReader
	schema schema
	out    *jsonWriter
	parts  int
}

func (p *keyPrinter) print(index, depth int) error {
	// A key's type is never recursive, so it cannot be deeper than its schema is long.
	p.parts++
	if depth >= len(p.schema) || p.parts > maxKeyParts {
		return errDamagedKey
	}
	switch s := &p.schema[index]; s.Kind {
	case kindArray:
		return p.out.list(s.Len, func() error { return p.print(s.Elem, depth+1) })
	case kindTuple:
		return p.out.object(s.Fields, func(f shapeField) error { return p.print(f.Type, depth+1) })
	default:
		return p.out.value(p.leaf(s))
	}
}

func (p *keyPrinter) leaf(s *shape) (any, error) {
	switch k := s.Kind; {
	case k == kindBool:
		return p.bool()
	case k.integer():
		n, negative, err := p.integer()
		return jsonInteger(n, negative), err
	case k == kindFloat32 || k == kindFloat64:
		f, err := p.float()
		return jsonFloat(k, f), err
	case k == kindString || k == kindBytes:
		b, err := p.string()
		return jsonBytes(s, b), err
	case k == kindByteArray:
		return p.take(s.Len)
	case k == kindTime:
		t, err := p.time()
		return jsonLeaf(t), err
	}
	return nil, errDamagedKey
}

// KeyFromJSON returns the bytes of the key that [KeyJSON] shows as text. As a command line
// calls for, a key that is a string, a time or bytes may also come without its quotes.
func KeyFromJSON(info Info, text string) ([]byte, error) {
	if err := info.check(keyEncoding); err != nil {
		return nil, err
	}
	v, err := parseJSON([]byte(text))
	root := info.Schema[0]
	_, quoted := v.(string)
	needsQuotes := !root.JSON && kindString <= root.Kind && root.Kind <= kindTime
	if err != nil || needsQuotes && !quoted {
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
			dst, err = all.appendKey(dst, f.Type, member)
			if err != nil {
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
		canonical, err := canonicalJSON(v)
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
