package fleet

import (
	"context"
	"reflect"
	"time"

	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/control"
)

// callTimeout bounds a call. Workers answer without waiting for any work.
const callTimeout = 10 * time.Second

func (l *link) nudgeSender() {
	select {
	case l.nudge <- struct{}{}:
	default:
	}
}

// send delivers whatever the worker has not been told yet.
func (l *link) send(ctx context.Context) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.nudge:
		case <-timer.C:
		}
		callCtx, cancel := context.WithTimeout(ctx, callTimeout)
		l.sendDeployment(callCtx)
		l.sendPreparation(callCtx)
		if again := l.sendWishes(callCtx); again > 0 {
			timer.Reset(again)
		}
		cancel()
	}
}

// sendDeployment tries once. If that fails the attempt has failed, and another is decided on.
func (l *link) sendDeployment(ctx context.Context) {
	l.mu.Lock()
	deployment := l.deployment
	l.deployment = nil
	l.mu.Unlock()
	if deployment == nil {
		return
	}
	if err := l.client.Deploy(ctx, *deployment); err != nil {
		l.update(func() {
			if l.awaited == deployment.Sequence {
				l.awaited, l.deployError = 0, status.Convert(err).Message()
			}
		})
	}
}

func (l *link) sendPreparation(ctx context.Context) {
	l.mu.Lock()
	preparation := l.preparation
	l.preparation = nil
	l.mu.Unlock()
	if preparation == nil {
		return
	}
	if err := l.client.Prepare(ctx, *preparation); err != nil {
		l.update(func() {
			failure := &control.Failure{Reason: control.ReasonWorkerLost, Message: status.Convert(err).Message()}
			l.refusal = &control.Prepared{ID: preparation.ID, Failure: failure}
		})
	}
}

// sendWishes returns how soon it has more to send, or zero if only news can change that.
func (l *link) sendWishes(ctx context.Context) time.Duration {
	l.mu.Lock()
	wishes, current := l.wishes, l.status
	hasWishes := l.connected && wishes.Sequence != 0
	if !hasWishes || current.Sequence != wishes.Sequence || current.Lead == nil {
		l.mu.Unlock()
		return 0
	}
	if l.granted.Sequence == wishes.Sequence {
		wishes.Checkpoint = l.granted.Checkpoint
	}
	var again time.Duration
	if current.Phase == control.Running {
		wait := l.pace.Interval
		if current.Lead.Checkpoints+current.Lead.FailedCheckpoints == 0 && wishes.Checkpoint == 0 {
			wait = l.pace.First
		}
		again = time.Until(l.pacedFrom.Add(wait))
		if again <= 0 {
			wishes.Checkpoint = max(current.Lead.LastStarted, current.Lead.Restored.Checkpoint) + 1
		}
	}
	known := reflect.DeepEqual(wishes, l.granted)
	l.mu.Unlock()
	if known {
		return again
	}
	if err := l.client.Wish(ctx, wishes); err != nil {
		return retryDelay
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.granted = wishes
	return again
}
