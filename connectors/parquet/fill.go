package parquet

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/weirstream/weir/connectors/internal/structfields"
	"github.com/weirstream/weir/internal/parquetfile"
)

// A filler takes a column's next value into a variable that is zero.
type filler func(v reflect.Value) error

// A member is a column, or a folder that stands for one.
type member struct {
	name string
	bind func(reflect.Type) (filler, error)
	// skip passes over the value where no field takes it. It is nil where that is not needed.
	skip func()
}

func bindRecord(t reflect.Type, r *parquetfile.Row) (filler, error) {
	var members []member
	for _, c := range r.Columns {
		members = append(members, member{name: c.Name, bind: func(t reflect.Type) (filler, error) {
			fill, err := bind(t, c)
			return func(v reflect.Value) error {
				c.Rewind()
				return fill(v)
			}, err
		}})
	}
	for _, folder := range r.Folders {
		members = append(members, member{name: folder.Name, bind: func(t reflect.Type) (filler, error) {
			if folder.Null {
				return func(reflect.Value) error { return nil }, nil
			}
			return func(v reflect.Value) error { return parse(allocated(v), folder.Value) }, nil
		}})
	}
	fill, err := bindMembers(pointee(t), members)
	return func(v reflect.Value) error { return fill(allocated(v)) }, err
}

