package connect

import (
	"github.com/weirstream/weir/connectors/postgres"
	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/table/plan"
)

func jdbcKeys(v vocabulary, _ options) {
	v.add(applied, "", "url table-name username password driver sink.staging-schema")
	v.add(ignored, "", "connection.max-retry-timeout sink.buffer-flush.max-rows sink.buffer-flush.interval "+
		"sink.max-retries")
	v.add(refused, "", "compatible-mode")
	jdbcReadingKeys(v)
}

// jdbcTable returns the database, and the table's name in it.
func (o options) jdbcTable() (postgres.Database, string) {
	o.refuseMetadata("jdbc has none")
	o.required("url")
	database := postgres.Database{
		URL: o.private("url", "postgres://host/database"), User: o.private("username", ""), Password: o.private("password", ""),
	}
	if err := pg.Database(database).Validate(); err != nil {
		o.fail("url", "is wrong: %v", err)
	}
	o.oneOf("driver", "org.postgresql.Driver")
	if err := pg.CheckName(o.required("table-name")); err != nil {
		o.fail("table-name", "is wrong: %v", err)
	}
	return database, o.required("table-name")
}

func jdbcSink(o options, values plan.Columns, in plan.Properties) *plan.Sink {
	config := postgres.SinkConfig{StagingSchema: o.text("sink.staging-schema", "")}
	config.Database, config.Table = o.jdbcTable()
	if len(o.PrimaryKey) == 0 {
		o.refuseChanges(in, "give it a PRIMARY KEY")
	}
	return &plan.Sink{
		Connector: &plan.PostgresOutput{Config: config, JSONInText: true}, Record: recordOf(values), Key: o.keyIn(values),
	}
}
