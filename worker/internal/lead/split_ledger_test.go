package lead

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/worker/graph"
)

// ledgerTrial runs a source's ledger against real storage, beside a plain map of what a checkpoint must hold.
type ledgerTrial struct {
	*testing.T
	random *rand.Rand
	folder *checkpoint.Folder
	head   *checkpoint.Head
	source *source
	// live is the truth, and stored what it was at the last checkpoint. Tasks still report those in unreported.
	live, stored, unreported splitSet
}

func (t *ledgerTrial) restart() {
	var restored *checkpoint.Manifest
	t.head = testenv.Must(t.folder.Claim(t.Context(), checkpoint.Claim{Accept: func(m *checkpoint.Manifest, _ bool) error {
		restored = m
		return nil
	}}))(t)
	t.source = newSource(sourceNode("in", graph.Source{}), 1, restored.Step("in"))
	if !reflect.DeepEqual(t.source.splits.known, t.stored) {
		t.Fatalf("%d splits were restored, and differ from the %d stored", len(t.source.splits.known), len(t.stored))
	}
	t.live, t.unreported = maps.Clone(t.stored), splitSet{}
}

func (t *ledgerTrial) list() {
	listing, share := graph.Listing{Again: time.Second}, t.random.Float64()
	d := t.source.discovery()
	for _, name := range slices.Sorted(maps.Keys(t.live)) {
		if !d.Known(name) {
			t.Fatalf("%s is not known", name)
		}
		if t.random.Float64() < share*share*share {
			listing.Forget = append(listing.Forget, name)
			if t.source.splits.known[name].Finished {
				delete(t.live, name)
			}
		}
	}
	for range t.random.IntN(40) {
		// Long names make few splits worth a file.
		split := graph.Split{Name: fmt.Sprint(t.random.IntN(400), strings.Repeat(".", 1000)), Size: t.random.Int64()}
		listing.Splits = append(listing.Splits, split)
		if _, known := t.live[split.Name]; !known {
			t.live[split.Name] = &checkpoint.SplitState{
				Name: split.Name, Size: split.Size, Latest: eventtime.None, Watermark: eventtime.None,
			}
		}
	}
	listed(t.T, t.source, listing)
}

func (t *ledgerTrial) checkpoint() {
	for _, name := range slices.Sorted(maps.Keys(t.live)) {
		if split := t.live[name]; !split.Finished && t.random.IntN(3) == 0 {
			finished := *split
			finished.Finished = true
			t.live[name], t.unreported[name] = &finished, &finished
		}
	}
	state, want := t.source.state(), maps.Clone(t.live)
	for _, split := range t.unreported {
		state.Splits = append(state.Splits, *split)
	}
	state.Splits = checkpoint.LatestSplits(state.Splits)
	if t.random.IntN(2) == 0 {
		t.list() // while the checkpoint is under way
	}
	outcome := t.random.IntN(6)
	if outcome == 0 {
		return // a worker's upload failed
	}
	step := checkpoint.Step{StepInfo: checkpoint.StepInfo{Name: "in"}, Source: state}
	m := &checkpoint.Manifest{ID: t.head.NextID(), MaxParallelism: 1, Steps: []checkpoint.Step{step}}
	testenv.Check(t, t.head.Commit(t.Context(), m))
	testenv.Check(t, t.head.Sweep(nil)(t.Context()))
	t.stored = want
	if outcome > 1 { // or else a sink's commit failed
		t.source.splits.complete(state)
		t.unreported = splitSet{}
	}
}

func TestEveryCheckpointHoldsExactlyTheSplitsOfItsMoment(t *testing.T) {
	for seed := range uint64(4) {
		trial := &ledgerTrial{T: t, random: rand.New(rand.NewPCG(seed, 0)), stored: splitSet{}}
		trial.folder = testenv.Must(checkpoint.OpenFolder("memory://"+t.TempDir(), objstore.Config{}))(t)
		for range 8 {
			trial.restart()
			for range 1 + trial.random.IntN(15) {
				trial.list()
				trial.checkpoint()
			}
		}
		trial.restart()
	}
}

func TestListingStateHasALimit(t *testing.T) {
	s := newSource(sourceNode("in", graph.Source{}), 1, nil)
	failure := s.take(graph.Listing{State: make([]byte, mostListingState+1)}, start)
	if failure == nil || !strings.Contains(failure.Message, "1 MiB") {
		t.Errorf("got %v", failure)
	}
}
