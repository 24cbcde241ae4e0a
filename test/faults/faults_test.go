package faults_test

import (
	"flag"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/faults"
	"github.com/weirstream/weir/statetool"
)

var (
	rounds = flag.Int("rounds", 1, "how often each kind of fault strikes in each trial")
	trials = flag.Int("trials", 1, "how many trials to run, each with the next seed")
	seed   = flag.Uint64("seed", 1, "the first trial's seed, which fixes the order and shape of its faults")
	stores = flag.String("stores", "s3", "where the ledger runs, of s3, oss, azure, gcs and hdfs, between commas")
)

// shards splits a trial's faults over jobs that run side by side, since most of the time is spent waiting.
const shards = 2

func onEachStore(t *testing.T, test func(t *testing.T, store string)) {
	t.Parallel()
	for store := range strings.SplitSeq(*stores, ",") {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			test(t, store)
		})
	}
}

func TestLedgerSurvivesEveryKindOfFault(t *testing.T) { onEachStore(t, surviveEveryKind) }

func surviveEveryKind(t *testing.T, store string) {
	for n := range *trials * shards {
		seed := *seed + uint64(n/shards)
		t.Run(fmt.Sprintf("seed %d shard %d", seed, n%shards), func(t *testing.T) {
			t.Parallel()
			tr := newTrialOn(t, store, seed*shards+uint64(n%shards), 2)
			var plan []fault
			for i, f := range allFaults() {
				for round := range *rounds {
					if (i+round)%shards == n%shards {
						plan = append(plan, f)
					}
				}
			}
			tr.random.Shuffle(len(plan), func(i, j int) { plan[i], plan[j] = plan[j], plan[i] })
			for _, f := range plan {
				tr.Logf("striking with: %s", f.name)
				f.strike(tr)
				tr.recover()
				tr.Reap()
			}
			if err := tr.audit(); err != nil {
				t.Fatal(err)
			}
			t.Logf("survived %d faults", len(plan))
		})
	}
}

// The zombie sleeps through enough checkpoints for a head that is a chain to have dropped the links that it knew.
func TestAZombieIsFenced(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		tr := newTrialOn(t, store, 1, 1)
		zombie := tr.Workers[0]
		tr.springOnce(faults.BeforeHead, "stop")
		tr.recover()
		tr.Heal(true, func() error { return tr.AwaitCheckpoints(20) })
		zombie.Signal(syscall.SIGCONT)
		tr.Until("the zombie gives up", func() bool { return zombie.Status().Failure != nil })
		if failure := zombie.Status().Failure; failure.Reason != control.ReasonSuperseded {
			t.Errorf("the zombie ended with %s: %v", failure.Reason, failure)
		}
		if err := tr.audit(); err != nil {
			t.Fatal(err)
		}
	})
}

// The audit is only worth something if it fails when a rule is broken.
func TestAuditFailsWhenARuleIsSwitchedOff(t *testing.T) {
	t.Parallel()
	for rule, strike := range map[faults.Rule]func(*trial){
		faults.CommitBeforeHead: func(tr *trial) { tr.springOnce(faults.BeforeHead, "kill") },
		faults.IgnoreFencing: func(tr *trial) {
			tr.springOnce(faults.AfterSinkCommit, "stop")
			tr.wakeZombies()
		},
	} {
		t.Run(string(rule), func(t *testing.T) {
			t.Parallel()
			tr := newTrial(t, 1, 1, faults.EnvBreak+"="+string(rule))
			// A strike can fall on a checkpoint that has no output, so there are several.
			for range 3 {
				strike(tr)
				tr.recover()
				tr.Reap()
			}
			if err := tr.audit(); err == nil || !strings.Contains(err.Error(), "doubled") {
				t.Fatalf("the audit found %v, want doubled output", err)
			}
		})
	}
}

func TestAuditFailsWhenAnHeirDropsTheOutputThatItsCheckpointCovers(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, 1, 1, faults.EnvBreak+"="+string(faults.DropInheritedOutput))
	for range 2 {
		tr.inherit(faults.AfterHead, &statetool.Destination{})
		tr.recover()
	}
	if err := tr.audit(); err == nil || !strings.Contains(err.Error(), "lost") {
		t.Fatalf("the audit found %v, want lost output", err)
	}
}
