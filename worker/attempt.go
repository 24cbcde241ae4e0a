package worker

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/internal/exchange"
	"github.com/weirstream/weir/worker/internal/lead"
	"github.com/weirstream/weir/worker/internal/memory"
	"github.com/weirstream/weir/worker/internal/peer"
	"github.com/weirstream/weir/worker/internal/task"
)

const (
	// stopWithin is how long an ended attempt may take to let go of its state.
	stopWithin = 30 * time.Second
	// stopStuckWithin is that for one which ended because a step or sink did not return.
	stopStuckWithin = 3 * time.Second
)

var errStuck = errors.New("a step of an ended attempt has not returned; it may be stuck in a loop or a call")

// attempt is one worker's part in one deployment.
type attempt struct {
	control.Deployment
	worker *Worker
	// ctx ends with the attempt, and its cause is the attempt's failure.
	ctx    context.Context
	cancel context.CancelCauseFunc
	// goroutines counts all that the attempt starts, and done is closed after the last.
	goroutines sync.WaitGroup
	done       chan struct{}
	stoppedAt  atomic.Pointer[time.Time]

	// wired is closed once the fields up to the next blank line are set.
	wired     chan struct{}
	graph     *graph.Graph
	stages    []*graph.Stage
	layout    exchange.Layout
	mesh      *exchange.Mesh
	readAhead *memory.ReadAhead
	folder    *checkpoint.Folder
	// lead and followers are set on the first worker only.
	lead      *lead.Lead
	followers []*follower

	wishes  *peer.Mailbox[control.Wishes]
	orders  *peer.Mailbox[peer.Order]
	reports *peer.Mailbox[peer.Report]
	// reportNow asks for a report ahead of the next regular one.
	reportNow exchange.Signal
	crew      atomic.Pointer[crew]

	secretsChanged atomic.Bool

	draining atomic.Bool
	mayExit  chan struct{}
}

func startAttempt(w *Worker, d control.Deployment, predecessors []<-chan struct{}) *attempt {
	a := &attempt{
		Deployment: d, worker: w, done: make(chan struct{}), wired: make(chan struct{}), mayExit: make(chan struct{}),
		wishes:    peer.NewMailbox[control.Wishes](exchange.NewSignal()),
		orders:    peer.NewMailbox[peer.Order](exchange.NewSignal()),
		reports:   peer.NewMailbox[peer.Report](exchange.NewSignal()),
		reportNow: exchange.NewSignal(),
	}
	a.ctx, a.cancel = context.WithCancelCause(context.Background())
	go func() {
		defer close(a.done)
		cleared := make(chan struct{})
		a.goroutines.Go(func() {
			for _, predecessor := range predecessors {
				<-predecessor
			}
			close(cleared)
		})
		if err := a.wire(); err != nil {
			a.stop(control.AsFailure(err, control.ReasonInvalidJob))
		} else {
			a.connect()
			a.follow(cleared)
		}
		w.notify()
		a.goroutines.Wait()
		a.closeSources()
	}()
	return a
}

// stop ends the attempt. The first failure is the one that counts.
func (a *attempt) stop(failure *control.Failure) {
	now := time.Now()
	a.stoppedAt.CompareAndSwap(nil, &now)
	a.cancel(failure)
}

// fail ends the attempt by way of the lead. Stopping here and now would break this worker's
// streams, and the lead might hear of that before it hears of the cause.
func (a *attempt) fail(failure *control.Failure) {
	if a.Index == 0 {
		a.stop(failure)
	} else {
		a.reports.Put(peer.Report{Failure: failure})
	}
}

func (a *attempt) failure() *control.Failure {
	var failure *control.Failure
	errors.As(context.Cause(a.ctx), &failure)
	return failure
}

// layoutOf checks that a job can be spread over so many workers.
func layoutOf(keyGroups, slots, workers, index int) (exchange.Layout, error) {
	layout := exchange.Layout{Workers: workers, Slots: slots, Worker: index, KeyGroups: keyGroups}
	if layout.Tasks() < 1 || layout.Tasks() > keyGroups {
		return layout, control.Failf(control.ReasonInvalidJob,
			"parallelism times slots is %d, but must lie between 1 and maxParallelism, which is %d", layout.Tasks(), keyGroups)
	}
	return layout, nil
}

func (w *Worker) build(job jobconfig.Config) (g *graph.Graph, err error) {
	err = task.Catch(func() (err error) {
		g, err = w.options.Build(job)
		return err
	})
	return g, err
}

