package rig

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/control"
)

// tell calls all workers side by side. One that does not answer shows later, as a broken attempt.
func (r *Rig) tell(call func(ctx context.Context, index int, p *Process) error) {
	ctx, cancel := context.WithTimeout(r.t.Context(), 3*time.Second)
	defer cancel()
	var calls sync.WaitGroup
	for index, p := range r.Workers {
		calls.Go(func() {
			if p.Exited() {
				return
			}
			if err := call(ctx, index, p); err != nil {
				r.Logf("worker %d did not take a call: %v", index, err)
			}
		})
	}
	calls.Wait()
}

// Deploy starts a new attempt on the workers.
func (r *Rig) Deploy() {
	r.sequence, r.Deployed = r.sequence+1, time.Now()
	r.Logf("deployment %d on %d workers", r.sequence, len(r.Workers))
	peers := make([][]string, len(r.Workers))
	for index, from := range r.Workers {
		for _, to := range r.Workers {
			peers[index] = append(peers[index], r.route(from, to))
		}
	}
	r.tell(func(ctx context.Context, index int, p *Process) error {
		return p.client.Deploy(ctx, control.Deployment{
			Version: control.Version, Sequence: r.sequence, Peers: peers[index], Index: index, Job: r.Job,
		})
	})
}

func (r *Rig) route(from, to *Process) string {
	if !r.Wired || from == to {
		return to.Address
	}
	if from.wires[to] == nil {
		w, err := newWire(r.t.Context(), to.Address)
		r.must(err)
		from.wires[to] = w
	}
	return from.wires[to].listener.Addr().String()
}

// Wish replaces the lead's wishes.
func (r *Rig) Wish(wishes control.Wishes) {
	wishes.Sequence = r.sequence
	r.tell(func(ctx context.Context, index int, p *Process) error {
		if index > 0 {
			return nil
		}
		return p.client.Wish(ctx, wishes)
	})
}

// Lead returns the job's status in the present attempt, which is empty until the lead has sent one.
func (r *Rig) Lead() (control.Phase, control.LeadStatus) {
	status := r.Workers[0].Status()
	if status.Sequence != r.sequence || status.Lead == nil {
		return control.Starting, control.LeadStatus{}
	}
	return status.Phase, *status.Lead
}

// Broken returns why the present attempt cannot go on, or nil.
func (r *Rig) Broken() error {
	for index, p := range r.Workers {
		switch status := p.Status(); {
		case status.Sequence == r.sequence && status.Failure != nil:
			return status.Failure
		case p.Exited():
			return fmt.Errorf("worker %d has exited", index)
		case p.silent():
			return fmt.Errorf("worker %d is silent", index)
		}
	}
	return nil
}

// Await waits for a state of the job, or returns why the attempt broke first.
func (r *Rig) Await(what string, holds func(control.Phase, control.LeadStatus) bool) (err error) {
	r.t.Helper()
	r.Until(what, func() bool {
		if holds(r.Lead()) {
			return true
		}
		err = r.Broken()
		return err != nil
	})
	return err
}

// AwaitPhase waits until the job is in a phase.
func (r *Rig) AwaitPhase(want control.Phase) error {
	r.t.Helper()
	return r.Await("the job is "+string(want), func(phase control.Phase, _ control.LeadStatus) bool { return phase == want })
}

// AwaitCheckpoints waits for so many more checkpoints to complete.
func (r *Rig) AwaitCheckpoints(more int) error {
	r.t.Helper()
	_, before := r.Lead()
	return r.Await("checkpoints complete", func(_ control.Phase, job control.LeadStatus) bool {
		return job.Checkpoints >= before.Checkpoints+more
	})
}

// Prepare has the first so many workers fetch the state that they would own.
func (r *Rig) Prepare(workers int) (err error) {
	r.t.Helper()
	id := rand.Text()
	r.tell(func(ctx context.Context, index int, p *Process) error {
		if index >= workers {
			return nil
		}
		return p.client.Prepare(ctx, control.Preparation{Version: control.Version, ID: id, Workers: workers, Index: index, Job: r.Job})
	})
	r.Until("the workers are prepared", func() bool {
		err = r.Broken()
		return err != nil || !slices.ContainsFunc(r.Workers[:workers], func(p *Process) bool {
			prepared := p.Status().Prepared
			return prepared == nil || prepared.ID != id
		})
	})
	return err
}

// Hold has the job checkpoint and stop there.
func (r *Rig) Hold() error {
	r.t.Helper()
	hold := rand.Text()
	r.Wish(control.Wishes{Hold: hold, HoldFor: time.Hour})
	err := r.Await("the job holds", func(_ control.Phase, job control.LeadStatus) bool {
		return job.Hold == hold || job.ReleasedHold == hold
	})
	if _, job := r.Lead(); job.ReleasedHold == hold {
		return errors.New(job.CheckpointError)
	}
	return err
}

// Rescale moves the running job to so many workers, as the operator does. Without warm, new owners fetch nothing ahead.
func (r *Rig) Rescale(workers int, warm bool) error {
	r.t.Helper()
	r.Grow(workers)
	if warm {
		if err := r.Prepare(workers); err != nil {
			return err
		}
	}
	if err := r.Hold(); err != nil {
		return err
	}
	r.Workers = r.Workers[:workers]
	r.Deploy()
	return r.AwaitPhase(control.Running)
}

// Heal replaces lost workers and deploys, as often as it takes for goal to succeed. A failure that
// only a person could mend fails the test. Workers that went silent are left as they are, until [Rig.Reap].
func (r *Rig) Heal(keepDisks bool, goal func() error) {
	r.t.Helper()
	deadline := time.Now().Add(r.Patience)
	for {
		err := goal()
		if err == nil {
			return
		}
		r.Logf("broken: %v", err)
		if failure := (*control.Failure)(nil); errors.As(err, &failure) && failure.Permanent() || time.Now().After(deadline) {
			r.t.Fatalf("the job does not recover: %v", err)
		}
		time.Sleep(20 * time.Millisecond) // lets the exit of a killed process be seen
		for index, p := range r.Workers {
			if p.Lost() {
				r.Replace(index, keepDisks)
			}
		}
		r.Deploy()
	}
}
