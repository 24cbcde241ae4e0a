package codec

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// ValueJSON shows a stored value as JSON. Bytes, and types with their own binary codec, show
// as base64; times as RFC 3339; NaN and the infinities as strings. A field that was added
// after the value was stored is left out, and so is one that has been removed.
func ValueJSON(info Info, data []byte) (json.RawMessage, error) {
	if err := info.check(valueEncoding); err != nil {
		return nil, err
	}
	p := valuePrinter{reader: reader{src: data}, out: newJSONWriter(), schema: info.Schema}
	err := p.print(0, 0)
	if err == nil {
		err = p.end()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read a stored %s: %w", info.Type, err)
	}
	return p.out.Bytes(), nil
}

type valuePrinter struct {
	reader
	out    *jsonWriter
	schema schema
}

func (p *valuePrinter) print(index, depth int) error {
	// Unlike a plan, this counts structs as levels too.
	depth++
	if depth > 4*maxDepth {
		return errTooDeep
	}
	if p.take(cborNull) || p.take(cborUndefined) {
		return p.out.value(nil, nil)
	}
	switch s := &p.schema[index]; s.Kind {
	case kindPointer:
		return p.print(s.Elem, depth)
	case kindStruct:
		return p.printStruct(s, depth)
	case kindMap:
		return p.printMap(s, depth)
	case kindTuple, kindSlice, kindArray:
		n, err := p.count(majorArray)
		switch {
		case err != nil:
			return err
		case s.Kind != kindTuple:
			return p.out.list(n, func() error { return p.print(s.Elem, depth) })
		case n != len(s.Fields):
			return wrongLength(n, len(s.Fields))
		}
		return p.out.object(s.Fields, func(f shapeField) error { return p.print(f.Type, depth) })
	default:
		return p.out.value(p.leaf(s))
	}
}

func (p *valuePrinter) leaf(s *shape) (any, error) {
	switch s.Kind {
	case kindBool:
		return p.bool()
	case kindFloat32, kindFloat64:
		f, err := p.float()
		return jsonFloat(s.Kind, f), err
	case kindString, kindBytes, kindByteArray, kindBinary:
		b, err := p.bytes()
		return jsonBytes(s, b), err
	case kindTime:
		t, err := p.time()
		return jsonLeaf(t), err
	case kindBigInt, kindCBOR:
		item, err := p.item()
		if err != nil {
			return nil, err
		}
		var v any
		err = library.Unmarshal(item, &v)
		return mapLeaves(v, jsonLeaf), err
	default:
		n, negative, err := p.integer()
		return jsonInteger(n, negative), err
	}
}

// capture returns what print would write.
func (p *valuePrinter) capture(index, depth int) (json.RawMessage, error) {
	start := p.out.Len()
	if err := p.print(index, depth); err != nil {
		return nil, err
	}
	text := slices.Clone(p.out.Bytes()[start:])
	p.out.Truncate(start)
	return text, nil
}

// printMembers writes an object from values that are JSON already.
func (p *valuePrinter) printMembers(names []string, members map[string]json.RawMessage) error {
	fields := make([]shapeField, len(names))
	for i, name := range names {
		fields[i].Name = name
	}
	return p.out.object(fields, func(f shapeField) error {
		_, err := p.out.Write(members[f.Name])
		return err
	})
}

func (p *valuePrinter) printStruct(s *shape, depth int) error {
	n, err := p.count(majorMap)
	if err != nil {
		return err
	}
	var names []string
	members := map[string]json.RawMessage{}
	for range n {
		name, number, err := p.fieldName()
		if err != nil {
			return err
		}
		if f, ok := s.field(name, number); ok {
			names = append(names, name)
			members[name], err = p.capture(f.Type, depth)
		} else {
			_, err = p.item()
		}
		if err != nil {
			return inField(name, err)
		}
	}
	return p.printMembers(names, members)
}

func (p *valuePrinter) fieldName() (name string, number bool, err error) {
	if p.left() > 0 && p.src[p.pos] < majorBytes {
		n, err := p.int()
		return strconv.FormatInt(n, 10), true, err
	}
	b, err := p.bytes()
	return string(b), false, err
}

// printMap sorts the entries. A key that is not a string shows as the text of its JSON.
func (p *valuePrinter) printMap(s *shape, depth int) error {
	n, err := p.count(majorMap)
	if err != nil {
		return err
	}
	members := map[string]json.RawMessage{}
	for range n {
		key, err := p.capture(s.Key, depth)
		if err != nil {
			return err
		}
		name := string(key)
		if key[0] == '"' {
			if err := json.Unmarshal(key, &name); err != nil {
				return err
			}
		}
		members[name], err = p.capture(s.Elem, depth)
		if err != nil {
			return err
		}
	}
	return p.printMembers(slices.Sorted(maps.Keys(members)), members)
}
