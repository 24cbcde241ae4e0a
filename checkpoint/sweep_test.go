package checkpoint

import (
	"slices"
	"testing"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/testenv"
)

func TestWhatCleanupSpares(t *testing.T) {
	head := &headRecord{Attempt: 5, LastID: 9, Checkpoints: []entry{{ID: 7, Manifest: "checkpoints/4/7-x.json"}}}
	n := needsOf(head, []Usage{
		{Worker: 0, Next: 12},
		{Worker: 0, Next: 10, Held: []string{"data/5/w0-2-x.sst"}},
		{Worker: 1, Next: 3, Held: []string{"data/4/w2-0-x.sst"}},
	})
	for why, tc := range map[string]struct {
		name  string
		spare bool
	}{
		"a retained manifest":                 {"checkpoints/4/7-x.json", true},
		"the manifest of a failed checkpoint": {"checkpoints/5/8-x.json", false},
		"the manifest of the next one":        {"checkpoints/5/10-x.json", true},
		"a zombie's manifest":                 {"checkpoints/4/10-x.json", false},
		"a file that a task holds":            {"data/5/w0-2-x.sst", true},
		"an old one that it still reads":      {"data/4/w2-0-x.sst", true},
		"one that it has let go":              {"data/5/w0-9-x.sst", false},
		"an upload after an acknowledgement":  {"data/5/w0-10-x.sst", true},
		"an upload of a silent worker":        {"data/5/w2-0-x.sst", true},
		"what a dead attempt uploaded":        {"data/4/w0-99-x.sst", false},
		"what it left half written":           {"data/4/.unfinished-X", false},
		"what this one is writing":            {"data/5/.unfinished-X", true},
		"an inherited file no longer named":   {"data/5/inherited-x.sst", false},
		"a later attempt's upload":            {"data/6/w0-0-x.sst", true},
		"a later attempt's inheritance":       {"data/6/inherited-x.sst", true},
		"a later attempt's manifest":          {"checkpoints/6/1-x.json", true},
		"somebody else's file":                {"data/1/part-0.jsonl", true},
	} {
		if got := n.spare(tc.name); got != tc.spare {
			t.Errorf("%s: spare(%q) = %v", why, tc.name, got)
		}
	}
}

func TestOnlyRetainedCheckpointsRemain(t *testing.T) {
	eachKind(t, func(t *testing.T, f *Folder) {
		dead := start(t, f, restoring(jobconfig.Restore{URL: savepointOf(t, "saved").URL()}))
		older := dead.checkpoint("a")
		dead.upload("left behind")
		j := start(t, f, Claim{Retain: 2})
		j.prepare("failed")
		newer := j.checkpoint("b")

		want := []string{headName}
		for _, link := range testenv.Must(f.listLinks(t.Context()))(t) {
			want = append(want, linkName(link))
		}
		for i, m := range []*Manifest{older, newer} {
			want = append(want, j.record.Checkpoints[i].Manifest)
			for file := range m.Files() {
				want = append(want, file.Name)
			}
		}
		if slices.Sort(want); !slices.Equal(names(t, f), want) {
			t.Errorf("the folder holds %q, want %q", names(t, f), want)
		}
	})
}

func TestALateCleanupHarmsNothing(t *testing.T) {
	f := newFolder(t)
	j := start(t, f, Claim{Retain: 3})
	j.checkpoint("a")
	early := j.upload("uploaded between checkpoints")
	late := j.Sweep([]Usage{j.files.Usage()})
	second := j.checkpoint("b")
	third := start(t, f, Claim{Retain: 3}).checkpoint("c")
	testenv.Check(t, f.put(t.Context(), early.Name, nil)) // the successor has swept it

	before := snapshot(t, f)
	if testenv.Check(t, late(t.Context())); snapshot(t, f) != before {
		t.Errorf("of checkpoints %d and %d, only %q remain", second.ID, third.ID, names(t, f))
	}
}

func TestCleanupWaitsOutAnUnreadableManifest(t *testing.T) {
	f := newFolder(t)
	first := start(t, f, Claim{Retain: 3})
	unreadable := first.checkpoint("a")
	first.checkpoint("b")
	testenv.Check(t, f.store.Delete(t.Context(), first.record.Checkpoints[0].Manifest))

	j := start(t, f, Claim{Retain: 3})
	testenv.Check(t, j.Commit(t.Context(), j.prepare("c")))
	wantFailure(t, j.Sweep(nil)(t.Context()), control.ReasonDamagedState, "is missing")
	stateOf(t, f, unreadable)
	if j.checkpoint("d"); exists(t, f, keyedFile(unreadable).Name) {
		t.Error("cleanup has not resumed")
	}
}

func TestPins(t *testing.T) {
	f := newFolder(t)
	j := start(t, f, Claim{})
	pinned := j.checkpoint("a")
	testenv.Check(t, j.Pin(t.Context(), 1, "one"))
	testenv.Check(t, j.Pin(t.Context(), 1, "two"))
	j.checkpoint("b")
	testenv.Check(t, j.Unpin(t.Context(), "one"))
	j.checkpoint("c")
	wantRetained(t, f, 1, 3)
	stateOf(t, f, pinned)
	testenv.WantError(t, j.Pin(t.Context(), 2, "three"), "no longer retained")
	testenv.Check(t, j.Unpin(t.Context(), "two"))
	wantRetained(t, f, 3)

	testenv.Check(t, j.Pin(t.Context(), 3, "dies with its attempt"))
	start(t, f, Claim{}).checkpoint("d")
	wantRetained(t, f, 4)
}
