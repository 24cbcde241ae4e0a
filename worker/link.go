package worker

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/worker/internal/exchange"
	"github.com/weirstream/weir/worker/internal/peer"
)

// follower is the lead's end of its link to one worker.
type follower struct {
	orders *peer.Mailbox[peer.Order]
	joined atomic.Bool
}

var errSilent = errors.New("it has been silent for " + peer.Silence.String())

// converse sends what out holds and hands what arrives to take, until ctx ends or the other side
// fails or falls silent. The caller must end the stream afterwards, which ends the goroutines left on it.
func converse[Out, In any](ctx context.Context, stream exchange.Stream, out *peer.Mailbox[Out], take func(In), patience time.Duration) error {
	broken, heard := make(chan error, 2), exchange.NewSignal()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		for {
			var message In
			if err := stream.RecvMsg(&message); err != nil {
				broken <- err
				return
			}
			heard.Ring()
			take(message)
		}
	}()
	// Sending has its own goroutine because it blocks when the other side hangs.
	go func() {
		heartbeat := time.NewTicker(peer.Silence / 10)
		defer heartbeat.Stop()
		for {
			messages := make([]Out, 1)
			select {
			case <-ctx.Done():
				return
			case <-out.Ready():
				messages = out.Take()
			case <-heartbeat.C:
			}
			for i := range messages {
				if err := stream.SendMsg(&messages[i]); err != nil {
					return // the receiver learns why
				}
			}
		}
	}()
	silence := time.NewTimer(patience)
	defer silence.Stop()
	for {
		select {
		case <-heard:
			silence.Reset(peer.Silence)
		case err := <-broken:
			return err
		case <-silence.C:
			return errSilent
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// lost describes the loss of a peer.
func (a *attempt) lost(index int, err error) *control.Failure {
	if errors.Is(err, errSilent) {
		a.worker.peers.drop(a.Peers[index])
	}
	return control.Failf(control.ReasonWorkerLost, "worker %d lost worker %d at %s: %s", a.Index, index, a.Peers[index], causeOf(err))
}

// joinLead is a follower's end of the link.
func (a *attempt) joinLead() {
	stream, err := a.open(0, joinMethod, greeting{Worker: a.Index})
	if err == nil {
		err = converse(a.ctx, stream, a.reports, a.orders.Put, peer.JoinWithin)
	}
	if a.ctx.Err() == nil {
		a.stop(a.lost(0, err))
	}
}

// serveFollower is the lead's end of the link. Its error tells the follower why the attempt ended.
func (a *attempt) serveFollower(index int, stream exchange.Stream) error {
	isExpected := a.lead != nil && index >= 1 && index < len(a.followers)
	isFirstToJoin := isExpected && !a.followers[index].joined.Swap(true)
	if !isFirstToJoin {
		return errors.New("this worker expects no such follower")
	}
	err := converse(a.ctx, stream, a.followers[index].orders, a.passToLead, peer.Silence)
	if a.ctx.Err() == nil {
		a.stop(a.lost(index, err))
	}
	return a.failure()
}

// passToLead lets routine reports wait for this worker's own. The lead looks at the whole job whenever it is
// woken, and may answer every worker, so waking it for each report would cost the square of their number.
func (a *attempt) passToLead(report peer.Report) {
	switch {
	case report.Failure != nil:
		a.lead.Report(report)
	case report.Routine:
		a.reports.Leave(report)
	default:
		a.reports.Put(report)
	}
}
