package plan

import (
	"github.com/weirstream/weir/capture/pglog"
	"github.com/weirstream/weir/table/row"
)

// PostgresChanges reads a table of PostgreSQL, and then its changes. Its source is a [Table], whose Key may be empty.
// The inputs that name one database share its log, and with it their slot and their watermark.
type PostgresChanges struct {
	Config pglog.Config
	Table  string
	// DeclaredOnly leaves out the columns that the source does not declare.
	DeclaredOnly bool
	// Metadata gives the declared fields that are no columns. It is told when the row was committed,
	// in Unix nanoseconds, which is zero for a row that was copied.
	Metadata map[string]func(committed int64) (row.Value, error)
}

// IsEndless implements [SourceConnector].
func (*PostgresChanges) IsEndless() bool { return true }

// The URL is left out, since it may come from a Secret.
func (p *PostgresChanges) describeInput() string { return "changes of PostgreSQL's " + p.Table }

func (s *Source) isCaptured() bool {
	_, is := s.Connector.(*PostgresChanges)
	return is
}
