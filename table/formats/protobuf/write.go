package protobuf

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

func noField(d protoreflect.MessageDescriptor, name string) error {
	return fmt.Errorf("the message %s has no field %q; add it there, or leave it out of what is written", d.FullName(), name)
}

// fill sets the fields of an empty message. A null leaves its field unset.
func fill(m protoreflect.Message, v row.Value) error {
	d, fits := m.Descriptor(), v.Kind() == row.Object || v.Kind() == row.Map
	known, isKnown := wellKnownTypes[d.FullName()]
	fields := v
	switch {
	case isKnown && known.toFields == nil:
		return protojson.Unmarshal(v.AppendJSON(nil), m.Interface())
	case !fits && isWrapper(d):
		return set(m, d.Fields().Get(0), v)
	case !fits && isKnown:
		fields, fits = known.toFields(v)
	}
	if !fits {
		return fmt.Errorf("%s does not fit the type %s", v.Describe(), d.FullName())
	}
	for name, member := range fields.Members() {
		switch f := d.Fields().ByName(protoreflect.Name(name)); {
		case member.IsNull():
		case f == nil:
			return noField(d, name)
		default:
			if err := set(m, f, member); err != nil {
				return formats.InField(name, err)
			}
		}
	}
	return nil
}

func set(m protoreflect.Message, f protoreflect.FieldDescriptor, v row.Value) error {
	if oneof := f.ContainingOneof(); oneof != nil && m.WhichOneof(oneof) != nil {
		return fmt.Errorf("%s is set too, and the oneof %s holds only one of them", m.WhichOneof(oneof).Name(), oneof.Name())
	}
	switch {
	case f.IsMap():
		return setEntries(m.Mutable(f).Map(), f, v)
	case f.IsList():
		return setElements(m.Mutable(f).List(), f, v)
	}
	converted, err := convert(m.NewField(f), f, v)
	if err == nil {
		m.Set(f, converted)
	}
	return err
}

func setElements(list protoreflect.List, f protoreflect.FieldDescriptor, v row.Value) error {
	if v.Kind() != row.Array {
		return fmt.Errorf("it is repeated, which %s does not fit", v.Describe())
	}
	for element := range v.Elements() {
		converted, err := convert(list.NewElement(), f, element)
		if err != nil {
			return fmt.Errorf("element %d: %w", list.Len()+1, err)
		}
		list.Append(converted)
	}
	return nil
}

func setEntries(entries protoreflect.Map, f protoreflect.FieldDescriptor, v row.Value) error {
	if v.Kind() != row.Object && v.Kind() != row.Map {
		return fmt.Errorf("it is a map, which %s does not fit", v.Describe())
	}
	if formats.HasNullKey(v) {
		return errors.New("a map's key is null, which Protobuf cannot hold")
	}
	for name, member := range v.Members() {
		key, keyErr := convert(protoreflect.Value{}, f.MapKey(), row.OfString(name))
		value, valueErr := convert(entries.NewValue(), f.MapValue(), member)
		if err := errors.Join(keyErr, valueErr); err != nil {
			return fmt.Errorf("entry %q: %w", row.Excerpt(name), err)
		}
		entries.Set(key.MapKey(), value)
	}
	return nil
}

// convert takes a new value of the field, which it fills if that is a message.
func convert(empty protoreflect.Value, f protoreflect.FieldDescriptor, v row.Value) (protoreflect.Value, error) {
	switch {
	case v.IsNull() && (f.Message() == nil || f.Message().FullName() != "google.protobuf.Value"):
		return empty, errors.New("it is null, which Protobuf cannot hold in an array or a map")
	case f.Message() != nil:
		return empty, fill(empty.Message(), v)
	}
	converted, fits := scalar(f, v)
	if fits {
		return converted, nil
	}
	name := f.Kind().String()
	if f.Enum() != nil {
		name += " " + string(f.Enum().FullName())
	}
	return empty, fmt.Errorf("%s does not fit the type %s", v.Describe(), name)
}

func as(v row.Value, kind types.Kind) (row.Value, bool) {
	isNested := v.Kind() == row.Array || v.Kind() == row.Object || v.Kind() == row.Map
	v, err := cast.To(v, types.Of(kind))
	return v, err == nil && !isNested
}

func scalar(f protoreflect.FieldDescriptor, v row.Value) (_ protoreflect.Value, fits bool) {
	switch f.Kind() {
	case protoreflect.BoolKind:
		v, fits = as(v, types.Boolean)
		return protoreflect.ValueOfBool(v.IsTrue()), fits
	case protoreflect.FloatKind:
		v, fits = as(v, types.Double)
		narrowed := float32(v.Float())
		return protoreflect.ValueOfFloat32(narrowed), fits && math.IsInf(float64(narrowed), 0) == math.IsInf(v.Float(), 0)
	case protoreflect.DoubleKind:
		v, fits = as(v, types.Double)
		return protoreflect.ValueOfFloat64(v.Float()), fits
	case protoreflect.StringKind:
		v, fits = as(v, types.String)
		return protoreflect.ValueOfString(v.Bytes()), fits
	case protoreflect.BytesKind:
		v, fits = as(v, types.Bytes)
		return protoreflect.ValueOfBytes([]byte(v.Bytes())), fits
	case protoreflect.EnumKind:
		return symbol(f.Enum(), v)
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		v, fits = as(v, types.Int)
		return protoreflect.ValueOfInt32(int32(v.Int())), fits
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		v, fits = as(v, types.BigInt)
		return protoreflect.ValueOfUint32(uint32(v.Int())), fits && v.Int() == int64(uint32(v.Int()))
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		n, err := strconv.ParseUint(string(cast.ParseNumber(v.Text()).AppendCanonical(nil)), 10, 64)
		return protoreflect.ValueOfUint64(n), err == nil
	}
	v, fits = as(v, types.BigInt)
	return protoreflect.ValueOfInt64(v.Int()), fits
}

// symbol takes a name or a number. An open enum also holds numbers that it has no name for.
func symbol(enum protoreflect.EnumDescriptor, v row.Value) (protoreflect.Value, bool) {
	if named := enum.Values().ByName(protoreflect.Name(v.Text())); named != nil {
		return protoreflect.ValueOfEnum(named.Number()), true
	}
	v, fits := as(v, types.Int)
	number := protoreflect.EnumNumber(v.Int())
	return protoreflect.ValueOfEnum(number), fits && (!enum.IsClosed() || enum.Values().ByNumber(number) != nil)
}
