package plan

import "github.com/weirstream/weir/connectors/postgres"

// PostgresOutput writes each of the record's fields to the column of that name. The sink's key is the Config's.
type PostgresOutput struct {
	Config postgres.SinkConfig
	// JSONInText says that a field of type STRING holds the text of a json column, and is not itself a JSON string.
	JSONInText bool
}

func (*PostgresOutput) isExactlyOnce() bool { return true }

// The database is left out, since it may come from a Secret.
func (p *PostgresOutput) describeOutput() string { return "PostgreSQL " + p.Config.Table }
