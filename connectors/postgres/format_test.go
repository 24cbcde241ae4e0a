package postgres_test

import (
	"testing"

	"github.com/weirstream/weir/internal/ledger"
	"github.com/weirstream/weir/internal/testenv"
)

// This is what a job left that was killed between its checkpoint 7 and that one's commit. It never changes.
const (
	schemaOfFormat2 = `CREATE SCHEMA weir_sink;
CREATE TABLE weir_sink.commits (
  sink text, destination text, line text, number bigint NOT NULL, job text NOT NULL, checkpoint bigint NOT NULL,
  owner text NOT NULL, attempt bigint NOT NULL, committed_at timestamptz, PRIMARY KEY (sink, destination, line));
INSERT INTO weir_sink.commits VALUES ('out', '"public"."items"', 'job', 3, 'job', 6, 'job', 1, now());
CREATE TABLE weir_sink.stage_dacafea5f09af218_1_rows (id int NOT NULL, name text, weir_order bigint);
INSERT INTO weir_sink.stage_dacafea5f09af218_1_rows VALUES (1, 'last', 4), (1, 'first', 1), (2, 'deleted', 2);
COMMENT ON TABLE weir_sink.stage_dacafea5f09af218_1_rows IS '3';
CREATE TABLE weir_sink.stage_dacafea5f09af218_1_keys (id int NOT NULL, weir_order bigint);
INSERT INTO weir_sink.stage_dacafea5f09af218_1_keys VALUES (2, 3);
COMMENT ON TABLE weir_sink.stage_dacafea5f09af218_1_keys IS '1';
CREATE TABLE weir_sink.stage_dacafea5f09af218_1_uncovered (id int NOT NULL, weir_order bigint)`
	rowsTokenOfFormat2 = `{"jobUID":"job","checkpoint":7,"schema":"weir_sink",
"stage":"\"weir_sink\".\"stage_dacafea5f09af218_1_rows\"","rows":3,
"table":"\"public\".\"items\"","columns":["id","name"],"key":["id"]}`
	keysTokenOfFormat2 = `{"jobUID":"job","checkpoint":7,"schema":"weir_sink",
"stage":"\"weir_sink\".\"stage_dacafea5f09af218_1_keys\"","rows":1,
"table":"\"public\".\"items\"","columns":["id"],"key":["id"],"deletes":true}`
)

func TestStagesOfFormat2AreCommitted(t *testing.T) {
	db := testenv.Postgres(t)
	db.Exec(t, createItems+"; INSERT INTO items VALUES (2, 'old'), (3, 'kept');"+schemaOfFormat2)
	restored := firstPart("out", sinkTo[item](db, "items", "id"))
	restored.Mark = ledger.Mark{Line: "job", Number: 4, JobUID: "job", Checkpoint: 7}
	restored.Tokens = [][]byte{[]byte(rowsTokenOfFormat2), []byte(keysTokenOfFormat2)}
	attemptFrom(t, 2, restored)
	wantTable(t, db, "TABLE items ORDER BY id", "1|last", "3|kept")
	wantNoStages(t, db)
}
