package postgres

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weirstream/weir/internal/pg"
)

// A field is a field of a struct that stands for a column.
type field struct {
	reflect.StructField
	// tagged is the name that a tag gives the column, if one does.
	tagged string
}

func fieldsOf[T any]() (fields []field, err error) {
	t := reflect.TypeFor[T]()
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("a row is a struct with a field for each column, and %v is none", t)
	}
	fields = appendFields(nil, t, nil)
	if len(fields) == 0 {
		return nil, fmt.Errorf("%v has no exported field to stand for a column", t)
	}
	return fields, nil
}

// appendFields takes the fields of an embedded struct for the outer one's own.
func appendFields(fields []field, t reflect.Type, path []int) []field {
	for f := range t.Fields() {
		tagged, _, _ := strings.Cut(cmp.Or(f.Tag.Get("db"), f.Tag.Get("json")), ",")
		f.Index = slices.Concat(path, f.Index)
		switch {
		case f.Anonymous && tagged == "" && f.Type.Kind() == reflect.Struct:
			fields = appendFields(fields, f.Type, f.Index)
		case f.IsExported() && tagged != "-":
			fields = append(fields, field{f, tagged})
		}
	}
	return fields
}

// positionsOf returns the position of each field's column.
func positionsOf(fields []field, t *pg.Table) ([]int, error) {
	var names []string
	for _, f := range fields {
		name := cmp.Or(f.tagged, f.Name)
		for _, c := range t.Columns {
			if f.tagged == "" && strings.EqualFold(strings.ReplaceAll(c.Name, "_", ""), f.Name) {
				name = c.Name
			}
		}
		names = append(names, name)
	}
	return t.Positions(names)
}

// knownOID returns the OID by which the driver knows a type. It takes any other, such as an enum, for text.
func knownOID(types *pgtype.Map, t pg.Type) uint32 {
	if _, known := types.TypeForOID(t.OID); known {
		return t.OID
	}
	if t.Element != nil {
		return pgtype.TextArrayOID
	}
	return pg.Text
}

// A fieldWriter appends the text of a field's value, or returns nil for NULL.
type fieldWriter func(dst []byte, v reflect.Value) ([]byte, error)

func writerOf(f field, c pg.Column, types *pgtype.Map) (fieldWriter, error) {
	oid := knownOID(types, c.Type)
	byDriver := func(dst []byte, v reflect.Value) ([]byte, error) {
		return types.Encode(oid, pgtype.TextFormatCode, v.Interface(), dst)
	}
	// A type of the user's may refuse its zero value alone.
	if _, err := byDriver(nil, reflect.Zero(f.Type)); err != nil && f.Type.PkgPath() == "" {
		return nil, fmt.Errorf("the field %s is a %v, which does not go with the column %q of type %s",
			f.Name, f.Type, c.Name, c.Type.SQL)
	}
	// The driver allocates for each value, and would take most of a sink's time over the commonest types.
	switch reflect.Zero(f.Type).Interface().(type) {
	case string:
		return func(dst []byte, v reflect.Value) ([]byte, error) { return append(dst, v.String()...), nil }, nil
	case int, int16, int32, int64:
		return func(dst []byte, v reflect.Value) ([]byte, error) { return strconv.AppendInt(dst, v.Int(), 10), nil }, nil
	case float64:
		return func(dst []byte, v reflect.Value) ([]byte, error) {
			return strconv.AppendFloat(dst, v.Float(), 'f', -1, 64), nil
		}, nil
	case time.Time:
		if oid == pg.Timestamptz || oid == pg.Timestamp {
			return writeTime, nil
		}
	}
	return byDriver, nil
}

// writeTime gives a column without a zone the time in UTC.
func writeTime(dst []byte, v reflect.Value) ([]byte, error) {
	at, _ := reflect.TypeAssert[time.Time](v)
	return at.UTC().Truncate(time.Microsecond).AppendText(dst)
}

func structEncoder[T any](t *pg.Table) (encoder pg.Encoder[T], err error) {
	fields, err := fieldsOf[T]()
	if err != nil {
		return encoder, err
	}
	positions, err := positionsOf(fields, t)
	if err != nil {
		return encoder, err
	}
	types, writers := pgtype.NewMap(), make([]fieldWriter, len(fields))
	for i, f := range fields {
		writers[i], err = writerOf(f, t.Columns[positions[i]], types)
		if err != nil {
			return encoder, err
		}
	}
	record := new(T)
	value := reflect.ValueOf(record).Elem()
	deletable, _ := any(record).(interface{ Deleted() bool })
	encode := func(v T, to *pg.Row) error {
		*record = v
		to.Deleted = deletable != nil && deletable.Deleted()
		for i, at := range positions {
			text, err := writers[i](to.Buffer(at), value.FieldByIndex(fields[i].Index))
			if err != nil {
				return fmt.Errorf("column %q of %v: %w", t.Columns[at].Name, t, err)
			}
			to.Set(at, text)
		}
		return nil
	}
	return pg.Encoder[T]{Columns: positions, Encode: encode}, nil
}
