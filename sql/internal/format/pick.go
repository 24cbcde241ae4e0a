package format

import (
	"bytes"

	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// A Picker is a format that can read fields of nested rows without putting those rows together.
type Picker interface {
	// NewPick returns nil if the format's settings need whole fields. What it returns reads only a Value.
	NewPick(fields types.Schema, parts []plan.Part) plan.Pick
}

// picked is a part with what its value needs.
type picked struct {
	path []string
	types.Type
	// timestamps is set for a part that is spelled as one.
	timestamps *minuteReader
}

func pickedOf(fields types.Schema, parts []plan.Part) (all []picked, paths [][]string) {
	for _, part := range parts {
		field := fields[part.Column]
		path := append([]string{field.Name}, part.Path...)
		all, paths = append(all, picked{path: path, Type: field.Type.Member(part.Path...)}), append(paths, path)
	}
	return all, paths
}

func (p *picked) blame(err error) error {
	for i := len(p.path) - 1; i >= 0; i-- {
		err = inField(p.path[i], err)
	}
	return err
}

func convertAll(read conversion, values []row.Value, parts []picked) (err error) {
	for i := range parts {
		p := &parts[i]
		if values[i].IsNull() || cast.IsPlainly(values[i], p.Kind) {
			continue
		}
		switch {
		case p.timestamps != nil:
			values[i], err = p.timestamps.convert(values[i], &p.Type)
		case cast.KeepsItsDigits(values[i], &p.Type):
			values[i] = cast.Relabelled(values[i], p.Kind)
		default:
			values[i], err = read(values[i], p.Type)
		}
		if err != nil {
			return p.blame(err)
		}
	}
	return nil
}

// NewPick implements [Picker].
func (j JSON) NewPick(fields types.Schema, parts []plan.Part) plan.Pick {
	if j.FailOnMissingField {
		return nil
	}
	all, paths := pickedOf(fields, parts)
	wanted := make([]bool, len(fields))
	for _, part := range parts {
		wanted[part.Column] = true
	}
	parser, decodeWhole, read := row.NewDecoder(paths), j.NewDecoder(fields, wanted), j.read
	for i := range all {
		if kind := all[i].Kind; kind == types.Timestamp || kind == types.Instant {
			all[i].timestamps = &minuteReader{read: read}
		}
	}
	return func(in *plan.Reading, values []row.Value) (bool, error) {
		if len(bytes.TrimSpace(in.Value)) == 0 {
			return false, nil
		}
		err := view(parser, in.Value, in.IsUTF8, values)
		if err == nil && parser.MetNonObject() {
			_, err = decodeWhole(in.Value) // which names what stands in place of a nested row
		}
		if err == nil {
			err = convertAll(read, values, all)
		}
		row.DetachAll(values) // only now, since most converted values need no text
		return leniency(j.IgnoreErrors).outcome(err)
	}
}

// NewPick implements [Picker].
func (c Coded) NewPick(fields types.Schema, parts []plan.Part) plan.Pick {
	all, paths := pickedOf(fields, parts)
	decode := c.Decoder(selectionOf(fields, paths))
	return func(in *plan.Reading, values []row.Value) (bool, error) {
		if in.Value == nil {
			return false, nil
		}
		err := decode(in.Value, values)
		if err == nil {
			err = convertAll(CastColumn, values, all)
		}
		return leniency(c.IgnoreErrors).outcome(err)
	}
}

func selectionOf(fields types.Schema, paths [][]string) formats.Selection {
	selection := formats.Selection{Paths: paths, Declared: fields}
	if len(fields) == 1 {
		selection.Single = fields[0].Name
	}
	return selection
}
