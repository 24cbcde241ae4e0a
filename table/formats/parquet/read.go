// Package parquet reads a table's records from Parquet files, and stages them for such files.
//
// Its functions are safe for concurrent use.
package parquet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/internal/parquetfile"
	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/internal/wholefile"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// Files returns how the file connector reads Parquet. Only the columns that decode selects are fetched.
func Files[Out any](decode func(formats.Cursor, connectors.Origin) (Out, error)) wholefile.Decoder[Out, connectors.Origin] {
	return parquetfile.Decoder(func(r *parquetfile.Row) (func(connectors.Origin) (Out, error), error) {
		c := &cursor{r}
		return func(at connectors.Origin) (Out, error) { return decode(c, at) }, nil
	})
}

type cursor struct{ *parquetfile.Row }

// A getter gives one value of the current row.
type getter func() (row.Value, error)

func constant(v row.Value) getter { return func() (row.Value, error) { return v, nil } }

func (c *cursor) Select(s formats.Selection) func([]row.Value) error {
	c.warnOfSlips(s)
	getters, declared := make([]getter, len(s.Paths)), types.RecordOf(s.Declared)
	for i, path := range s.Paths {
		if len(path) == 0 {
			getters[i] = c.whole(declared)
		} else {
			getters[i] = c.at(path, declared)
		}
	}
	return func(values []row.Value) (err error) {
		for i, get := range getters {
			values[i], err = get()
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// names has the file's columns, and then those that its folders stand for.
func (c *cursor) names() []string {
	names := namesOf(c.Columns)
	for _, folder := range c.Folders {
		names = append(names, folder.Name)
	}
	return names
}

func namesOf(columns []*parquetfile.Column) (names []string) {
	for _, column := range columns {
		names = append(names, column.Name)
	}
	return names
}

// find ignores letter case for a declared field, since Hive writes all names in lower case.
func find(names []string, name string, declared types.Schema) int {
	at := slices.Index(names, name)
	if at >= 0 || declared.Index(name) < 0 {
		return at
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) && declared.Index(other) < 0 })
}

// warnOfSlips gives no error, because older files may lack a column that was added later.
func (c *cursor) warnOfSlips(s formats.Selection) {
	names, read := c.names(), slices.Concat(s.Read, s.Declared.Names())
	unread := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(read, name) })
	for _, name := range read {
		if find(names, name, s.Declared) < 0 {
			warning.Once("MissingColumn", name, "A Parquet file has no column %q, so it is null there; %s.",
				name, strings.TrimSuffix(spelling.Hint(name, unread), "?"))
		}
	}
}

func (c *cursor) whole(declared types.Type) getter {
	var names []string
	var getters []getter
	for _, name := range c.names() {
		if !slices.Contains(names, name) {
			names, getters = append(names, name), append(getters, c.at([]string{name}, declared))
		}
	}
	var b row.Builder
	return func() (row.Value, error) {
		b.Reset()
		for i, get := range getters {
			v, err := get()
			if err != nil {
				return v, err
			}
			b.Add(names[i], v)
		}
		return b.Record(), nil
	}
}

// at goes as far into structs as the path leads, so that their other fields are not fetched.
func (c *cursor) at(path []string, declared types.Type) getter {
	i, t, rest := find(c.names(), path[0], declared.Fields), declared.Member(path[0]), path[1:]
	switch {
	case i < 0:
		return constant(row.Value{})
	case i >= len(c.Columns):
		return constant(formats.FolderValue(c.Folders[i-len(c.Columns)]).Reach(rest))
	}
	column := c.Columns[i]
	for ; len(rest) > 0 && column.Kind == parquetfile.Struct; rest = rest[1:] {
		i = find(namesOf(column.Parts), rest[0], t.Fields)
		if i < 0 {
			return constant(row.Value{})
		}
		column, t = column.Parts[i], t.Member(rest[0])
	}
	take := taker(column, t)
	return func() (row.Value, error) {
		column.Rewind()
		v, err := take()
		switch {
		case err != nil:
			return v, fmt.Errorf("column %q: %w", path[0], err)
		case len(rest) > 0:
			return v.Reach(rest), nil
		}
		return v, nil
	}
}
