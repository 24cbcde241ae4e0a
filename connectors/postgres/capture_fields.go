package postgres

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weirstream/weir/capture"
	"github.com/weirstream/weir/capture/pglog"
	"github.com/weirstream/weir/internal/pg"
)

// capturedAs says how a table's rows are read into a struct with those fields.
func capturedAs[T any](table, step string, fields []field) capture.Table[*T] {
	var names []string
	for _, f := range fields {
		names = append(names, cmp.Or(f.tagged, f.Name))
	}
	slices.Sort(names)
	spell := func(t *pg.Table) ([]string, error) {
		positions, err := positionsOf(fields, t)
		return t.Names(positions), err
	}
	return capture.Table[*T]{
		Table:      pglog.Table{Name: table, Step: step, Columns: names, Spell: spell},
		NewDecoder: func(columns []pg.Column) (capture.Decoder[*T], error) { return changeDecoder[T](fields, columns), nil },
	}
}

// changeDecoder leaves a field zero if the rows are older than it.
func changeDecoder[T any](fields []field, columns []pg.Column) capture.Decoder[*T] {
	type reading struct {
		field  []int
		column int
		pgtype.ScanPlan
	}
	var readings []reading
	types := pgtype.NewMap()
	for _, f := range fields {
		if at, err := positionsOf([]field{f}, &pg.Table{Columns: columns}); err == nil {
			oid, target := knownOID(types, columns[at[0]].Type), reflect.New(f.Type).Interface()
			readings = append(readings, reading{f.Index, at[0], types.PlanScan(oid, pgtype.TextFormatCode, target)})
		}
	}
	return func(values []pglog.Value, _ int64) (*T, error) {
		row := new(T)
		for _, r := range readings {
			var text []byte
			if v := values[r.column]; !v.Null {
				text = append([]byte{}, v.Text...)
			}
			if err := r.Scan(text, reflect.ValueOf(row).Elem().FieldByIndex(r.field).Addr().Interface()); err != nil {
				return nil, fmt.Errorf("column %q: %w", columns[r.column].Name, err)
			}
		}
		return row, nil
	}
}
