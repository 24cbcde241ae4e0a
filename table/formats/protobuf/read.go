package protobuf

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// A reader makes values of messages. Each of its methods takes the type that the value will be cast to.
type reader struct {
	// defaults gives a field that is not set its default, unless it is a message.
	defaults bool
	builder  row.Builder
}

// pick sets the values of the selected paths, and converts nothing else.
func (r *reader) pick(m protoreflect.Message, t *formats.Tree, declared types.Type, values []row.Value) error {
	if t.IsWanted() {
		v, err := r.record(m, declared)
		t.Fill(values, v)
		return err
	}
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		f := fields.Get(i)
		if tree := t.Fields[string(f.Name())]; tree != nil {
			v, err := r.field(m, f, declared.Member(string(f.Name())))
			if err != nil {
				return err
			}
			tree.Fill(values, v)
		}
	}
	return nil
}

func (r *reader) record(m protoreflect.Message, declared types.Type) (_ row.Value, err error) {
	fields := m.Descriptor().Fields()
	names, values := make([]string, fields.Len()), make([]row.Value, fields.Len())
	for i := range names {
		names[i] = string(fields.Get(i).Name())
		values[i], err = r.field(m, fields.Get(i), declared.Member(names[i]))
		if err != nil {
			return row.Value{}, err
		}
	}
	return r.builder.Of(names, values), nil
}

func (r *reader) field(m protoreflect.Message, f protoreflect.FieldDescriptor, declared types.Type) (v row.Value, err error) {
	switch isUnset := f.HasPresence() && !m.Has(f); {
	case isUnset && (!r.defaults || f.Message() != nil):
	case f.IsMap():
		v, err = r.entries(m.Get(f).Map(), f, declared.Element())
	case f.IsList():
		v, err = r.elements(m.Get(f).List(), f, declared.Element())
	default:
		v, err = r.value(m.Get(f), f, declared)
	}
	if err != nil {
		return v, formats.InField(string(f.Name()), err)
	}
	return v, nil
}

func (r *reader) elements(list protoreflect.List, f protoreflect.FieldDescriptor, declared types.Type) (_ row.Value, err error) {
	elements := make([]row.Value, list.Len())
	for i := range elements {
		elements[i], err = r.value(list.Get(i), f, declared)
		if err != nil {
			return row.Value{}, err
		}
	}
	return row.OfList(elements), nil
}

// entries sorts them, so that a message is the same value each time that it is read.
func (r *reader) entries(entries protoreflect.Map, f protoreflect.FieldDescriptor, declared types.Type) (row.Value, error) {
	var pairs [][]row.Value
	for key, value := range entries.Range {
		k, keyErr := r.value(key.Value(), f.MapKey(), types.Type{})
		v, valueErr := r.value(value, f.MapValue(), declared)
		if err := errors.Join(keyErr, valueErr); err != nil {
			return row.Value{}, err
		}
		pairs = append(pairs, []row.Value{k, v})
	}
	slices.SortFunc(pairs, func(a, b []row.Value) int { return row.Compare(a[0], b[0]) })
	return row.OfMap(slices.Concat(pairs...)), nil
}

func (r *reader) value(v protoreflect.Value, f protoreflect.FieldDescriptor, declared types.Type) (row.Value, error) {
	switch f.Kind() {
	case protoreflect.BoolKind:
		return row.OfBool(v.Bool()), nil
	case protoreflect.FloatKind:
		return cast.OfFloat32(float32(v.Float())), nil
	case protoreflect.DoubleKind:
		return row.OfDouble(v.Float()), nil
	case protoreflect.StringKind:
		return content(v.String(), declared.Kind != types.Bytes)
	case protoreflect.BytesKind:
		return content(string(v.Bytes()), declared.Kind == types.String)
	case protoreflect.EnumKind:
		if symbol := f.Enum().Values().ByNumber(v.Enum()); symbol != nil && !declared.Kind.IsNumber() {
			return row.OfString(string(symbol.Name())), nil
		}
		return row.OfInt(int64(v.Enum())), nil
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind, protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		if n := int64(v.Uint()); n >= 0 {
			return row.OfInt(n), nil
		}
		n, _ := row.ParseNumber(strconv.FormatUint(v.Uint(), 10)) // which is one
		return n, nil
	case protoreflect.MessageKind, protoreflect.GroupKind:
		return r.message(v.Message(), declared)
	}
	return row.OfInt(v.Int()), nil
}

func content(data string, isText bool) (row.Value, error) {
	switch {
	case !isText:
		return row.OfBytes(data), nil
	case !utf8.ValidString(data):
		return row.Value{}, errors.New("the text is not UTF-8; declare the field BYTES to read it as it is")
	}
	return row.OfString(data), nil
}

// message reads a well-known type as what it stands for, unless a ROW is declared, as Flink has it.
func (r *reader) message(m protoreflect.Message, declared types.Type) (row.Value, error) {
	if err := checkWireTypes(m); err != nil {
		return row.Value{}, err
	}
	known, isKnown := wellKnownTypes[m.Descriptor().FullName()]
	switch {
	case isWrapper(m.Descriptor()) && declared.Kind != types.Row:
		return r.field(m, m.Descriptor().Fields().Get(0), declared)
	case !isKnown || declared.Kind == types.Row && known.fromFields != nil:
		return r.record(m, declared)
	case known.fromFields == nil:
		return fromJSON(m)
	}
	fields, err := r.record(m, types.Type{})
	if err != nil {
		return fields, err
	}
	return known.read(fields, m.Descriptor())
}

// checkWireTypes finds a field that was written with another type, which the parser sets aside as unknown.
func checkWireTypes(m protoreflect.Message) error {
	for rest := m.GetUnknown(); len(rest) > 0; {
		number, _, size := protowire.ConsumeField(rest)
		if size < 0 {
			return protowire.ParseError(size)
		}
		if f := m.Descriptor().Fields().ByNumber(number); f != nil && f.Enum() == nil {
			return fmt.Errorf("field %d was not written as the %v that %s is, so the message has another schema",
				number, f.Kind(), f.FullName())
		}
		rest = rest[size:]
	}
	return nil
}
