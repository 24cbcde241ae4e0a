package streamtest

import (
	"encoding/json"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/statebackend"
	"github.com/weirstream/weir/statebackend/inspect"
	"github.com/weirstream/weir/worker/graph"
)

// A Snapshot is a checkpoint of a [Harness]: its state, timers, watermarks and clock.
// It can be restored any number of times, until the test that called [New] ends.
type Snapshot struct {
	storage  *storage
	manifest *checkpoint.Manifest
	now      int64
}

// storage is the folder that a harness shares with all that are restored from it.
type storage struct {
	folder *checkpoint.Folder
	// serial numbers attempts and checkpoints alike.
	serial atomic.Uint64
}

func newStorage(t testing.TB) (*storage, error) {
	folder, err := checkpoint.OpenFolder(t.TempDir(), objstore.Config{})
	return &storage{folder: folder}, err
}

func (s *storage) nextAttempt() (uint64, *checkpoint.Files) {
	attempt := s.serial.Add(1)
	return attempt, s.folder.Files(attempt, 0)
}

// Snapshot takes a checkpoint. The job goes on.
func (h *Harness) Snapshot() *Snapshot {
	h.t.Helper()
	snapshot := &Snapshot{storage: h.storage, now: h.now}
	h.do(func() { snapshot.manifest = h.attempt.checkpoint() })
	return snapshot
}

// Rescale takes a checkpoint, and continues from it with n tasks for each step.
func (h *Harness) Rescale(n int) {
	h.t.Helper()
	if err := checkTasks(n); err != nil {
		h.t.Fatal(err)
	}
	h.do(func() {
		stored := h.attempt.checkpoint()
		h.attempt.close()
		h.start(n, stored)
	})
}

// Entries takes a checkpoint, and counts what the named step has in it: values, elements of lists and
// maps, and timers, without what has expired. Use it to test that a step frees its state.
func (h *Harness) Entries(step string) (n int) {
	h.t.Helper()
	h.Counts(step) // refuses an unknown name
	h.do(func() {
		manifest := h.attempt.checkpoint()
		stored, err := inspect.Open(h.attempt.files, manifest)
		check(err)
		err = stored.Scan(h.attempt.ctx, manifest.Step(step), func(row *inspect.Row) error {
			if !row.Expired {
				n++
			}
			return nil
		})
		check(errors.Join(err, stored.Close()))
	})
	return n
}

func (a *attempt) checkpoint() *checkpoint.Manifest {
	m := checkpoint.Manifest{
		Format: checkpoint.Format, ID: a.h.storage.serial.Add(1), Time: a.h.Now(), MaxParallelism: keygroup.DefaultCount,
	}
	a.pass(true)
	a.eachOperator(func(op *graph.Operator) {
		if op.Prepare != nil {
			op.Prepare(graph.Barrier{Checkpoint: m.ID})
		}
	})
	for _, s := range a.stages {
		for i, node := range s.Nodes {
			step := checkpoint.Step{StepInfo: statebackend.Numbered(a.stored.Step(node.Name), node.StepInfo)}
			if node.Source != nil {
				step.Source = &checkpoint.SourceState{Splits: []checkpoint.SplitState{
					{Latest: s.clock.Latest, Watermark: s.clock.Watermark, Finished: s.ended},
				}}
			}
			for index, t := range s.tasks {
				a.running = node
				if t.states[i] != nil {
					part := a.upload(t.states[i], m.ID)
					part.Groups = keygroup.Owned(index, keygroup.DefaultCount, len(s.tasks))
					step.Parts = append(step.Parts, part)
				}
			}
			m.Steps = append(m.Steps, step)
		}
	}
	a.running = nil

	// A restore sees only what a manifest keeps.
	data, err := json.Marshal(m)
	check(err)
	var stored checkpoint.Manifest
	check(json.Unmarshal(data, &stored))
	return &stored
}

// upload cuts one state, and does its background duty until the cut is stored.
func (a *attempt) upload(state *statebackend.Backend, id uint64) (part checkpoint.Part) {
	cut, done := state.Cut(id), make(chan error, 1)
	go func() {
		var err error
		part, err = cut.Upload(a.ctx)
		done <- err
	}()
	for {
		more := state.Work()
		if more {
			continue
		}
		select {
		case err := <-done:
			check(err)
			part.Watermark = state.Watermark()
			return part
		case <-time.After(time.Millisecond):
		}
	}
}
