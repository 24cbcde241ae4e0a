// Package round is the protocol by which the lead takes checkpoints, one at a time.
//
// It does no I/O and reads no clock: acknowledgements, the results of slow steps and ticks go in, and the
// [Work] that follows comes out. Sinks are told to commit only after the head has named the checkpoint, and
// has then been seen to be this attempt's still. Their tokens roll on until such a commit has succeeded.
//
// A [Core] belongs to one goroutine.
package round

import (
	"errors"
	"fmt"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/internal/peer"
)

const (
	// finalTries is how often the last checkpoint of a job may fail before the attempt does.
	finalTries = 3
	// mostRepeats is how often a checkpoint is taken again at once because files were gone from storage.
	mostRepeats = 2
)

// Config is fixed for an attempt.
type Config struct {
	Workers int
	FirstID uint64
	// Timeout bounds a checkpoint up to its head write, and each later step. Deadline bounds the time without one.
	Timeout, Deadline time.Duration
}

// Purpose says what a checkpoint is for.
type Purpose struct {
	Final  bool
	Hold   string
	Settle bool
	// LeadIn precedes a hold.
	LeadIn bool
}

// Stops reports whether the job stands still after the checkpoint.
func (p Purpose) Stops() bool { return p.Final || p.Hold != "" }

// Step is a stage of a round. All but the first are the lead's to carry out.
type Step int

// The steps, in their order.
const (
	// Collect waits for every worker's acknowledgement.
	Collect Step = iota
	// WriteHead stores the manifest and swaps the head, which is what makes the checkpoint count.
	WriteHead
	// ConfirmHead reads the head, because the lead may have been paused and displaced since its swap.
	ConfirmHead
	CommitSinks
	// TidyUp follows a checkpoint that stops the job, as the process may exit once that is complete.
	TidyUp
)

// Round is one checkpoint. Only the core changes it.
type Round struct {
	Purpose
	ID    uint64
	Began time.Time
	Acks  []peer.Ack
	Step  Step

	// timedFrom is where the timeout counts from.
	timedFrom time.Time
	// extra lengthens the timeout and the deadline; see [Core.Prolong].
	extra time.Duration
	// expired means that the round has been reported as failed, and only waits for its tokens.
	expired bool
	repeats int
}

// Work is what the lead has to do about a round, in the order of the fields.
type Work struct {
	Round *Round
	// Lost names files that workers must upload again.
	Lost    []string
	Trigger *peer.Trigger
	// Do is a step whose result goes to [Core.Done], unless it is Collect. Requests to storage end at By.
	Do Step
	By time.Time

	Completed bool
	// Failed is why the checkpoint failed, while the job goes on. Fatal ends the attempt.
	Failed, Fatal *control.Failure
}

// Core is the state of the protocol.
type Core struct {
	config Config
	nextID uint64
	round  *Round
	// uncommitted holds each sink's tokens since its last commit, so that a failed checkpoint loses none.
	uncommitted map[string][][]byte

	// failures counts the checkpoints that have failed in a row, and lastFailure is the latest.
	failures    int
	lastFailure *control.Failure
	// progressAt is where the deadline counts from.
	progressAt, lastTick time.Time
}

// New returns a core whose deadline counts from now.
func New(config Config, now time.Time) *Core {
	return &Core{
		config: config, nextID: config.FirstID, uncommitted: map[string][][]byte{}, progressAt: now, lastTick: now,
	}
}

// Current returns the round under way, or nil.
func (c *Core) Current() *Round { return c.round }

// Uncommitted returns a sink's tokens that the round under way is to commit, oldest first.
func (c *Core) Uncommitted(sink string) [][]byte { return c.uncommitted[sink] }

// Begin starts a checkpoint. None may be under way.
func (c *Core) Begin(now time.Time, p Purpose) Work {
	r := &Round{Purpose: p, ID: c.nextID, Began: now, timedFrom: now}
	c.round = r
	c.nextID++
	if p.Stops() {
		c.nextID++ // for the checkpoint without tokens that TidyUp adds
	}
	return Work{Round: r, Trigger: &peer.Trigger{
		Barrier: graph.Barrier{Checkpoint: r.ID, Settle: p.Settle}, Hold: p.Hold != "", Calm: p.LeadIn || p.Hold != "",
	}}
}

// Acknowledge takes one worker's share of the round under way.
func (c *Core) Acknowledge(now time.Time, ack peer.Ack) Work {
	r := c.round
	for _, share := range ack.Steps {
		if len(share.Sink.Ready) > 0 {
			c.uncommitted[share.Step] = append(c.uncommitted[share.Step], share.Sink.Ready...)
		}
	}
	r.Acks = append(r.Acks, ack)
	if len(r.Acks) < c.config.Workers {
		return Work{}
	}
	failure := gravest(r.Acks)
	switch {
	case r.expired && (failure == nil || mayPass(failure)):
		c.round = nil
		return Work{}
	case failure != nil:
		return c.end(failure)
	}
	return c.enter(now, WriteHead)
}

// gravest returns a failure among the acknowledgements, if possible one that will not pass.
func gravest(acks []peer.Ack) (failure *control.Failure) {
	for _, ack := range acks {
		if ack.Failure == nil {
			continue
		}
		if failure == nil || mayPass(failure) && !mayPass(ack.Failure) {
			failure = ack.Failure
		}
	}
	return failure
}

// mayPass is true of trouble with storage, so the job runs on. Fencing and a sink's refusal will not pass.
func mayPass(failure *control.Failure) bool { return failure.Reason == control.ReasonStorage }

// Done takes the result of the step that the last [Work.Do] named.
func (c *Core) Done(now time.Time, err error) Work {
	r := c.round
	if lost, ok := errors.AsType[*checkpoint.LostError](err); ok && r.repeats < mostRepeats {
		// The sources may be held, and stay so: nobody learns of this as a failure.
		work := c.Begin(now, r.Purpose)
		work.Lost, work.Round.repeats = lost.Names, r.repeats+1
		return work
	}
	switch {
	case err != nil:
		return c.end(control.AsFailure(err, control.ReasonStorage))
	case r.Step == WriteHead && len(c.uncommitted) > 0:
		return c.enter(now, ConfirmHead)
	case r.Step < CommitSinks:
		return c.enter(now, CommitSinks)
	case r.Step == CommitSinks && r.Stops():
		return c.enter(now, TidyUp)
	}
	clear(c.uncommitted)
	c.round, c.failures, c.lastFailure, c.progressAt = nil, 0, nil, now
	return Work{Round: r, Completed: true}
}

func (c *Core) enter(now time.Time, step Step) Work {
	r := c.round
	r.Step = step
	if step > WriteHead {
		r.timedFrom = now
	}
	return Work{Round: r, Do: step, By: r.timedFrom.Add(c.config.Timeout + r.extra)}
}

func (c *Core) end(failure *control.Failure) Work {
	work := c.fail(failure)
	c.round = nil
	return work
}

func (c *Core) fail(failure *control.Failure) Work {
	r := c.round
	if !mayPass(failure) {
		return Work{Round: r, Fatal: failure}
	}
	c.failures++
	c.lastFailure = &control.Failure{
		Reason: failure.Reason, Message: fmt.Sprintf("checkpoint %d failed: %s", r.ID, failure.Message),
	}
	if r.Final && c.failures >= finalTries {
		return Work{Round: r, Fatal: c.lastFailure}
	}
	return Work{Round: r, Failed: c.lastFailure}
}
