package postgres

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weirstream/weir/capture"
	"github.com/weirstream/weir/capture/pglog"
	"github.com/weirstream/weir/internal/pg"
)

// fieldsByColumn has the index of each of a struct's fields that reads a column.
type fieldsByColumn map[string]int

var wordEnds = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)

func capturedFields[T any]() (fieldsByColumn, error) {
	t, fields := reflect.TypeFor[T](), fieldsByColumn{}
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		field := t.Field(i)
		column := cmp.Or(field.Tag.Get("db"), strings.ToLower(wordEnds.ReplaceAllString(field.Name, "$1${3}_$2$4")))
		if field.IsExported() && column != "-" {
			fields[column] = i
		}
	}
	if len(fields) == 0 {
		return nil, fmt.Errorf("a table's rows are read into a struct with exported fields, and %v is none", t)
	}
	return fields, nil
}

func (f fieldsByColumn) columns() []string { return slices.Sorted(maps.Keys(f)) }

// decoderOf leaves a field zero if the rows are older than it.
func decoderOf[T any](fields fieldsByColumn, columns []pg.Column) capture.Decoder[*T] {
	table, types, fieldOf := &pg.Table{Columns: columns}, pgtype.NewMap(), map[string]int{}
	for name, field := range fields {
		if column, err := table.Column(name); err == nil {
			fieldOf[column.Name] = field
		}
	}
	return func(values []pglog.Value, _ int64) (*T, error) {
		row := new(T)
		for i, column := range columns {
			field, isRead := fieldOf[column.Name]
			if !isRead {
				continue
			}
			var text []byte
			if !values[i].Null {
				text = append([]byte{}, values[i].Text...)
			}
			into := reflect.ValueOf(row).Elem().Field(field).Addr().Interface()
			if err := types.Scan(column.Type.OID, pgtype.TextFormatCode, text, into); err != nil {
				return nil, fmt.Errorf("column %q: %w", column.Name, err)
			}
		}
		return row, nil
	}
}