func pointee(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

// allocated returns what v points to, or v if it is no pointer.
func allocated(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer {
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		v = v.Elem()
	}
	return v
}

func bind(t reflect.Type, c *parquetfile.Column) (filler, error) {
	fill, err := bindPresent(pointee(t), c)
	return func(v reflect.Value) error {
		isNull := c.TakeNull()
		if isNull {
			return nil
		}
		return fill(allocated(v))
	}, err
}

func bindPresent(t reflect.Type, c *parquetfile.Column) (filler, error) {
	switch {
	case c.Kind == parquetfile.Null:
		return nil, nil
	case c.Kind == parquetfile.Struct:
		members := make([]member, len(c.Parts))
		for i, part := range c.Parts {
			members[i] = member{part.Name, func(t reflect.Type) (filler, error) { return bind(t, part) }, part.Skip}
		}
		return bindMembers(t, members)
	case isAny(t) && c.Kind != parquetfile.JSON:
		natural := naturalType(c)
		fill, err := bindPresent(natural, c)
		return through(natural, fill), err
	case c.Kind == parquetfile.List && t.Kind() == reflect.Slice:
		return bindList(t, c)
	case c.Kind == parquetfile.Map && t.Kind() == reflect.Map:
		return bindMap(t, c)
	}
	if fill := bindScalar(t, c); fill != nil {
		return fill, nil
	}
	return nil, fmt.Errorf("its type is %v, which does not fit a %v", c.Kind, t)
}

func isAny(t reflect.Type) bool { return t.Kind() == reflect.Interface && t.NumMethod() == 0 }

// through fills an interface with a value of the type.
func through(t reflect.Type, fill filler) filler {
	return func(v reflect.Value) error {
		value := reflect.New(t).Elem()
		err := fill(value)
		v.Set(value)
		return err
	}
}

func bindList(t reflect.Type, c *parquetfile.Column) (filler, error) {
	fill, err := bind(t.Elem(), c.Parts[0])
	return func(v reflect.Value) error {
		v.Set(reflect.MakeSlice(t, 0, 0))
		for range c.Elements {
			v.Grow(1)
			v.SetLen(v.Len() + 1)
			if err := fill(v.Index(v.Len() - 1)); err != nil {
				return fmt.Errorf("element %d: %w", v.Len()-1, err)
			}
		}
		return nil
	}, err
}

func bindMap(t reflect.Type, c *parquetfile.Column) (filler, error) {
	fillKey, err := bind(t.Key(), c.Parts[0])
	if err != nil {
		return nil, fmt.Errorf("a key: %w", err)
	}
	fillValue, err := bind(t.Elem(), c.Parts[1])
	return func(v reflect.Value) error {
		v.Set(reflect.MakeMap(t))
		for range c.Elements {
			key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			if err := fillKey(key); err != nil {
				return fmt.Errorf("a key: %w", err)
			}
			if !key.Comparable() {
				return fmt.Errorf("a Go map cannot have the key %.60s", fmt.Sprint(key))
			}
			if err := fillValue(value); err != nil {
				return fmt.Errorf("entry %.60q: %w", fmt.Sprint(key), err)
			}
			v.SetMapIndex(key, value)
		}
		return nil
	}, err
}

func bindMembers(t reflect.Type, members []member) (filler, error) {
	switch {
	case isAny(t):
		object := reflect.TypeFor[map[string]any]()
		fill, err := bindObject(object, members)
		return through(object, fill), err
	case isObject(t):
		return bindObject(t, members)
	case t.Kind() == reflect.Struct && t != timeType:
		return bindStruct(t, members)
	}
	return nil, fmt.Errorf("it has fields, which do not fit a %v; read it into a struct or a map[string]any", t)
}

func bindObject(t reflect.Type, members []member) (_ filler, err error) {
	fillers := make([]filler, len(members))
	for i, m := range members {
		fillers[i], err = m.bind(t.Elem())
		if err != nil {
			return nil, inColumn(m.name, err)
		}
	}
	return func(v reflect.Value) error {
		v.Set(reflect.MakeMapWithSize(t, len(members)))
		for i, m := range members {
			value := reflect.New(t.Elem()).Elem()
			if err := fillers[i](value); err != nil {
				return inColumn(m.name, err)
			}
			v.SetMapIndex(reflect.ValueOf(m.name).Convert(t.Key()), value)
		}
		return nil
	}, nil
}

func inColumn(name string, err error) error { return fmt.Errorf("column %q: %w", name, err) }

type binding struct {
	column string
	index  []int
	fill   filler
}

func bindStruct(t reflect.Type, members []member) (filler, error) {
	var names []string
	for _, m := range members {
		names = append(names, m.name)
	}
	var bindings []binding
	for _, f := range structfields.Of(t, "parquet", "json") {
		at := structfields.Find(names, f.Name)
		switch {
		case at < 0 && (f.Type.Kind() == reflect.Pointer || strings.Contains(f.Options, "omit")):
			continue
		case at < 0:
			return nil, fmt.Errorf("no column fits the field %s of %v, for the columns are %.300s; "+
				`name one in a parquet tag, or tag the field parquet:",omitempty"`, f.Name, t, strings.Join(names, ", "))
		case slices.ContainsFunc(bindings, func(b binding) bool { return b.column == names[at] }):
			return nil, fmt.Errorf("two fields of %v fit the column %q; give them parquet tags", t, names[at])
		case !isFillable(t, f.Index):
			return nil, fmt.Errorf("%v embeds a pointer to an unexported struct, whose field %s cannot be filled", t, f.Name)
		}
		fill, err := members[at].bind(f.Type)
		if err != nil {
			return nil, inColumn(names[at], err)
		}
		bindings = append(bindings, binding{names[at], f.Index, fill})
	}
	unread := slices.DeleteFunc(slices.Clone(members), func(m member) bool {
		return m.skip == nil || slices.ContainsFunc(bindings, func(b binding) bool { return b.column == m.name })
	})
	return func(v reflect.Value) error {
		for _, m := range unread {
			m.skip()
		}
		for _, b := range bindings {
			field := v
			for _, i := range b.index {
				field = allocated(field).Field(i)
			}
			if err := b.fill(field); err != nil {
				return inColumn(b.column, err)
			}
		}
		return nil
	}, nil
}

func isFillable(t reflect.Type, index []int) bool {
	for i := range index {
		if f := t.FieldByIndex(index[:i+1]); !f.IsExported() && f.Type.Kind() == reflect.Pointer {
			return false
		}
	}
	return true
}
