package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/weirstream/weir/connectors/postgres"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// PostgresOutput writes each of the record's fields to the column of that name. The sink's key is the Config's.
type PostgresOutput struct {
	Config postgres.SinkConfig
	// JSONInText says that a field of type STRING holds the text of a json column, and is not itself a JSON string.
	JSONInText bool
}

func (*PostgresOutput) isExactlyOnce() bool { return true }

// The database is left out, since it may come from a Secret.
func (p *PostgresOutput) describeOutput() string { return "PostgreSQL " + p.Config.Table }

// PostgresInput reads a table once. Its source's records have just the declared fields, each from the column of its name.
type PostgresInput struct {
	Database postgres.Database
	Table    string
	// Only the rows whose column Within, unless that is empty, lies from Least to Most are read.
	Within      string
	Least, Most int64
}

// IsEndless implements [SourceConnector].
func (*PostgresInput) IsEndless() bool { return false }

func (p *PostgresInput) describeInput() string { return "PostgreSQL " + p.Table }

// Fetch asks a PostgreSQL table about each row, and adds after its Columns an array of the rows with its key.
// Rows keep their order. A removal asks nothing, so a [Pin] must follow where the input changes.
type Fetch struct {
	Database postgres.Database
	Table    string
	// Label is the job's name for the table, and PrimaryKey is empty unless the job declares one.
	Label      string
	PrimaryKey []string
	// Find, if set, takes the place of the database.
	Find func(key []row.Value) []row.Value
	// Key names the table's columns, each with the value to look for.
	Key Columns
	// Fields has the columns to fetch. Nil stands for all, with the types that they have.
	Fields types.Schema
	// Condition, unless it is nil, must hold of a row. It is over the Given values, and then that row as a record.
	Condition *expr.Expr
	Given     Columns
	// A worker keeps the rows of up to CacheSize keys, each for CacheTTL. SkipMisses keeps no key without rows.
	CacheSize  int
	CacheTTL   time.Duration
	SkipMisses bool
	Columns    Columns
}

// RowType returns the type of the rows that are fetched.
func (f *Fetch) RowType() types.Type {
	if f.Fields == nil {
		return types.RecordOf(nil)
	}
	return types.RowOf(f.Fields)
}

func (f *Fetch) derive(in []Properties) Properties {
	out := f.Columns.through(in[0])
	out.Schema = append(out.Schema, types.Field{Name: "rows", Type: types.ArrayOf(f.RowType())})
	return out
}

func (f *Fetch) reads(int) []**expr.Expr {
	return slices.Concat(f.Key.pointers(), f.Given.pointers(), f.Columns.pointers())
}

func (f *Fetch) carried() []*Columns { return []*Columns{&f.Columns} }

// Describe implements [Op].
func (f *Fetch) Describe() Description {
	d := Description{Kind: "lookup", Details: []string{"PostgreSQL " + f.Table}}
	for _, part := range f.Key {
		d.Details = append(d.Details, part.Name+" = "+part.Expr.String())
	}
	if f.CacheSize > 0 {
		d.Details = append(d.Details, fmt.Sprintf("caches %d keys", f.CacheSize))
	}
	return d
}
