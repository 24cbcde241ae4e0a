package connect

import (
	"fmt"
	"slices"

	"github.com/weirstream/weir/sql/internal/format"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// A rowPicker is one goroutine's means to read parts of a table's columns.
type rowPicker struct {
	*reader
	parts []plan.Part
	pick  plan.Pick
	// picked receives the parts that the format has, whose places among all parts are in pickedAt.
	picked   []row.Value
	pickedAt []int
	// required has the places of the parts that must not be null.
	required []int
	frame    expr.Frame
}

// newPicker is the [plan.Picking] of a table whose rows are in the values of messages or lines.
func (r *reader) newPicker(parts []plan.Part) plan.Pick {
	picker, canPick := r.value.format.(format.Picker)
	if !canPick || r.key.format != nil {
		return nil
	}
	p := &rowPicker{reader: r, parts: parts, frame: expr.Frame{Columns: make([]row.Value, 1)}}
	var ofFormat []plan.Part
	for i, part := range parts {
		t := r.Columns[part.Column].Type
		if !isOpenTo(t, part.Path) {
			return nil
		}
		if t.NotNull {
			p.required = append(p.required, i)
		}
		if field := slices.Index(r.value.columns, part.Column); field >= 0 {
			ofFormat, p.pickedAt = append(ofFormat, plan.Part{Column: field, Path: part.Path}), append(p.pickedAt, i)
		}
	}
	p.pick, p.picked = picker.NewPick(r.value.fields, ofFormat), make([]row.Value, len(ofFormat))
	if p.pick == nil {
		return nil
	}
	return p.read
}

// isOpenTo reports whether a path can be followed with no check of what it passes through.
func isOpenTo(t types.Type, path []string) bool {
	for _, name := range path {
		at := t.Fields.Index(name)
		isNullableRow := t.Kind == types.Row && !t.NotNull
		if !isNullableRow || at < 0 || t.Fields[at].Type.NotNull {
			return false
		}
		t = t.Fields[at].Type
	}
	return true
}

func (p *rowPicker) read(in *plan.Reading, values []row.Value) (isRow bool, err error) {
	if len(p.picked) == len(values) {
		isRow, err = p.pick(in, values)
	} else {
		isRow, err = p.readWithDerived(in, values)
	}
	if !isRow {
		return false, err
	}
	for _, at := range p.required {
		if values[at].IsNull() {
			return false, nullIn(&p.Columns[p.parts[at].Column])
		}
	}
	return true, nil
}

func (p *rowPicker) readWithDerived(in *plan.Reading, values []row.Value) (isRow bool, err error) {
	isRow, err = p.pick(in, p.picked)
	if !isRow {
		return false, err
	}
	for i, at := range p.pickedAt {
		values[at] = p.picked[i]
	}
	for at, part := range p.parts {
		for _, c := range p.derived {
			if c.column != part.Column {
				continue
			}
			v, err := c.of(&p.frame, *in, nil)
			if err != nil {
				return false, fmt.Errorf("column %s: %w", p.Columns[c.column].Name, err)
			}
			values[at] = v.Reach(part.Path)
		}
	}
	return true, nil
}
