//go:build iceberg

package iceberg

import (
	"fmt"
	"net/http"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/iceberg"
	"github.com/weirstream/weir/internal/ledger"
	"github.com/weirstream/weir/internal/testenv"
)

// An attempt plays the lead and the one task of a job, so that a test decides what happens when.
type attempt struct {
	*lake
	ledger.Attempt
	sink   *iceberg.Sink
	writer *iceberg.Writer
	// state is what the last checkpoint holds of the sink.
	state     ledger.Part
	committed ledger.Mark
}

func (l *lake) config() iceberg.Config {
	columns := iceberg.Fields{
		{Name: "id", Required: true, Type: iceberg.Type{Kind: iceberg.Long}}, {Name: "v", Type: iceberg.Type{Kind: iceberg.String}},
	}
	return iceberg.Config{
		Catalog: iceberg.Catalog{URI: l.url}, Table: iceberg.Name{l.namespace, "t"}, Key: []string{"id"},
		Create: true, PartitionBy: []string{"truncate(10, id)"}, Row: iceberg.Type{Kind: iceberg.Struct, Fields: columns},
	}
}

var noState = ledger.Part{Step: "out", Mark: ledger.Mark{Line: "job"}}

func (l *lake) restore(config iceberg.Config, by ledger.Attempt, state ledger.Part) (*attempt, error) {
	a := &attempt{lake: l, Attempt: by, sink: iceberg.NewSink(config), committed: state.Mark}
	if state.OpenMark.Number > 0 {
		a.committed = state.OpenMark
	}
	err := a.sink.Recover(l.Context(), by, []ledger.Part{state})
	if err != nil {
		return nil, err
	}
	task := iceberg.Task{JobUID: by.JobUID, Step: state.Step, Attempt: by.Number, CheckpointInterval: time.Second}
	a.writer = testenv.Must(a.sink.NewWriter(l.Context(), task))(l)
	l.Cleanup(func() { l.check(a.writer.Close()) })
	return a, nil
}

func numbered(number uint64) ledger.Attempt { return ledger.Attempt{JobUID: "job", Number: number} }

func (l *lake) start(config iceberg.Config, number uint64, state ledger.Part) *attempt {
	l.Helper()
	return testenv.Must(l.restore(config, numbered(number), state))(l)
}

// put deletes the row if v is empty.
func (a *attempt) put(id int64, v string) {
	a.Helper()
	a.check(a.writer.Write([]iceberg.Value{iceberg.OfInt(id), iceberg.OfBytes(v)}, v == ""))
}

func (a *attempt) checkpoint(id uint64) ledger.Part {
	a.Helper()
	ready, open, err := a.writer.Prepare(id, false)
	a.check(err)
	a.state = ledger.Part{Step: "out", Mark: a.committed, Tokens: append(a.state.Tokens, ready...), Open: open}
	if len(a.state.Tokens) > 0 {
		a.state.Mark = a.committed.Next(a.JobUID, id)
	}
	if len(open) > 0 {
		a.state.OpenMark = a.state.Mark.Next(a.JobUID, id)
	}
	return a.state
}

func (a *attempt) commit() error {
	err := a.sink.Record(a.Context(), a.Attempt, []ledger.Part{{Step: "out", Mark: a.state.Mark, Tokens: a.state.Tokens}})
	if err == nil {
		a.committed, a.state.Tokens = a.state.Mark, nil
	}
	return err
}

// commitRow puts a row, and commits it with a checkpoint, which it returns.
func (a *attempt) commitRow(checkpoint uint64, id int64, v string) ledger.Part {
	a.Helper()
	a.put(id, v)
	state := a.checkpoint(checkpoint)
	a.check(a.commit())
	return state
}

func row(id int, v string) string { return fmt.Sprintf(`{"id":%d,"v":%q}`, id, v) }

