package fleet

import (
	"context"
	"reflect"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/control"
)

const (
	// silenceLimit is how many heartbeats a worker may miss, and strangerLimit how many before its first.
	silenceLimit  = 12
	strangerLimit = 24
	// retryDelay is the wait after a call or a watch has failed.
	retryDelay = 100 * time.Millisecond
)

// link is the connection to one worker.
type link struct {
	endpoint Endpoint
	client   *control.Client
	stop     func()
	wake     func()
	nudge    chan struct{}

	mu        sync.Mutex
	status    *control.Status
	connected bool
	missed    int
	// pacedFrom is when the newest checkpoint was seen to start or, before the first, the attempt to run.
	pacedFrom time.Time

	// deployment and preparation are set until they are sent.
	deployment  *control.Deployment
	preparation *control.Preparation
	// awaited is the sequence of a deployment that the worker has yet to confirm.
	awaited     uint64
	deployError string
	preparedID  string
	refusal     *control.Prepared
	wishes      control.Wishes
	granted     control.Wishes
	pace        Pace
}

func (l *link) report() Report {
	limit := silenceLimit
	if l.status == nil {
		limit = strangerLimit
	}
	silent := l.missed >= limit
	report := Report{Status: l.status, Live: l.connected && !silent, Silent: silent, Deploying: l.awaited != 0, DeployError: l.deployError}
	report.Overdue = l.missed >= silenceLimit
	if l.status != nil && l.refusal != nil && l.refusal.ID == l.preparedID {
		refused := *l.status
		refused.Prepared = l.refusal
		report.Status = &refused
	}
	return report
}

// update changes the link, and wakes the reconciler if that changed the report in substance.
func (l *link) update(change func()) {
	l.mu.Lock()
	before := l.report()
	change()
	after := l.report()
	l.mu.Unlock()
	if before == after {
		return
	}
	before.Status, after.Status = substance(before.Status), substance(after.Status)
	if !reflect.DeepEqual(before, after) {
		l.wake()
	}
}

// substance is a status without the figures that change all the time.
func substance(status *control.Status) *control.Status {
	if status == nil || status.Lead == nil {
		return status
	}
	lead := status.Lead
	kept := *status
	kept.Lead = &control.LeadStatus{
		Checkpoints:     min(lead.Checkpoints, 1),
		CheckpointError: lead.CheckpointError,
		Hold:            lead.Hold,
		ReleasedHold:    lead.ReleasedHold,
		Savepoints:      map[string]control.SavepointStatus{},
	}
	for id, savepoint := range lead.Savepoints {
		kept.Lead.Savepoints[id] = control.SavepointStatus{Done: savepoint.Done, Error: savepoint.Error}
	}
	return &kept
}

func (l *link) watch(ctx context.Context) {
	defer l.client.Close()
	for ctx.Err() == nil {
		_ = l.client.Watch(ctx, l.hear) // why it broke shows in the pod's status, or as silence
		l.update(func() {
			// Whoever answers next may be a new process, which knows nothing of what was sent.
			l.connected, l.awaited = false, 0
			l.deployment, l.preparedID, l.granted = nil, "", control.Wishes{}
		})
		select {
		case <-ctx.Done():
		case <-time.After(retryDelay):
		}
	}
}

func (l *link) hear(status control.Status) {
	l.update(func() {
		if status.Lead != nil && !samePace(l.status, &status) {
			l.pacedFrom = time.Now()
			l.nudgeSender()
		}
		if !l.connected {
			l.nudgeSender()
		}
		l.status, l.connected, l.missed = &status, true, 0
		if status.Sequence >= l.awaited {
			l.awaited = 0
		}
	})
}

// samePace reports whether a lead is still in the same attempt and phase, and has started no checkpoint since.
func samePace(was, now *control.Status) bool {
	if was == nil || was.Lead == nil {
		return false
	}
	return was.Sequence == now.Sequence && was.Phase == now.Phase && was.Lead.LastStarted == now.Lead.LastStarted
}

// countSilence counts ticks rather than time, so that a pause of the operator itself condemns no worker.
func (l *link) countSilence(ctx context.Context) {
	ticker := time.NewTicker(control.Heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			l.update(func() { l.missed++ })
		}
	}
}
