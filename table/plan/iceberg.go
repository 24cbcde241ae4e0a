package plan

import (
	"github.com/weirstream/weir/internal/iceberg"
	"github.com/weirstream/weir/table/types"
)

// IcebergOutput writes an Iceberg table.
type IcebergOutput struct {
	// Config lacks Key and Row, which follow from the sink.
	Config iceberg.Config
	// Columns, if set, says which of a record's fields are written, and as what.
	Columns types.Schema
	// Row, if set, has the types that the record's fields are known to have.
	Row types.Schema
}

func (*IcebergOutput) isExactlyOnce() bool { return true }

func (i *IcebergOutput) describeOutput() string { return "Iceberg " + i.Config.Table.String() }
