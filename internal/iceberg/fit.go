package iceberg

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/internal/spelling"
)

// misfit returns all reasons why a job's rows do not fit a table's columns, or nil.
func misfit(row Type, columns Fields) error {
	reasons := misfits(row, columns, "")
	if len(reasons) == 0 {
		return nil
	}
	return fmt.Errorf("%s; change the job, or alter the table", strings.Join(reasons, ", and "))
}

// misfits lists why a job's fields cannot be written to a table's. Names start with the prefix.
func misfits(offered Type, columns Fields, prefix string) (reasons []string) {
	for _, f := range offered.Fields {
		at := columns.Index(f.Name)
		if at < 0 {
			reasons = append(reasons, NoColumn(prefix, f.Name, columns).Error())
			continue
		}
		reasons = append(reasons, typeMisfits(f.Type, columns[at].Type, prefix+f.Name)...)
	}
	for _, c := range columns {
		if c.Required && !offered.Open && offered.Fields.Index(c.Name) < 0 {
			reasons = append(reasons, fmt.Sprintf("its column %q is required, but the job does not write it", prefix+c.Name))
		}
	}
	return reasons
}

// NoColumn is the error for a field that is not among a table's columns.
func NoColumn(prefix, name string, columns Fields) error {
	if nearest := spelling.Nearest(name, columns.Names()); nearest != "" {
		return fmt.Errorf("the table has no column %q (did you mean %q?)", prefix+name, prefix+nearest)
	}
	return fmt.Errorf("the table has no column %q", prefix+name)
}

func typeMisfits(offered, column Type, name string) (reasons []string) {
	switch {
	case offered.Kind == Struct && column.Kind == Struct:
		return misfits(offered, column.Fields, name+".")
	case offered.Kind == column.Kind && column.isNested():
		for i, part := range column.Fields {
			reasons = append(reasons, typeMisfits(offered.Fields[i].Type, part.Type, name+"."+part.Name)...)
		}
	case !Holds(column, offered):
		return []string{fmt.Sprintf("its column %q is of type %v, but the job writes %v", name, column, offered)}
	}
	return reasons
}

// Holds reports whether a column can take the offered values without a change to them.
func Holds(column, offered Type) bool {
	switch {
	case offered.Kind == Dynamic, slices.Contains(offered.Also, column.Kind):
		return true
	case offered.Kind == Decimal && column.Kind == Decimal:
		return offered.Scale <= column.Scale && offered.Precision-offered.Scale <= column.Precision-column.Scale
	}
	isSame := offered.Kind == column.Kind && offered.Length == column.Length
	return isSame || slices.Contains(wider[offered.Kind], column.Kind)
}

// wider has the kinds that another's values also are. Where only some are, each value is checked.
var wider = map[Kind][]Kind{
	Int: {Long, Double, Decimal}, Long: {Decimal}, Float: {Double},
	String: {UUID}, UUID: {String}, Binary: {Fixed, UUID}, Fixed: {Binary},
}

// untyped returns the name of a field whose type a table cannot be created with, or "".
func untyped(fields Fields) string {
	for _, f := range fields {
		isEmptyStruct := f.Type.Kind == Struct && len(f.Type.Fields) == 0
		if f.Type.Kind == Dynamic || f.Type.Open || isEmptyStruct {
			return f.Name
		}
		if inner := untyped(f.Type.Fields); inner != "" {
			return f.Name + "." + inner
		}
	}
	return ""
}

// keyOf returns the ids of the columns that upserts go by.
func keyOf(names []string, schema Schema, partitions []partitioner) (ids []int, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	for _, name := range names {
		at := schema.Fields.Index(name)
		if at < 0 {
			return nil, fmt.Errorf("the primary key must be made of whole columns, and %w", NoColumn("", name, schema.Fields))
		}
		if t := schema.Fields[at].Type; t.isNested() || t.isFloating() {
			return nil, fmt.Errorf("the primary key has the column %q, but Iceberg cannot find rows by a %v; "+
				"use another key", name, t)
		}
		ids = append(ids, schema.Fields[at].ID)
	}
	isOwnKey := slices.Equal(slices.Sorted(slices.Values(ids)), slices.Sorted(slices.Values(schema.KeyIDs)))
	if len(schema.KeyIDs) > 0 && !isOwnKey {
		return nil, fmt.Errorf("the primary key is (%s), but the table's identifier fields are (%s); make them the same",
			strings.Join(names, ", "), strings.Join(schema.Key(), ", "))
	}
	var lacking []error
	for _, p := range partitions {
		if p.name != void && !slices.Contains(ids, p.source.ID) {
			lacking = append(lacking, keyLacks(names, p.source.Name, p.String()))
		}
	}
	return ids, errors.Join(lacking...)
}

func keyLacks(key []string, column, partition string) error {
	return fmt.Errorf("the table is partitioned by %s, but the primary key (%s) lacks the column %q, so an update "+
		"would miss a row in another partition; add that column to the key, or partition by columns of the key",
		partition, strings.Join(key, ", "), column)
}
