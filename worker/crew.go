package worker

import (
	"slices"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/worker/internal/peer"
	"github.com/weirstream/weir/worker/internal/task"
)

// crew is one worker's tasks in one attempt.
type crew struct {
	attempt uint64
	tasks   []*task.Task

	// ack gathers the tasks' shares of the checkpoint under way.
	ackLock sync.Mutex
	ack     peer.Ack
	acked   int
}

func (a *attempt) startCrew(start *peer.Start, cleared <-chan struct{}) *crew {
	c := &crew{attempt: start.Attempt.Number}
	shared := &task.Shared{
		Graph: a.graph, Layout: a.layout, Attempt: start.Attempt, Stored: start.Steps, ReadAhead: a.readAhead,
		UploadTimeout: a.Job.Checkpoint.Timeout, Logger: a.worker.options.Logger, Changed: a.reportNow.Ring,
	}
	if a.folder != nil {
		shared.Files = a.folder.Files(start.Attempt.Number, a.Index)
	}
	shared.Acknowledge = func(id uint64, shares []peer.StepShare, err error) {
		ack, complete := c.gather(id, shares, err)
		if !complete {
			return
		}
		if shared.Files != nil {
			ack.Usage, ack.UploadedBytes = shared.Files.Usage(), shared.Files.UploadedBytes()
		}
		a.reports.Put(peer.Report{Ack: &ack})
	}
	for _, endpoint := range a.mesh.Endpoints {
		c.tasks = append(c.tasks, task.New(shared, slices.Index(a.stages, endpoint.Stage), endpoint))
	}

	a.goroutines.Go(func() {
		select {
		case <-cleared:
		case <-a.ctx.Done():
			return
		case <-time.After(stopWithin):
			a.worker.wedged.Store(true)
			a.fail(control.AsFailure(errStuck, control.ReasonWorkerLost))
			return
		}
		var err error
		shared.Engine, err = a.worker.resources.engineFor(a.Job.State, true)
		if err != nil {
			a.fail(control.AsFailure(err, control.ReasonStorage))
			return
		}
		for _, t := range c.tasks {
			a.goroutines.Go(func() { t.Run(a.ctx, a.fail) })
		}
	})
	return c
}

// gather adds one task's share, and returns the worker's acknowledgement after the last.
func (c *crew) gather(id uint64, shares []peer.StepShare, err error) (ack peer.Ack, complete bool) {
	c.ackLock.Lock()
	defer c.ackLock.Unlock()
	c.ack.Checkpoint, c.ack.Steps = id, append(c.ack.Steps, shares...)
	if err != nil && c.ack.Failure == nil {
		c.ack.Failure = control.AsFailure(err, control.ReasonStorage)
	}
	c.acked++
	if c.acked < len(c.tasks) {
		return peer.Ack{}, false
	}
	ack, c.ack, c.acked = c.ack, peer.Ack{}, 0
	return ack, true
}

// reports returns none for a nil crew.
func (c *crew) reports() []peer.TaskReport {
	if c == nil {
		return nil
	}
	reports := make([]peer.TaskReport, len(c.tasks))
	for i, t := range c.tasks {
		reports[i] = t.Report()
	}
	return reports
}

func (c *crew) running() bool {
	return !slices.ContainsFunc(c.reports(), func(r peer.TaskReport) bool { return !r.Running })
}