func TestTheIntervalsOfFailedCheckpointsApplyInOrder(t *testing.T) {
	l := newLake(t)
	a := l.start(l.config(), 1, noState)
	a.commitRow(1, 3, "stays until 3")
	a.put(1, "first")
	a.put(2, "is deleted later")
	a.checkpoint(2)
	a.put(1, "")
	a.put(2, "")
	a.put(3, "")
	a.checkpoint(3)
	a.put(1, "is replaced at once")
	a.commitRow(4, 1, "last")
	l.wantRows(row(1, "last"))
	l.wantSnapshots(2)
	l.do("compact", "")
	a.commitRow(5, 1, "after the compaction")
	l.wantRows(row(1, "after the compaction"))
}

func TestARestoreCommitsOnceAlsoAfterItsSnapshotHasExpired(t *testing.T) {
	l := newLake(t)
	config := l.config()
	config.Key = nil
	a := l.start(config, 1, noState)
	a.put(1, "once")
	state := a.checkpoint(1)
	l.start(config, 2, state)
	l.do("append", "7")
	l.do("compact", "")
	l.do("expire", "")
	l.start(config, 3, state)
	l.wantRows(row(1, "once"), `{"id":7,"v":null}`)
	l.wantSnapshots(1)
}

func TestADisplacedLeadCommitsNothing(t *testing.T) {
	l := newLake(t)
	zombie := l.start(l.config(), 1, noState)
	zombie.put(1, "old")
	state := zombie.checkpoint(1)
	// It falls asleep with its request on the way.
	l.onNextSnapshot(func(w http.ResponseWriter, r *http.Request, catalog http.Handler) {
		l.start(l.config(), 2, state).commitRow(2, 1, "new")
		catalog.ServeHTTP(w, r)
	})
	testenv.WantError(t, zombie.commit(), "attempt 2 has taken")
	l.wantRows(row(1, "new"))
	l.wantSnapshots(2)
}

func TestACommitIsTriedAgainAfterAnotherWriterAndACompaction(t *testing.T) {
	l := newLake(t)
	a := l.start(l.config(), 1, noState)
	a.commitRow(1, 1, "old")
	rivals := []string{"append", "compact"}
	l.onSnapshots(func(w http.ResponseWriter, r *http.Request, catalog http.Handler) {
		if len(rivals) > 0 {
			l.do(rivals[0], "7")
			rivals = rivals[1:]
		}
		catalog.ServeHTTP(w, r)
	})
	a.commitRow(2, 1, "new")
	l.wantRows(row(1, "new"), `{"id":7,"v":null}`)
	l.wantSnapshots(4)
}

func TestACommitWhoseAnswerIsLostHappensOnce(t *testing.T) {
	l := newLake(t)
	config := l.config()
	config.Key = nil
	a := l.start(config, 1, noState)
	l.onNextSnapshot(func(_ http.ResponseWriter, r *http.Request, catalog http.Handler) { testenv.LoseReply(r, catalog) })
	a.commitRow(1, 1, "a")

	// This time the lead gives up, and its next checkpoint has the same token again.
	before := a.committed
	a.put(2, "b")
	lost := a.checkpoint(2)
	a.check(a.commit())
	a.committed, a.state = before, lost
	a.put(3, "c")
	l.start(config, 2, a.checkpoint(3))
	l.wantRows(row(1, "a"), row(2, "b"), row(3, "c"))
	l.wantSnapshots(3)
}

func TestATableThatIsAheadIsRefusedUnlessAccepted(t *testing.T) {
	l := newLake(t)
	a := l.start(l.config(), 1, noState)
	older := a.commitRow(1, 1, "a")
	a.commitRow(2, 2, "b")
	for _, state := range []ledger.Part{noState, older} {
		testenv.WantError(t, a.sink.Vet(t.Context(), numbered(0), []ledger.Part{state}), "is ahead", "checkpoint 2")
		_, err := l.restore(l.config(), numbered(2), state)
		testenv.WantError(t, err, "is ahead", "acceptDestinations")
	}
	testenv.Must(l.restore(l.config(), ledger.Attempt{JobUID: "job", Number: 2, GoOn: true}, older))(t)
	l.start(l.config(), 3, older).commitRow(3, 2, "again")
	l.wantRows(row(1, "a"), row(2, "again"))
}