func (a *attempt) wire() (err error) {
	a.layout, err = layoutOf(a.Job.MaxParallelism, a.Job.Slots, len(a.Peers), a.Index)
	if err != nil {
		return err
	}
	a.watchSecrets()
	a.graph, err = a.worker.build(a.Job)
	if err != nil {
		return err
	}
	a.folder, err = a.worker.resources.folderFor(a.Job)
	if err != nil {
		return err
	}
	a.stages = a.graph.Stages()
	inFlight := memory.InFlight(a.Job.State.MemoryBytes)
	a.readAhead = memory.NewReadAhead(inFlight, a.graph)
	a.mesh = exchange.NewMesh(a.stages, a.layout, exchange.Budget{Bytes: inFlight, Overdrawn: a.readAhead.Overdrawn})
	if a.Index == 0 {
		a.followers = []*follower{{orders: a.orders}}
		for range a.Peers[1:] {
			a.followers = append(a.followers, &follower{orders: peer.NewMailbox[peer.Order](exchange.NewSignal())})
		}
		a.lead = lead.New(lead.Config{
			Graph: a.graph, Stages: a.stages, Deployment: a.Deployment, Layout: a.layout,
			Folder: a.folder, Storage: a.worker.options.Storage, Logger: a.worker.options.Logger,
			Send: func(worker int, order peer.Order) { a.followers[worker].orders.Put(order) },
			Fail: a.stop, Changed: a.worker.notify,
		})
	}
	close(a.wired)
	return nil
}

// connect starts the lead or joins it, and opens this worker's channels to others.
func (a *attempt) connect() {
	a.worker.peers.keepOnly(a.Peers)
	if a.lead == nil {
		a.goroutines.Go(a.joinLead)
	} else {
		a.goroutines.Go(func() { a.lead.Run(a.ctx) })
		a.goroutines.Go(a.serveOwnLead)
	}
	a.openTrunks()
}

// serveOwnLead is the first worker's link to the lead, and gives the others a time to join by.
func (a *attempt) serveOwnLead() {
	deadline := time.NewTimer(peer.JoinWithin)
	defer deadline.Stop()
	for {
		select {
		case <-a.ctx.Done():
			return
		case <-a.reports.Ready():
			for _, report := range a.reports.Take() {
				a.lead.Report(report)
			}
		case <-a.wishes.Ready():
			for _, wishes := range a.wishes.Take() {
				a.lead.Wish(wishes)
			}
		case <-deadline.C:
			for index, f := range a.followers {
				if index > 0 && !f.joined.Load() {
					a.stop(control.Failf(control.ReasonWorkerLost, "worker %d did not reach the lead within %v", index, peer.JoinWithin))
				}
			}
		}
	}
}

// follow carries out the lead's orders, and reports to it, until the attempt ends.
// Tasks start once cleared is closed: until then, an earlier attempt may hold the local state.
func (a *attempt) follow(cleared <-chan struct{}) {
	ticker := time.NewTicker(peer.ReportEvery(len(a.Peers)))
	defer ticker.Stop()
	allowExit := sync.OnceFunc(func() { close(a.mayExit) })
	for {
		report := peer.Report{}
		select {
		case <-a.ctx.Done():
			return
		case <-a.orders.Ready():
			for _, order := range a.orders.Take() {
				a.obey(order, cleared)
				if order.MayExit {
					allowExit()
				}
			}
			continue
		case <-ticker.C:
			report.Routine = true
		case <-a.reportNow:
		}
		report.Draining, report.Tasks = a.draining.Load(), a.crew.Load().reports()
		a.reports.Put(report)
	}
}

func (a *attempt) obey(order peer.Order, cleared <-chan struct{}) {
	if order.Start != nil {
		a.crew.Store(a.startCrew(order.Start, cleared))
	}
	if len(order.Lost) > 0 {
		a.folder.MarkLost(order.Lost)
	}
	if c := a.crew.Load(); c != nil {
		for _, t := range c.tasks {
			t.Obey(order)
		}
	}
}

func (a *attempt) closeSources() {
	if a.graph == nil {
		return
	}
	for _, node := range a.graph.Nodes {
		if node.Source != nil && node.Source.Close != nil {
			if err := task.Catch(node.Source.Close); err != nil {
				a.worker.options.Logger.Warn("closing a source failed", "source", node.Name, "error", err)
			}
		}
	}
}

func (a *attempt) status() control.Status {
	status := control.Status{Phase: control.Starting}
	select {
	case <-a.wired:
		if a.lead != nil {
			status = a.lead.Status()
		} else if c := a.crew.Load(); c != nil {
			status.Attempt = c.attempt
			if c.running() {
				status.Phase = control.Running
			}
		}
	default:
	}
	status.Sequence, status.SecretsChanged = a.Sequence, a.secretsChanged.Load()
	// What happens to a finished job's workers afterwards changes nothing about it.
	if failure := a.failure(); failure != nil && status.Phase != control.Finished {
		status.Phase, status.Failure = control.Failed, failure
	}
	return status
}

// patience is how long the attempt, which has ended, may take to let go.
func (a *attempt) patience() time.Duration {
	if failure := a.failure(); failure != nil && failure.Stuck {
		return stopStuckWithin
	}
	return stopWithin
}

// stuck reports whether the attempt ended long ago and still has not let go. Only a restart helps then.
func (a *attempt) stuck() bool {
	select {
	case <-a.done:
		return false
	default:
		stoppedAt := a.stoppedAt.Load()
		return stoppedAt != nil && time.Since(*stoppedAt) > a.patience()
	}
}
