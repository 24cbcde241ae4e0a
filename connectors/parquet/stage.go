package parquet

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/weirstream/weir/connectors/internal/structfields"
	"github.com/weirstream/weir/internal/parquetfile"
)

// A stager appends a value as package parquetfile takes it.
type stager func(dst []byte, v reflect.Value) ([]byte, error)

// typing says where a type stands.
type typing struct {
	// inferred is set within an interface, where the file's values decide the type, and members go by name.
	inferred bool
	// within has the types around it.
	within []reflect.Type
}

// stagerOf returns the column for a type whose tag has those options.
func stagerOf(t reflect.Type, options string, at typing) (f parquetfile.Field, _ stager, err error) {
	if slices.Contains(at.within, t) {
		return f, nil, fmt.Errorf("%v holds itself, which Parquet cannot; leave the field out with the tag parquet:\"-\"", t)
	}
	at.within = append(slices.Clip(at.within), t)
	if t.Kind() == reflect.Pointer {
		f, stage, err := stagerOf(t.Elem(), options, at)
		f.Required = false
		return f, orNull(func(dst []byte, v reflect.Value) ([]byte, error) { return stage(dst, v.Elem()) }), err
	}
	if f, stage, err := scalarStager(t, options, at.inferred); stage != nil || err != nil {
		return f, stage, err
	}
	switch t.Kind() {
	case reflect.Interface:
		return f, orNull(stageDynamic), nil
	case reflect.Slice, reflect.Array:
		return listStager(t, options, at)
	case reflect.Map:
		return mapStager(t, options, at)
	case reflect.Struct:
		return structStager(t, at)
	}
	return f, nil, fmt.Errorf("a %v cannot be written; leave the field out with the tag parquet:\"-\"", t)
}

func orNull(stage stager) stager {
	return func(dst []byte, v reflect.Value) ([]byte, error) {
		if v.Kind() != reflect.Array && v.IsNil() {
			return parquetfile.AppendNull(dst), nil
		}
		return stage(dst, v)
	}
}

// dynamicStagers has a stager for each type that was met in an interface.
var dynamicStagers sync.Map

func stageDynamic(dst []byte, v reflect.Value) ([]byte, error) {
	v = v.Elem()
	if stage, known := dynamicStagers.Load(v.Type()); known {
		return stage.(stager)(dst, v)
	}
	_, stage, err := stagerOf(v.Type(), "", typing{inferred: true})
	if err != nil {
		return dst, err
	}
	dynamicStagers.Store(v.Type(), stage)
	return stage(dst, v)
}

func listStager(t reflect.Type, options string, at typing) (parquetfile.Field, stager, error) {
	element, stageElement, err := stagerOf(t.Elem(), options, at)
	stage := func(dst []byte, v reflect.Value) (_ []byte, err error) {
		dst, start := parquetfile.Begin(dst, parquetfile.List)
		for i := range v.Len() {
			dst, err = stageElement(dst, v.Index(i))
			if err != nil {
				return dst, fmt.Errorf("element %d: %w", i, err)
			}
		}
		return parquetfile.End(dst, start), nil
	}
	return parquetfile.Field{Kind: parquetfile.List, Fields: []parquetfile.Field{element}}, orNull(stage), err
}

func mapStager(t reflect.Type, options string, at typing) (f parquetfile.Field, _ stager, err error) {
	key, stageKey, err := stagerOf(t.Key(), "", at)
	if err != nil {
		return f, nil, err
	}
	value, stageValue, err := stagerOf(t.Elem(), options, at)
	f = parquetfile.Field{Kind: parquetfile.Map, Fields: []parquetfile.Field{key, value}}
	if at.inferred && isObject(t) {
		f = parquetfile.Field{Kind: parquetfile.Struct, Open: true}
	}
	kind := f.Kind
	stage := func(dst []byte, v reflect.Value) (_ []byte, err error) {
		keys := v.MapKeys()
		if isObject(t) { // so that all files have their columns in one order
			slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		}
		dst, start := parquetfile.Begin(dst, kind)
		for _, k := range keys {
			dst, err = stageKey(dst, k)
			if err == nil {
				dst, err = stageValue(dst, v.MapIndex(k))
			}
			if err != nil {
				return dst, fmt.Errorf("entry %.60q: %w", fmt.Sprint(k), err)
			}
		}
		return parquetfile.End(dst, start), nil
	}
	return f, orNull(stage), err
}

func structStager(t reflect.Type, at typing) (parquetfile.Field, stager, error) {
	f, fields := parquetfile.Field{Kind: parquetfile.Struct, Required: true}, structfields.Of(t, "parquet", "json")
	stagers := make([]stager, len(fields))
	for i, field := range fields {
		_, options, _ := strings.Cut(field.Tag.Get("parquet"), ",")
		column, stage, err := stagerOf(field.Type, options, at)
		if err != nil {
			return f, nil, fmt.Errorf("field %q: %w", field.Name, err)
		}
		// A field of an embedded pointer is null while that is nil.
		column.Name, column.Required = field.Name, column.Required && len(field.Index) == 1
		f.Fields, stagers[i] = append(f.Fields, column), stage
	}
	return f, func(dst []byte, v reflect.Value) ([]byte, error) {
		dst, start := parquetfile.Begin(dst, parquetfile.Struct)
		for i, field := range fields {
			if at.inferred {
				dst = parquetfile.AppendText(dst, field.Name)
			}
			member, err := v.FieldByIndexErr(field.Index)
			if err != nil {
				dst = parquetfile.AppendNull(dst)
				continue
			}
			dst, err = stagers[i](dst, member)
			if err != nil {
				return dst, fmt.Errorf("field %q: %w", field.Name, err)
			}
		}
		return parquetfile.End(dst, start), nil
	}, nil
}
