package cast

import (
	"fmt"
	"slices"

	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

func nested(v row.Value, t types.Type) (row.Value, error) {
	hasMembers := v.Kind() == row.Object || v.Kind() == row.Map
	switch {
	case t.Kind == types.Array && v.Kind() == row.Array:
		return array(v, t.Element())
	case t.Kind == types.Map && hasMembers:
		return entries(v, t)
	case t.Kind != types.Array && t.Kind != types.Map && hasMembers:
		return fields(v, t)
	}
	return v, misfit(v, t)
}

func array(v row.Value, element types.Type) (_ row.Value, err error) {
	elements := slices.Collect(v.Elements())
	for i := range elements {
		elements[i], err = To(elements[i], element)
		if err != nil {
			return v, fmt.Errorf("element %d: %w", i, err)
		}
	}
	return row.OfList(elements), nil
}

func entries(v row.Value, t types.Type) (row.Value, error) {
	var pairs []row.Value
	for name, member := range row.OfFields(v.Members()).Members() {
		key, err := To(row.OfString(name), t.Key())
		if err == nil {
			member, err = To(member, t.Element())
		}
		if err != nil {
			return v, fmt.Errorf("entry %q: %w", row.Excerpt(name), err)
		}
		pairs = append(pairs, key, member)
	}
	return row.OfMap(pairs), nil
}

// fields gives a row just its declared fields. A record also keeps its others.
func fields(v row.Value, t types.Type) (_ row.Value, err error) {
	if t.Kind == types.Record && len(t.Fields) == 0 {
		return v, nil
	}
	values := make([]row.Value, len(t.Fields))
	for i, f := range t.Fields {
		values[i], err = To(v.Member(f.Name), f.Type)
		if err != nil {
			return v, fmt.Errorf("field %q: %w", f.Name, err)
		}
	}
	var b row.Builder
	if t.Kind == types.Record {
		return b.With(v, t.Fields.Names(), values), nil
	}
	return b.Of(t.Fields.Names(), values), nil
}
