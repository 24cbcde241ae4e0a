// Package lead directs one attempt of a job: it claims the head, deals out splits, takes
// checkpoints one at a time, commits sinks after each head write, and makes savepoints.
//
// One goroutine owns all of a [Lead]'s fields. Anything slow runs on another and posts its
// result back, so the loop always answers.
package lead

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/internal/exchange"
	"github.com/weirstream/weir/worker/internal/peer"
	"github.com/weirstream/weir/worker/internal/round"
)

// Config is what a lead works with.
type Config struct {
	Graph      *graph.Graph
	Stages     []*graph.Stage
	Deployment control.Deployment
	Layout     exchange.Layout
	// Folder is nil when nothing is kept. Storage opens the destinations of savepoints.
	Folder  *checkpoint.Folder
	Storage objstore.Config
	Logger  *slog.Logger

	// Send queues an order for a worker.
	Send func(worker int, order peer.Order)
	// Fail ends the attempt.
	Fail func(*control.Failure)
	// Changed is called when the status has changed in more than its figures.
	Changed func()
}

// Lead directs an attempt.
type Lead struct {
	Config
	inbox  *peer.Mailbox[func(context.Context)]
	latest atomic.Pointer[control.Status]
	// helpers counts the goroutines that do slow work.
	helpers sync.WaitGroup
	// headLock makes those goroutines take turns at the head.
	headLock sync.Mutex
	head     *checkpoint.Head

	attempt graph.Attempt
	// stored is the state that the attempt started from, and last the newest complete manifest.
	stored, last *checkpoint.Manifest
	// origin is the folder of the job whose checkpoint this very attempt took over, if it did.
	origin string
	// destinations holds where sinks write, by name.
	destinations map[string]string
	sources      []*source
	views        map[string]peer.SourceView
	viewed       time.Time
	// tablesLoaded means that every task has processed the initial content of all preloaded sources.
	tablesLoaded bool
	// tasks holds the latest reports, by stage and task.
	tasks [][]peer.TaskReport
	// recordsAhead is what the tasks that the barrier had not reached had last counted.
	recordsAhead int64

	wishes   control.Wishes
	draining bool
	schedule schedule
	// rounds is set once the attempt has started, and draft belongs to the latest round.
	rounds     *round.Core
	draft      *draft
	savepoints map[string]*savepoint
	// calls holds the sinks whose Commit or Abort is running.
	calls         sync.Map
	storage       storageWatch
	uploadedBytes int64
	sweeping      atomic.Bool
	acknowledging atomic.Bool
	// pinning counts pins under way. No checkpoint starts meanwhile, as it could retire the one to be pinned.
	pinning atomic.Int32

	phase  control.Phase
	status control.LeadStatus
}

// New returns a lead that queues reports and wishes until it runs.
func New(config Config) *Lead {
	l := &Lead{
		Config: config, inbox: peer.NewMailbox[func(context.Context)](make(chan struct{}, 1)),
		phase: control.Starting, savepoints: map[string]*savepoint{},
		status: control.LeadStatus{JobName: config.Deployment.Job.Name, Workers: config.Layout.Workers},
	}
	for range config.Stages {
		l.tasks = append(l.tasks, make([]peer.TaskReport, config.Layout.Tasks()))
	}
	l.destinations = destinationsOf(config.Graph)
	l.publish()
	return l
}

// Run directs the attempt until ctx ends.
func (l *Lead) Run(ctx context.Context) {
	defer l.helpers.Wait()
	if l.Folder != nil {
		l.storage.expect()
		l.helpers.Go(func() { l.storage.run(ctx, l.Folder, l.Changed) })
	}
	if err := l.start(ctx); err != nil {
		l.Fail(asFailure(err))
		return
	}
	ticker := time.NewTicker(peer.ReportEvery(l.Layout.Workers))
	defer ticker.Stop()
	for {
		before := l.substance()
		for _, act := range l.inbox.Take() {
			act(ctx)
		}
		l.advance(ctx, time.Now())
		l.publish()
		if l.substance() != before {
			l.Changed()
		}
		select {
		case <-ctx.Done():
			return
		case <-l.inbox.Ready():
		case <-ticker.C:
		}
	}
}

