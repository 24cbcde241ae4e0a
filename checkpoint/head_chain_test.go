package checkpoint

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
)

// createOnly is a store as HDFS is. It calls beforeLoad, if set, ahead of each Load.
type createOnly struct {
	objstore.Store
	beforeLoad func(name string)
}

func (s createOnly) Swap(ctx context.Context, name string, old objstore.Version, data []byte) (objstore.Version, error) {
	if old != objstore.Absent {
		return objstore.Absent, objstore.ErrCreateOnly
	}
	return s.Store.Swap(ctx, name, old, data)
}

func (s createOnly) Load(ctx context.Context, name string) ([]byte, objstore.Version, error) {
	if s.beforeLoad != nil {
		s.beforeLoad(name)
	}
	return s.Store.Load(ctx, name)
}

func asCreateOnly(t *testing.T, f *Folder) *Folder {
	view := reopen(t, f)
	view.store = createOnly{Store: f.store}
	return view
}

func (j job) checkpointOften(times int, text string) {
	for range times {
		j.checkpoint(text)
	}
}

// The longer pauses let the successor delete the very link that the zombie is about to create.
func TestAZombieIsFencedHoweverLongItPausesBeforeItsLink(t *testing.T) {
	for meanwhile := range 4 * keptLinks {
		f := asCreateOnly(t, newFolder(t))
		var pause func()
		zombie := start(t, hooked(t, f, func(call, _ string) error {
			if call == "Swap" && pause != nil {
				pause()
			}
			return nil
		}), Claim{})
		zombie.checkpoint("successor")
		pause = sync.OnceFunc(func() { start(t, f, Claim{}).checkpointOften(meanwhile, "successor") })
		if err := zombie.Commit(t.Context(), zombie.prepare("zombie")); !errors.Is(err, ErrFenced) {
			t.Fatalf("after %d checkpoints of its successor, the zombie's commit ended with %v", meanwhile, err)
		}
		wantLatest(t, f, "successor")
	}
}

func TestAReaderPassesOverALinkThatWasCreatedAgain(t *testing.T) {
	f := asCreateOnly(t, newFolder(t))
	j := start(t, f, Claim{})
	pause := sync.OnceFunc(func() {
		j.checkpointOften(3*keptLinks, "a")
		forged := testenv.Must(seal(&headRecord{Attempt: 99}))(t)
		testenv.Must(f.store.Swap(t.Context(), linkName(1), objstore.Absent, forged))(t)
	})
	reader := reopen(t, f)
	reader.store = createOnly{f.store, func(name string) {
		if name == linkName(1) {
			pause()
		}
	}}
	if h := testenv.Must(reader.readHead(t.Context()))(t); h.Attempt != 1 || h.LastID != 3*keptLinks {
		t.Errorf("read the head of attempt %d, with checkpoint %d", h.Attempt, h.LastID)
	}
}

func TestAChainStaysShort(t *testing.T) {
	f := asCreateOnly(t, newFolder(t))
	j := start(t, f, Claim{})
	for range 6 * keptLinks {
		j.checkpoint("a")
		if found := testenv.Must(f.listLinks(t.Context()))(t); len(found) >= 2*keptLinks {
			t.Fatalf("the chain has the links %v", found)
		}
	}
}

func TestClaimsOnANewChainGetAnAttemptEach(t *testing.T) {
	f := asCreateOnly(t, newFolder(t))
	var group sync.WaitGroup
	var attempts sync.Map
	for range 6 {
		view := reopenKeepingStore(t, f)
		group.Go(func() {
			h, err := view.Claim(t.Context(), Claim{})
			if err != nil {
				t.Error(err)
			} else if _, taken := attempts.LoadOrStore(h.Attempt(), true); taken {
				t.Errorf("two claims got attempt %d", h.Attempt())
			}
		})
	}
	group.Wait()
}

func TestAFolderKeepsItsKindOfHead(t *testing.T) {
	chained := newFolder(t)
	start(t, asCreateOnly(t, chained), Claim{UID: "a"}).checkpoint("a")
	start(t, chained, Claim{UID: "b"}).checkpoint("b")
	start(t, asCreateOnly(t, chained), Claim{UID: "c"}).wantState("b")

	plain := newFolder(t)
	start(t, plain, Claim{UID: "a"}).checkpoint("a")
	before := snapshot(t, plain)
	for _, uid := range []string{"a", "b"} {
		_, err := asCreateOnly(t, plain).Claim(t.Context(), Claim{UID: uid})
		wantFailure(t, err, control.ReasonInvalidJob, "restore from that folder")
	}
	if after := snapshot(t, plain); after != before {
		t.Errorf("the refused claims changed\n%s into\n%s", before, after)
	}
	heir := Claim{}
	heir.Restore.URL = plain.URL()
	start(t, asCreateOnly(t, newFolder(t)), heir).wantState("a")
}

func TestEarlierReleasesRefuseAChain(t *testing.T) {
	f := asCreateOnly(t, newFolder(t))
	start(t, f, Claim{})
	if marker, _, _ := f.load(t.Context(), headName); !bytes.HasPrefix(marker, fmt.Appendf(nil, `{"format":%d,`, Format)) {
		t.Errorf("%s holds %s", headName, marker)
	}
}

func TestADamagedChainNeverStartsEmptyByAccident(t *testing.T) {
	for name, damage := range map[string]func(*Folder){
		linkName(2): func(f *Folder) { rewrite(t, f, linkName(2), func(data []byte) []byte { return data[:9] }) },
		chainPrefix: func(f *Folder) { testenv.Check(t, f.store.Delete(t.Context(), linkName(1), linkName(2))) },
		headName:    func(f *Folder) { testenv.Check(t, f.store.Delete(t.Context(), headName)) },
	} {
		f := asCreateOnly(t, newFolder(t))
		start(t, f, Claim{}).checkpoint("a")
		damage(f)
		_, err := f.Claim(t.Context(), Claim{})
		wantFailure(t, err, control.ReasonDamagedState, name, "weir state copy")

		told := Claim{}
		told.Restore.Empty, told.Restore.Now = true, true
		j := start(t, f, told)
		j.wantState("")
		j.checkpoint("b")
		wantLatest(t, f, "b")
	}
}
