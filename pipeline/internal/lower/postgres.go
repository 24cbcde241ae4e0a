package lower

import (
	"regexp"
	"slices"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/connectors/postgres"
	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/table/plan"
)

// postgresDatabase checks the names of a database and its table.
func postgresDatabase(at check.Place, spec *pipelinespec.PostgresTable) postgres.Database {
	database := postgres.Database{URL: spec.URL, User: spec.User, Password: spec.Password}
	at.Field("url").Report(pg.Database(database).Validate())
	if spec.Table == "" {
		at.Field("table").Require(spec.Table)
	} else {
		at.Field("table").Report(pg.CheckName(spec.Table))
	}
	return database
}

func postgresOutput(at check.Place, spec *pipelinespec.PostgresSink) *plan.PostgresOutput {
	return &plan.PostgresOutput{Config: postgres.SinkConfig{
		Database: postgresDatabase(at, &spec.PostgresTable), Table: spec.Table, StagingSchema: spec.StagingSchema,
	}}
}

// lookUpInPostgres gives a record for each row of the table that has its key.
func (s *step) lookUpInPostgres(at check.Place, spec *pipelinespec.LookupStep) relation {
	table := at.Field("postgres")
	op := &plan.Fetch{
		Database: postgresDatabase(table, &spec.Postgres.PostgresTable), Table: spec.Postgres.Table,
		Key: lookupKey(at, &spec.JoinKeys, s.in), Columns: s.in.columns(), Label: string(spec.With),
	}
	op.CacheSize, op.CacheTTL = cacheLimits(table.Field("cache"), spec.Postgres.Cache)
	at.Field("with").Require(string(spec.With))
	if spec.AsOf != "" {
		at.Field("asOf").Fail("a database answers with its present rows; remove this, or look up a source that follows the table")
	}
	fetched := s.pinned(s.in.after(s.add("", op, s.in)), 1)
	each := &plan.Unnest{
		Array: fetched.column(-1), KeepEmpty: at.Field("type").OneOf(spec.Type, "Inner", "Left") != "Inner",
		Columns: fetched.columns(),
	}
	out := fetched.after(s.addNode(".rows", each, []plan.Input{fetched.Input}))
	return s.extend(out, nil, plan.Columns{{Name: string(spec.With), Expr: out.column(-1)}})
}

var plainName = regexp.MustCompile(`^\w+$`)

// lookupKey names each part of the key after the table's column.
func lookupKey(at check.Place, spec *pipelinespec.JoinKeys, in relation) (key plan.Columns) {
	columns := spec.WithKey
	if len(columns) == 0 {
		columns = spec.Key
		if slices.ContainsFunc(columns, func(e pipelinespec.Expression) bool { return !plainName.MatchString(string(e)) }) {
			at.Field("withKey").Fail("the key is not just names of fields, so name the table's columns here, as in [id]")
		}
	}
	values := exprsOf(keys(at.Field("key"), spec.Key, 1, in.scope()))
	if len(columns) != len(spec.Key) {
		at.Field("withKey").Fail(unequalKeys, len(columns), len(spec.Key))
		return nil
	}
	for i, value := range values {
		key = append(key, plan.Column{Name: string(columns[i]), Expr: value})
	}
	return key
}
