package compat_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/controllers/jobspec"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/pipeline"
	"github.com/weirstream/weir/worker"
	"github.com/weirstream/weir/worker/launch"
)

const (
	capturedTables = `CREATE TABLE accounts (id int PRIMARY KEY, balance numeric(6, 2), tags text[]);
CREATE TABLE visits (account int, place text); ALTER TABLE visits REPLICA IDENTITY FULL;
INSERT INTO accounts SELECT i, nullif(i, 3) * 1.25, ARRAY['é', i::text] FROM generate_series(1, 10) i;
INSERT INTO visits SELECT i % 12, nullif('place ' || i % 2, 'place 0') FROM generate_series(1, 36) i`
	// The fixture has read earlierChanges from the log, and laterChanges happen while it is stopped.
	earlierChanges = "UPDATE accounts SET balance = -balance WHERE id < 5; INSERT INTO visits VALUES (1, 'new')"
	laterChanges   = `UPDATE accounts SET tags = NULL WHERE id IN (2, 7); DELETE FROM accounts WHERE id = 8;
DELETE FROM visits WHERE ctid = (SELECT min(ctid) FROM visits WHERE account = 4)`
	capturedJoin = `SELECT to_json(r)
FROM (SELECT account, place, balance, tags FROM visits JOIN accounts ON id = account) r`
)

// follow runs the job in a folder. After each of the statements, it waits until the output is the database's join.
func follow(t *testing.T, db testenv.Database, dir string, parallelism int, statements ...string) {
	job := testenv.Must(pipeline.Load("testdata/postgres.yaml"))(t)
	for _, source := range job.Spec.Pipeline.Sources {
		source.Postgres.URL = db.URL
	}
	run := worker.Local{
		Job:   testenv.Must(jobspec.Config(job))(t),
		Graph: testenv.Must(pipeline.Compile(job.Spec.Pipeline, pipeline.Env{}))(t),
	}
	t.Run(filepath.Base(dir), func(t *testing.T) {
		t.Chdir(dir)
		ctx, stop := bounded(t)
		ended := make(chan error, 1)
		flags := launch.Flags{Parallelism: parallelism, Storage: "storage", Quiet: true}
		go func() { ended <- launch.Run(ctx, run, flags) }()
		for _, statement := range statements {
			db.Exec(t, statement)
			want := joined(t, db)
			isDone := func() bool { return slices.Equal(slices.Sorted(slices.Values(appliedChanges(t))), want) }
			for len(ended) == 0 && !isDone() {
				time.Sleep(20 * time.Millisecond)
			}
		}
		stop()
		testenv.Check(t, <-ended)
		wantLines(t, appliedChanges(t), joined(t, db))
	})
}

// joined spells the database's rows as [appliedChanges] does, and sorts them.
func joined(t *testing.T, db testenv.Database) (rows []string) {
	for _, text := range db.Rows(t, capturedJoin) {
		var record object
		testenv.Check(t, json.Unmarshal([]byte(text), &record))
		rows = append(rows, string(testenv.Must(json.Marshal(record))(t)))
	}
	slices.Sort(rows)
	return rows
}

// No fixture can hold a slot. So the job copies its tables again, and must emit how they differ from its stored rows.
func TestCapturedTablesResumeFromEveryFormat(t *testing.T) {
	for format := firstFormatWithTables; format <= checkpoint.Format; format++ {
		db := testenv.Postgres(t)
		db.Exec(t, capturedTables+";"+earlierChanges+";"+laterChanges)
		dir := scratchCopy(t, filepath.Join(fixtures(format), "postgres"))
		follow(t, db, dir, 3, "SELECT", "DELETE FROM accounts WHERE id < 6")
	}
}

func writeCapturingJob(t *testing.T, dir string) {
	db := testenv.Postgres(t)
	db.Exec(t, capturedTables)
	testenv.Check(t, os.MkdirAll(dir, 0o755))
	follow(t, db, dir, 2, "SELECT", earlierChanges)
}
