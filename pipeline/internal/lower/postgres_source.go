package lower

import (
	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/capture/pglog"
	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/table/plan"
)

func postgresInput(at check.Place, spec *pipelinespec.PostgresSource) *plan.PostgresChanges {
	in := &plan.PostgresChanges{Table: spec.Table, Config: pglog.Config{
		Database:    pg.Database(postgresDatabase(at, &spec.PostgresTable)),
		Publication: spec.Publication,
		Resnapshot:  at.Field("snapshot").OneOf(spec.Snapshot, "Initial", "WhenNeeded") == "WhenNeeded",
	}}
	if spec.Slot != "" {
		in.Config.Slots = []string{spec.Slot}
	}
	return in
}

// capturedTable is [tableOf] for a source that reads PostgreSQL.
func capturedTable(at check.Place, spec *pipelinespec.PipelineSource, use sourceUse) *plan.Table {
	if spec.Envelope != "" {
		at.Field("envelope").Fail("PostgreSQL's log has no envelope; remove this")
	}
	if spec.ForgetDeletesAfter != "" {
		at.Field("forgetDeletesAfter").Fail("PostgreSQL's log is in order, so no deletes are remembered; remove this")
	}
	if spec.After != "" {
		at.Field("after").Fail("a table of PostgreSQL begins with a copy of its rows, so it continues no other source")
	}
	if spec.EventTime != nil && spec.EventTime.MaxAhead != "" {
		at.Field("eventTime").Field("maxAhead").Fail("a table of PostgreSQL takes every row; filter by the time instead")
	}
	if use.LateRead {
		at.Field("postgres").Fail("a table takes every change, however late, so it has no late records; "+
			"read those of the window in place of %s.late", spec.Name)
	}
	return &plan.Table{Key: primaryKey(at.Field("primaryKey"), declaredKey(spec))}
}
