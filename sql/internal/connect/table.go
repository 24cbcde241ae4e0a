// Package connect turns a table's declaration into a plan's source or sink, by Flink's connectors and options.
// It does no I/O, and is safe for concurrent use.
package connect

import (
	"time"

	"github.com/weirstream/weir/internal/iceberg"
	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/types"
)

// Table is a declaration without its computed columns, after LIKE and hints have been applied.
type Table struct {
	syntax.Ident
	// Columns has the physical and the metadata columns, in order. For a sink it lacks the virtual ones.
	Columns                   []syntax.Column
	PrimaryKey, PartitionedBy []string
	// Transforms is as in [syntax.CreateTable].
	Transforms []string
	// Database is the name of the one that the table is in.
	Database string
	Origin   Origin
	// Options has each key once.
	Options []syntax.Option
	// Time is nil without a WATERMARK.
	Time *Time
	// Zone is the session's.
	Zone *time.Location
}

// Origin says how a table's columns are known.
type Origin int

// The origins. Only an Iceberg catalog has tables that are not Declared.
const (
	Declared Origin = iota
	Described
	// Unknown is for a job that is only checked. The columns are guessed from the query.
	Unknown
)

// Schema returns the names and types of the Columns.
func (t *Table) Schema() types.Schema {
	schema := make(types.Schema, len(t.Columns))
	for i, c := range t.Columns {
		schema[i] = types.Field{Name: c.Name, Type: c.Type}
	}
	return schema
}

// DefaultDatabase is the one in which a script starts.
const DefaultDatabase = "default_database"

// label is the table's name, with its database unless that is the default.
func (t *Table) label() string {
	if t.Database == DefaultDatabase {
		return t.Name
	}
	return t.Database + "." + t.Name
}

// Time says when a table's rows happened.
type Time struct {
	Column string
	// Expr is over [Table.Schema]. It gives an Instant, or a Timestamp that counts as UTC.
	Expr *expr.Expr
	// Delay is how far the watermark stays behind. IdleTimeout is the session's, or zero.
	Delay, IdleTimeout time.Duration
}

// Environment is what connectors need from outside the script.
type Environment struct {
	// Warn reports an option that has no effect here.
	Warn func(at syntax.Pos, format string, args ...any)
	// Reveal, if set, puts the values of variables into one of the [PrivateKeys]. They are kept out of the script's
	// text, which messages quote. It reports false if a value is not known, as while a job is only checked.
	Reveal func(text string) (string, bool)
	// Describe, if set, asks a catalog for a table that the script does not declare.
	Describe func(iceberg.Catalog, iceberg.Name) (iceberg.Schema, error)
	// Now, if set, is the clock that the script's functions read.
	Now func() time.Time
}