// advance does whatever the reports and wishes so far call for.
func (l *Lead) advance(ctx context.Context, now time.Time) {
	if l.phase == control.Starting && l.allTasks(func(t peer.TaskReport) bool { return t.Running }) {
		l.phase, l.status.RunningSince = control.Running, now
		l.schedule.lastStart = now
		l.rounds.Excuse(now)
		l.storage.answered()
	}
	if l.phase != control.Finished {
		l.directSources(ctx, now)
		l.tendHold(now)
	}
	l.tendSavepoints(ctx, now)
	l.watchProgress(ctx, now)
	idle := l.rounds.Current() == nil && l.pinning.Load() == 0
	if idle && (l.phase == control.Running || l.phase == control.Held) {
		if purpose, ok := l.schedule.decide(now, l.interval(), l.demands()); ok {
			l.perform(ctx, l.rounds.Begin(now, purpose))
		}
	}
}

// interval is the job's, unless that would miss the deadline.
func (l *Lead) interval() time.Duration {
	settings := l.Deployment.Job.Checkpoint
	return min(settings.Interval, settings.Deadline()/2)
}

// Report takes a worker's report. It may be called from any goroutine.
func (l *Lead) Report(report peer.Report) {
	if report.Failure != nil {
		l.Fail(report.Failure)
		return
	}
	l.inbox.Put(func(ctx context.Context) {
		for _, task := range report.Tasks {
			l.tasks[task.Stage][task.Task] = task
			for _, s := range l.sources {
				if s.node == l.Stages[task.Stage].Head() && task.Running {
					s.reports[task.Task] = task.Source
				}
			}
		}
		l.draining = l.draining || report.Draining
		if report.Draining && (l.phase != control.Running || l.schedule.released == drainHold) {
			l.tellAll(peer.Order{MayExit: true})
		}
		if report.Ack != nil {
			l.perform(ctx, l.rounds.Acknowledge(time.Now(), *report.Ack))
		}
	})
}

// Wish replaces the operator's wishes. It may be called from any goroutine.
func (l *Lead) Wish(wishes control.Wishes) {
	l.inbox.Put(func(context.Context) { l.wishes = wishes })
}

// Displaced returns why, if another attempt has claimed the head. Run must have returned.
func (l *Lead) Displaced(ctx context.Context) error {
	if l.head == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, courtesyTimeout)
	defer cancel()
	if err := l.head.Check(ctx); errors.Is(err, checkpoint.ErrFenced) {
		return err
	}
	return nil
}

func (l *Lead) allTasks(holds func(peer.TaskReport) bool) bool {
	for _, stage := range l.tasks {
		for _, task := range stage {
			if !holds(task) {
				return false
			}
		}
	}
	return true
}

func (l *Lead) tellAll(order peer.Order) {
	for worker := range l.Layout.Workers {
		l.Send(worker, order)
	}
}

// aside runs slow work on another goroutine, and then what that work returns on the lead's.
func (l *Lead) aside(work func() (then func(context.Context))) {
	l.helpers.Go(func() { l.inbox.Put(work()) })
}

func (l *Lead) withHead(use func(*checkpoint.Head) error) error {
	l.headLock.Lock()
	defer l.headLock.Unlock()
	return use(l.head)
}

// asFailure keeps the reason of an error that has one. The rest come from storage.
func asFailure(err error) *control.Failure {
	return control.AsFailure(err, control.ReasonStorage)
}

var errNothingKept = errors.New("the job has no checkpoint storage")

// unlessBusy runs a chore on another goroutine, unless its last run is still going.
func (l *Lead) unlessBusy(busy *atomic.Bool, chore func()) {
	wasIdle := busy.CompareAndSwap(false, true)
	if wasIdle {
		l.helpers.Go(func() {
			defer busy.Store(false)
			chore()
		})
	}
}
