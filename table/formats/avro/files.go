package avro

import (
	"io"
	"slices"

	"github.com/twmb/avro"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/internal/avroblocks"
	"github.com/weirstream/weir/internal/wholefile"
	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// Files returns how the file source reads containers, whose records decode gets one by one.
func Files[T any](decode func(formats.Cursor, connectors.Origin) (T, error)) wholefile.Decoder[T, connectors.Origin] {
	return avroblocks.Decoder(func(s *avro.Schema, folders []wholefile.Folder) avroblocks.Reading[T, connectors.Origin] {
		f := &container{root: nodesOf(s), folders: folders}
		return avroblocks.Reading[T, connectors.Origin]{
			Measure: f.measure,
			Decode: func(record []byte, at connectors.Origin) (T, error) {
				f.record = record
				return decode(f, at)
			},
		}
	})
}

// A container is a [formats.Cursor].
type container struct {
	root    *node
	folders []wholefile.Folder
	record  []byte
	cursor  cursor
}

func (f *container) measure(data []byte) (int, error) {
	f.cursor.reset(data)
	f.cursor.skip(f.root)
	return f.cursor.at, f.cursor.err
}

func (f *container) Select(s formats.Selection) func([]row.Value) error {
	s.Single = formats.ValueField
	var names []string
	var fields []row.Value
	for _, folder := range slices.Backward(f.folders) {
		if f.root.fieldAt(folder.Name) < 0 && !slices.Contains(names, folder.Name) {
			names = slices.Insert(names, 0, folder.Name)
			fields = slices.Insert(fields, 0, formats.FolderValue(folder))
		}
	}
	pick, overlay := new(codec).picker(f.root, s), formats.NewOverlay(s.Paths, names)
	return func(values []row.Value) error {
		err := f.cursor.message(pick, f.record, values)
		if err == nil && names != nil {
			overlay.Apply(values, fields)
		}
		return err
	}
}

// inferringPacking is a staged file of values as state keeps them. Its schema has just what was declared.
const inferringPacking = "avro-inferred/1"

func init() { wholefile.Register(inferringPacking, packInferring) }

// Encoding returns how the file sink writes records of a type. Where that is not known in full, each file gets
// a schema that holds its own records.
func Encoding(t types.Type) *wholefile.Encoding[row.Value] {
	if t.Kind == types.Row && isKnown(t) {
		s, err := new(codec).schemaOf(t.Fields)
		if err != nil {
			s = new(schema)
		}
		return avroblocks.Encoding(s.text, err, func(dst []byte, record row.Value) ([]byte, error) {
			record, err := cast.To(record, t)
			if err != nil {
				return nil, err
			}
			return writer{}.value(dst, s.root, record)
		})
	}
	declared := &node{kind: recordKind, name: valueName}
	var mistake error
	for _, f := range t.Fields {
		if err := checkName(f.Name); err != nil {
			mistake = err
		}
		declared.fields = append(declared.fields, field{name: f.Name, node: inferrer{}.start(f.Type, "")})
	}
	encoding := avroblocks.Encoding(spell(declared), mistake, func(dst []byte, record row.Value) ([]byte, error) {
		return record.AppendCBOR(dst), checkInferable(record)
	})
	encoding.Packing = inferringPacking
	return encoding
}

func isKnown(t types.Type) bool {
	isOpen := t.Kind == types.Any || t.Kind == types.Record
	return !isOpen && !slices.ContainsFunc(t.Fields, func(f types.Field) bool { return !isKnown(f.Type) })
}

// checkInferable refuses what no schema could hold, before it is in a checkpoint.
func checkInferable(v row.Value) error {
	if formats.HasNullKey(v) {
		return errNullKey
	}
	for element := range v.Elements() {
		if err := checkInferable(element); err != nil {
			return err
		}
	}
	for name, member := range v.Members() {
		if v.Kind() == row.Object {
			if err := checkName(name); err != nil {
				return err
			}
		}
		if err := checkInferable(member); err != nil {
			return formats.InField(name, err)
		}
	}
	return nil
}

func packInferring(dst io.Writer, staged func() io.Reader) error {
	in, err := avroblocks.OpenStaged(staged())
	if err != nil {
		return err
	}
	s, err := parse(in.Schema)
	if err != nil {
		return err
	}
	var v row.Value
	err = in.Each(func(record []byte) error {
		if err := v.UnmarshalCBOR(record); err != nil {
			return err
		}
		return inferrer{spareText: true}.widenRecord(s.root, v, types.Type{}, valueName)
	})
	if err != nil {
		return err
	}
	in, err = avroblocks.OpenStaged(staged())
	if err != nil {
		return err
	}
	in.Schema = spell(s.root)
	return in.Pack(dst, func(encoded, record []byte) ([]byte, error) {
		if err := v.UnmarshalCBOR(record); err != nil {
			return nil, err
		}
		return writer{exact: true, spareText: true}.value(encoded, s.root, v)
	})
}
