package lower

import (
	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/connectors/postgres"
	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/table/plan"
)

// postgresDatabase checks the names of a database and its table.
func postgresDatabase(at check.Place, spec *v1alpha1.PostgresTable) postgres.Database {
	database := postgres.Database{URL: spec.URL, User: spec.User, Password: spec.Password}
	at.Field("url").Report(pg.Database(database).Validate())
	at.Field("table").Report(pg.CheckName(spec.Table))
	return database
}

func postgresOutput(at check.Place, spec *v1alpha1.PostgresSink) *plan.PostgresOutput {
	return &plan.PostgresOutput{Config: postgres.SinkConfig{
		Database: postgresDatabase(at, &spec.PostgresTable), Table: spec.Table, StagingSchema: spec.StagingSchema,
	}}
}
