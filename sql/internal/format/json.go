package format

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/weirstream/weir/internal/framing"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// JSON has an object for each row.
type JSON struct {
	Style
	IgnoreErrors, FailOnMissingField bool
	// OmitNulls leaves out the fields that are null.
	OmitNulls bool
	// NullKey is written for a map's key that is null. Without one, that is an error unless DropNullKeys is set.
	NullKey      *string
	DropNullKeys bool
	// MarkChanges starts each object with "_op", the kind of its change.
	MarkChanges bool
}

// NewDecoder implements [Format].
func (j JSON) NewDecoder(fields types.Schema, wanted []bool) Decoder {
	paths := pathsOf(nil, fields, wanted)
	if j.FailOnMissingField {
		paths = append(paths, nil)
	}
	parser, found, values := row.NewDecoder(paths), make([]row.Value, len(paths)), make([]row.Value, len(fields))
	return leniency(j.IgnoreErrors).records(func(data []byte) (none plan.Decoded, err error) {
		if len(bytes.TrimSpace(data)) == 0 {
			return none, nil
		}
		if err := parse(parser, data, found); err != nil {
			return none, err
		}
		if j.FailOnMissingField {
			if err := hasAll(found[len(found)-1], fields); err != nil {
				return none, err
			}
		}
		return plan.Decoded{Added: values}, readFields(j.read, values, found, fields, wanted)
	})
}

func parse(parser *row.Decoder, data []byte, found []row.Value) error {
	err := view(parser, data, false, found)
	row.DetachAll(found)
	return err
}

// view is parse for a caller that detaches the values.
func view(parser *row.Decoder, data []byte, isUTF8 bool, found []row.Value) error {
	if err := framing.NotJSON(data); err != nil {
		return err
	}
	if !isUTF8 && !utf8.Valid(data) {
		return errNotUTF8
	}
	return parser.View(data, found)
}

// pathsOf returns the paths of the wanted fields of the object at a path.
func pathsOf(object []string, fields types.Schema, wanted []bool) (paths [][]string) {
	for i, f := range fields {
		if wanted[i] {
			paths = append(paths, append(slices.Clip(object), f.Name))
		}
	}
	return paths
}

// A conversion gives a value that was read the type of its column.
type conversion func(row.Value, types.Type) (row.Value, error)

// readFields converts what was found at the paths of [pathsOf].
func readFields(read conversion, values, found []row.Value, fields types.Schema, wanted []bool) (err error) {
	for i := range fields {
		if !wanted[i] {
			continue
		}
		values[i], err = read(found[0], fields[i].Type)
		if err != nil {
			return inField(fields[i].Name, err)
		}
		found = found[1:]
	}
	return nil
}

func hasAll(object row.Value, fields types.Schema) error {
	for _, f := range fields {
		if _, present := object.Lookup(f.Name); !present {
			return fmt.Errorf("the field %q is missing, and 'json.fail-on-missing-field' is set", f.Name)
		}
	}
	return nil
}

func (j JSON) read(v row.Value, t types.Type) (row.Value, error) {
	switch {
	case v.IsNull():
		return v, nil
	case t.Kind < types.Array:
		return leniency(j.IgnoreErrors).value(j.Style.read(v, t))
	}
	return leniency(j.IgnoreErrors).value(j.readNested(v, t))
}

// readPart is for what is inside a nested value, where nothing else would notice a null that its type forbids.
func (j JSON) readPart(v row.Value, t types.Type) (row.Value, error) {
	part, err := j.read(v, t)
	if err == nil && part.IsNull() && t.NotNull {
		err = fmt.Errorf("it is null, but its type is %v", t)
	}
	return part, err
}

