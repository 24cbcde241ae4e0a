package worker

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/statebackend"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/internal/lead"
)

// preparation readies a worker for a deployment that may follow.
type preparation struct {
	id      string
	cancel  context.CancelFunc
	done    chan struct{}
	outcome atomic.Pointer[control.Prepared]
}

// Prepare checks a job against its stored state, and fetches the files that this worker would own.
func (w *Worker) Prepare(request control.Preparation) error {
	if err := checkVersion(request.Version); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	previous := w.preparation
	switch {
	case w.closed:
		return errClosed
	case previous == nil:
	case previous.id == request.ID:
		return nil
	default:
		previous.cancel()
	}
	ctx, cancel := context.WithCancel(context.Background())
	p := &preparation{id: request.ID, cancel: cancel, done: make(chan struct{})}
	w.preparation = p
	go func() {
		defer close(p.done)
		if previous != nil {
			<-previous.done
		}
		outcome := &control.Prepared{ID: p.id}
		if err := w.prepare(ctx, request); err != nil {
			outcome.Failure = control.AsFailure(err, control.ReasonStorage)
		}
		p.outcome.Store(outcome)
		w.notify()
	}()
	return nil
}

func (w *Worker) prepare(ctx context.Context, request control.Preparation) error {
	job := request.Job.WithDefaults()
	layout, err := layoutOf(job.MaxParallelism, job.Slots, request.Workers, request.Index)
	if err != nil {
		return err
	}
	g, err := w.build(job)
	if err != nil {
		return control.AsFailure(err, control.ReasonInvalidJob)
	}
	folder, err := w.resources.folderFor(job)
	if err != nil || folder == nil {
		return err
	}
	stored, holder, err := peek(ctx, g, job, folder)
	if err != nil || stored == nil || holder != folder {
		return err // state from elsewhere gets new names on its way in, so fetching it now is no use
	}
	engine, err := w.resources.engineFor(job.State, false)
	if err != nil {
		return err
	}
	// The job runs on meanwhile and may retire files, so a long round is followed by one for their
	// successors. Whatever is still missing is read on demand.
	groups := keygroup.Owned(layout.Worker, layout.KeyGroups, layout.Workers)
	for round := 1; ; round++ {
		began := time.Now()
		if err := warm(ctx, engine, folder, stored, groups); err != nil {
			w.options.Logger.Info("not all state could be fetched ahead", "error", err)
		}
		if round == warmRounds || time.Since(began) < shortRound {
			return nil
		}
		stored, holder, err = peek(ctx, g, job, folder)
		if err != nil || stored == nil || holder != folder {
			return err
		}
	}
}

const (
	warmRounds = 3
	shortRound = time.Second
)

func warm(ctx context.Context, engine *statebackend.Engine, folder *checkpoint.Folder, stored *checkpoint.Manifest, groups keygroup.Range) error {
	var fetches errgroup.Group
	for i := range stored.Steps {
		fetches.Go(func() error { return engine.Warm(ctx, folder.Files(0, 0), &stored.Steps[i], groups) })
	}
	return fetches.Wait()
}

// peek returns the state that a job would take over, and the folder that holds it.
func peek(ctx context.Context, g *graph.Graph, job jobconfig.Config, folder *checkpoint.Folder) (stored *checkpoint.Manifest, holder *checkpoint.Folder, err error) {
	claim := lead.ClaimFor(job, func(offered *checkpoint.Manifest, applying bool) (err error) {
		stored, err = g.Restorable(job, offered, applying)
		return err
	})
	claim.Sequence = math.MaxUint64 // the deployment that follows will be newer than any so far
	_, holder, err = folder.Peek(ctx, claim)
	return stored, holder, err
}
