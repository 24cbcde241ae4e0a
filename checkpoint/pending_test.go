package checkpoint

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/testenv"
)

func wantPending(t *testing.T, j job, want string) {
	t.Helper()
	sink := j.Manifest().Step("out").Sink
	if got := fmt.Sprintf("ready %s, open %s, inherited %s", sink.Ready, sink.Open, sink.Inherited); got != want {
		t.Errorf("the sink has %s; want %s", got, want)
	}
}

func TestUncommittedOutputReachesEveryHeir(t *testing.T) {
	theirs := newFolder(t)
	killed := start(t, theirs, Claim{})
	m := killed.prepare("closed")
	m.Step("out").Sink.Open = [][]byte{[]byte("rolling")}
	testenv.Check(t, killed.Commit(t.Context(), m))

	first, second, ofAnHeir, heir := newFolder(t), newFolder(t), newFolder(t), newFolder(t)
	testenv.Check(t, theirs.SaveLatest(t.Context(), first, "id"))
	testenv.Check(t, first.SaveLatest(t.Context(), second, "id"))
	start(t, heir, restoring(jobconfig.Restore{URL: first.URL()}))
	testenv.Check(t, heir.SaveLatest(t.Context(), ofAnHeir, "id"))

	for _, source := range []*Folder{theirs, first, second, heir, ofAnHeir} {
		f := newFolder(t)
		for range 2 { // the second time, the job has died before its commit
			j := start(t, f, restoring(jobconfig.Restore{URL: source.URL()}))
			wantPending(t, j, "ready [closed], open [], inherited [rolling]")
		}
	}
}

func TestACopyKeepsAnOldFormatUnlessThatWouldDropItsTokens(t *testing.T) {
	f := newFolder(t)
	m := start(t, f, Claim{}).checkpoint("a")
	m.Format = 1
	for source, want := range map[*Manifest]int{m: Format, m.Committed(): 1} {
		saved := newFolder(t)
		testenv.Check(t, f.Savepoint(t.Context(), source, saved, "id", nil))
		data, _, err := saved.load(t.Context(), savepointName)
		if err != nil || !strings.HasPrefix(string(data), fmt.Sprintf(`{"format":%d,`, want)) {
			t.Errorf("saved %.20s, %v; want format %d", data, err, want)
		}
	}
}

func TestGoingBackAcrossARestoreOffersTheOutputThatItLeftBehind(t *testing.T) {
	for name, other := range map[string]jobconfig.Restore{
		"an empty start": {Empty: true, Generation: 1},
		"a savepoint":    {URL: savepointOf(t, "saved").URL(), Generation: 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			j := start(t, f, Claim{Retain: 9})
			j.checkpoint("a")
			j.checkpoint("left behind")
			later := start(t, f, Claim{Retain: 9, Restore: other}).checkpoint("other")

			j = start(t, f, Claim{Retain: 9, Restore: jobconfig.Restore{Checkpoint: 1, Generation: 2}})
			wantPending(t, j, "ready [left behind], open [], inherited []")
			j = start(t, f, Claim{Retain: 9, Restore: jobconfig.Restore{Checkpoint: later.ID, Generation: 3}})
			wantPending(t, j, "ready [other], open [], inherited []")
		})
	}
}