func (j JSON) readNested(v row.Value, t types.Type) (_ row.Value, err error) {
	var parts []row.Value
	switch {
	case t.Kind == types.Array && v.Kind() == row.Array:
		parts = slices.Collect(v.Elements())
		for i := range parts {
			parts[i], err = j.readPart(parts[i], t.Element())
			if err != nil {
				return v, fmt.Errorf("element %d: %w", i+1, err)
			}
		}
		return row.OfList(parts), nil
	case t.Kind == types.Array || v.Kind() != row.Object:
		return v, misfit(v, t)
	case t.Kind == types.Map:
		return j.readMap(v, t)
	case j.FailOnMissingField:
		if err := hasAll(v, t.Fields); err != nil {
			return v, err
		}
	}
	for _, f := range t.Fields {
		part, err := j.readPart(v.Member(f.Name), f.Type)
		if err != nil {
			return v, inField(f.Name, err)
		}
		parts = append(parts, part)
	}
	return new(row.Builder).Of(t.Fields.Names(), parts), nil
}

func (j JSON) readMap(v row.Value, t types.Type) (row.Value, error) {
	var pairs []row.Value
	for name, member := range row.OfFields(v.Members()).Members() { // which has no name twice
		key, err := j.Style.read(row.OfString(name), t.Key())
		if err == nil {
			member, err = j.readPart(member, t.Element())
		}
		if err != nil {
			return v, fmt.Errorf("entry %q: %w", row.Excerpt(name), err)
		}
		pairs = append(pairs, key, member)
	}
	return row.OfMap(pairs), nil
}

// Append implements [Format].
func (j JSON) Append(dst []byte, fields types.Schema, values []row.Value, change row.Change) (_ []byte, err error) {
	dst = append(dst, '{')
	if j.MarkChanges {
		dst = append(append(append(dst, `"_op":"`...), change.String()...), `",`...)
	}
	for i, f := range fields {
		if values[i].IsNull() && j.OmitNulls {
			continue
		}
		dst, err = j.appendMember(dst, f.Name, values[i], f.Type)
		if err != nil {
			return nil, inField(f.Name, err)
		}
	}
	return closed(dst, '}'), nil
}

// closed ends an array or object whose members were each followed by a comma.
func closed(dst []byte, ending byte) []byte {
	return append(bytes.TrimSuffix(dst, []byte(",")), ending)
}

func (j JSON) appendMember(dst []byte, name string, v row.Value, t types.Type) ([]byte, error) {
	dst, err := j.appendValue(append(row.OfString(name).AppendJSON(dst), ':'), v, t)
	return append(dst, ','), err
}

func (j JSON) appendValue(dst []byte, v row.Value, t types.Type) (_ []byte, err error) {
	switch {
	case v.IsNull() || t.Kind == types.String || t.Kind.IsInteger():
		return v.AppendJSON(dst), nil
	case t.Kind == types.Row:
		j.MarkChanges = false
		return j.Append(dst, t.Fields, Values(nil, v), row.Insert)
	case t.Kind == types.Map:
		return j.appendMap(dst, v, t)
	case t.Kind == types.Array:
		dst = append(dst, '[')
		for element := range v.Elements() {
			dst, err = j.appendValue(dst, element, t.Element())
			if err != nil {
				return nil, err
			}
			dst = append(dst, ',')
		}
		return closed(dst, ']'), nil
	}
	text, bare := j.spell(v, t)
	if bare {
		return append(dst, text...), nil
	}
	return row.OfString(text).AppendJSON(dst), nil
}

func (j JSON) appendMap(dst []byte, v row.Value, t types.Type) (_ []byte, err error) {
	dst = append(dst, '{')
	for key, value := range v.Entries() {
		var name string
		switch {
		case !key.IsNull():
			name, _ = j.spell(key, t.Key())
		case j.DropNullKeys:
			continue
		case j.NullKey == nil:
			return nil, errors.New("a map's key is null; set 'json.map-null-key.mode' to DROP or LITERAL")
		default:
			name = *j.NullKey
		}
		dst, err = j.appendMember(dst, name, value, t.Element())
		if err != nil {
			return nil, err
		}
	}
	return closed(dst, '}'), nil
}

// Values appends the values of a row's fields.
func Values(dst []row.Value, record row.Value) []row.Value {
	for _, v := range record.Members() {
		dst = append(dst, v)
	}
	return dst
}
