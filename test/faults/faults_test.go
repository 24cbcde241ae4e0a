package faults_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/faults"
	"github.com/weirstream/weir/statetool"
)

var (
	rounds = flag.Int("rounds", 1, "how often each kind of fault strikes in each trial")
	trials = flag.Int("trials", 1, "how many trials to run, each with the next seed")
	seed   = flag.Uint64("seed", 1, "the first trial's seed, which fixes the order and shape of its faults")
)

// shards splits a trial's faults over jobs that run side by side, since most of the time is spent waiting.
const shards = 2

func TestLedgerSurvivesEveryKindOfFault(t *testing.T) {
	t.Parallel()
	for n := range *trials * shards {
		seed := *seed + uint64(n/shards)
		t.Run(fmt.Sprintf("seed %d shard %d", seed, n%shards), func(t *testing.T) {
			t.Parallel()
			tr := newTrial(t, seed*shards+uint64(n%shards), 2)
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
