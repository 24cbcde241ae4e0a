// Package faults_test puts the checkpoint protocol under faults, on real worker processes and real storage.
package faults_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/test/internal/rig"
	"github.com/weirstream/weir/test/internal/workload"
)

const mostWorkers = 3

// trial is a ledger that runs while faults strike it.
type trial struct {
	*rig.Rig
	t      *testing.T
	random *rand.Rand
	bucket testenv.Bucket
	ledger workload.Ledger
	env    []string
	// heirs counts the jobs that have started from another's checkpoint. The latest has a folder named after it.
	heirs int
}

func newTrial(t *testing.T, seed uint64, workers int, env ...string) *trial {
	t.Helper()
	return newTrialOn(t, "s3", seed, workers, env...)
}

func newTrialOn(t *testing.T, store string, seed uint64, workers int, env ...string) *trial {
	t.Helper()
	bucket := testenv.Store(t, store)
	tr := &trial{
		t: t, random: rand.New(rand.NewPCG(seed, 0)), bucket: bucket, env: env,
		ledger: workload.Ledger{Rate: 2000, Output: bucket.URL + "/out"},
	}
	tr.Rig = tr.newRig(workers)
	tr.Deploy()
	tr.recover()
	return tr
}

func (tr *trial) newRig(workers int) *rig.Rig {
	r := rig.New(tr.t, tr.bucket, workload.Spec{Ledger: &tr.ledger})
	r.Wired, r.Env, r.Job.Name = true, tr.env, fmt.Sprint("job-", tr.heirs)
	r.Job.Checkpoint.Interval, r.Job.Checkpoint.Retain = 200*time.Millisecond, 2
	r.Job.State.MemoryBytes = 1 << 20
	r.Grow(workers)
	return r
}

// recover brings the job back to completing checkpoints.
func (tr *trial) recover() {
	tr.t.Helper()
	tr.Heal(tr.random.IntN(2) == 0, func() error {
		if err := tr.AwaitCheckpoints(1); err != nil {
			return err
		}
		return tr.Broken()
	})
}

func (tr *trial) anyWorker() int { return tr.random.IntN(len(tr.Workers)) }

// otherSize returns a number of workers that the job does not have.
func (tr *trial) otherSize() int {
	return (len(tr.Workers)+tr.random.IntN(mostWorkers-1))%mostWorkers + 1
}

// audit lets the job finish a little beyond where it stands, and checks all that it ever committed.
func (tr *trial) audit() error {
	tr.t.Helper()
	tr.Heal(true, tr.Hold)
	books, err := tr.ledger.ReadBooks(tr.t.Context(), tr.bucket.Config)
	if err != nil {
		return err
	}
	if len(books.Entries) == 0 {
		return errors.New("nothing was committed while the faults struck")
	}
	for _, entry := range books.Entries {
		tr.ledger.Transfers = max(tr.ledger.Transfers, entry.ID+1000)
	}
	tr.ledger.Rate = 0
	tr.Run(workload.Spec{Ledger: &tr.ledger})
	tr.Deploy()
	tr.Heal(true, func() error { return tr.AwaitPhase(control.Finished) })
	if books, err = tr.ledger.ReadBooks(tr.t.Context(), tr.bucket.Config); err != nil {
		return err
	}
	tr.t.Logf("audited %d transfers", tr.ledger.Transfers)
	return books.Audit(tr.ledger.Transfers)
}