func TestACommitIntervalSharesASnapshotAndItsFiles(t *testing.T) {
	l := newLake(t)
	config := l.config()
	config.CommitInterval = 4 * time.Second
	a := l.start(config, 1, noState)
	for id := range uint64(3) {
		a.put(1, fmt.Sprint("at ", id+1))
		a.checkpoint(id + 1)
	}
	l.wantSnapshots(0)
	a.commitRow(4, 2, "at 4")
	l.wantRows(row(1, "at 3"), row(2, "at 4"))
	if files := l.files("data/*/*"); len(files) != 2 {
		t.Errorf("want a file of rows and one of deletes, and no journal, but got %q", files)
	}

	a.put(1, "at 5")
	older := a.checkpoint(5)
	a.put(2, "")
	state := a.checkpoint(6)
	a.put(3, "is lost with its attempt")
	a.checkpoint(7)
	l.start(config, 2, state)
	l.start(config, 3, state)
	l.wantRows(row(1, "at 5"))
	l.wantSnapshots(2)
	if files := l.files("data/weir-journal/*"); len(files) > 0 {
		t.Errorf("the journal is still there: %q", files)
	}
	_, err := l.restore(config, numbered(4), older)
	testenv.WantError(t, err, "is ahead")
}

func TestDeletesReachTheRowsOfAnEarlierPartitioning(t *testing.T) {
	l := newLake(t)
	a := l.start(l.config(), 1, noState)
	a.put(2, "old")
	state := a.commitRow(1, 1, "old")
	l.do("bucket", "id")
	a = l.start(l.config(), 2, state)
	a.put(2, "")
	a.commitRow(2, 1, "new")
	l.wantRows(row(1, "new"))
	l.audit()
}

func TestManifestsAreMergedAndKeepTheirOrder(t *testing.T) {
	l := newLake(t)
	config := l.config()
	config.Properties = map[string]string{"commit.manifest.min-count-to-merge": "3"}
	a := l.start(config, 1, noState)
	for i := range 9 {
		a.commitRow(uint64(i+1), int64(i%4*10-10), strconv.Itoa(i))
	}
	l.do("expire", "")
	l.wantRows(row(-10, "8"), row(0, "5"), row(10, "6"), row(20, "7"))
	l.audit()
	if manifests := l.files("metadata/weir-*"); len(manifests) > 6 {
		t.Errorf("the table has %d manifests", len(manifests))
	}
}

func TestFilesThatWereTakenForOrphansAreNamed(t *testing.T) {
	l := newLake(t)
	a := l.start(l.config(), 1, noState)
	a.put(1, "a")
	state := a.checkpoint(1)
	for _, file := range l.files("data/*/*") {
		l.check(os.Remove(file))
	}
	_, err := l.restore(l.config(), numbered(2), state)
	testenv.WantError(t, err, "were deleted before they reached", ".parquet", "acceptDestinations")
	testenv.Must(l.restore(l.config(), ledger.Attempt{JobUID: "job", Number: 2, GoOn: true}, state))(t).commitRow(2, 2, "b")
	l.wantRows(row(2, "b"))
}

func TestRowsReachTheTableThatTheyWereWrittenFor(t *testing.T) {
	former, present := newLake(t), newLake(t)
	a := former.start(former.config(), 1, noState)
	a.put(1, "former")
	state := a.checkpoint(1)
	present.start(present.config(), 2, state)
	present.start(present.config(), 3, state).commitRow(2, 2, "present")
	former.wantRows(row(1, "former"))
	present.wantRows(row(2, "present"))
}
