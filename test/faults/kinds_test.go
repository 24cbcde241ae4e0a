package faults_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/faults"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/statetool"
	"github.com/weirstream/weir/test/internal/rig"
)

// A fault returns once it has certainly struck. The job may be in any state then.
type fault struct {
	name   string
	strike func(*trial)
}

var (
	restorePoints    = []faults.Point{faults.AfterClaim, faults.AfterRestore, faults.AfterRecovery}
	checkpointPoints = []faults.Point{
		faults.AtBarrier, faults.AfterCut, faults.AfterUpload, faults.BeforeHead, faults.AfterHead, faults.AfterSinkCommit,
	}
	leadPoints = []faults.Point{faults.AfterClaim, faults.AfterRecovery, faults.BeforeHead, faults.AfterHead, faults.AfterSinkCommit}
)

func allFaults() []fault {
	all := []fault{
		{"kill at a random moment", killAtRandom},
		{"zombie lead", zombieLead},
		{"partition", partition},
		{"storage errors", harmStorage(rig.ServerError)},
		{"storage throttling", harmStorage(rig.Throttle)},
		{"storage stalls", harmStorage(rig.Stall)},
		{"storage cut bodies", harmStorage(rig.CutBody)},
		{"storage lost replies", harmStorage(rig.LoseReply)},
		{"full disk", fullDisk},
		{"two jobs on one path", secondJob},
		{"restore from a killed job's folder", func(tr *trial) { tr.inherit(tr.anyCommitPoint(), nil) }},
		{"restore from a killed job's savepoint", func(tr *trial) {
			tr.inherit(tr.anyCommitPoint(), &statetool.Destination{ID: "of-a-failed-job"})
		}},
		{"restore from a killed job's rewritten copy", func(tr *trial) {
			tr.inherit(tr.anyCommitPoint(), &statetool.Destination{Compact: true})
		}},
	}
	for _, point := range slices.Concat(restorePoints, checkpointPoints, []faults.Point{faults.WhileHeld}) {
		all = append(all, fault{"kill " + string(point), func(tr *trial) { tr.trap(point, "kill") }})
	}
	return all
}

// trap sets a trap, and drives the job until a worker has walked into it.
func (tr *trial) trap(point faults.Point, action string) {
	sprung := tr.Trap(point, action)
	// Checkpoints come by themselves, but half the time it is a rescale's that is struck.
	if !slices.Contains(checkpointPoints, point) || tr.random.IntN(2) == 0 {
		for size, warm := tr.otherSize(), tr.random.IntN(2) == 0; !sprung(); {
			err := tr.Rescale(size, warm)
			if tr.Logf("the rescale ended with: %v", err); err != nil && !sprung() {
				tr.recover()
			}
		}
	}
	tr.awaitTrap(sprung)
}

// springOnce sets a trap in the way of the next checkpoint.
func (tr *trial) springOnce(point faults.Point, action string) { tr.awaitTrap(tr.Trap(point, action)) }

func (tr *trial) awaitTrap(sprung func() bool) {
	tr.Heal(true, func() error {
		return tr.Await("the trap springs", func(control.Phase, control.LeadStatus) bool { return sprung() })
	})
	tr.Until("the trapped worker is missed", func() bool {
		return slices.ContainsFunc(tr.Started(), (*rig.Process).Lost)
	})
}

func killAtRandom(tr *trial) {
	time.Sleep(time.Duration(tr.random.IntN(300)) * time.Millisecond)
	tr.Workers[tr.anyWorker()].Kill()
}

func zombieLead(tr *trial) {
	tr.trap(leadPoints[tr.random.IntN(len(leadPoints))], "stop")
	tr.wakeZombies()
}

// wakeZombies lets a successor get ahead of the paused workers, and wakes them.
func (tr *trial) wakeZombies() {
	zombies := slices.DeleteFunc(tr.Started(), func(p *rig.Process) bool { return !p.Lost() })
	tr.recover()
	for _, zombie := range zombies {
		zombie.Signal(syscall.SIGCONT)
		woke := time.Now()
		tr.Until("the zombie gives up or goes on for long", func() bool {
			return zombie.Status().Phase == control.Failed || time.Since(woke) > 3*time.Second
		})
	}
}

func partition(tr *trial) {
	if len(tr.Workers) == 1 {
		tr.Heal(true, func() error { return tr.Rescale(mostWorkers, true) })
	}
	victim := tr.anyWorker()
	tr.Isolate(tr.Workers[victim])
	tr.Until("the workers notice the partition", func() bool { return tr.Broken() != nil })
	tr.Replace(victim, false)
}

// harmStorage harms requests during checkpoints, a restore, or both. Writes of the head are the most at risk.
func harmStorage(mischief rig.Mischief) func(*trial) {
	return func(tr *trial) {
		var mu sync.Mutex
		random := rand.New(rand.NewPCG(tr.random.Uint64(), 0))
		// Sometimes a few requests are harmed, and sometimes all for a while.
		share, harm := 0.3, int64(3)
		if mischief != rig.Stall && random.IntN(3) == 0 {
			share, harm = 1, 12
		}
		enough := tr.Storage.Harmed.Load() + harm
		tr.Storage.Plan(func(request *http.Request) rig.Mischief {
			mu.Lock()
			defer mu.Unlock()
			luck := random.Float64()
			if luck < share || strings.Contains(request.URL.String(), "head") && luck < 0.7 {
				return mischief
			}
			return rig.None
		})
		defer tr.Storage.Plan(nil)
		if tr.random.IntN(2) == 0 {
			tr.Replace(tr.anyWorker(), false) // its successor has an empty disk, and must read from storage
			tr.Deploy()
		}
		tr.Heal(true, func() error {
			return tr.Await("requests are harmed", func(control.Phase, control.LeadStatus) bool { return tr.Storage.Harmed.Load() >= enough })
		})
	}
}

// fullDisk makes every write to a worker's files fail, without needing the right to mount a small disk.
func fullDisk(tr *trial) {
	index := tr.anyWorker()
	victim := tr.Workers[index]
	_, before := tr.Lead()
	if err := unix.Prlimit(victim.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{}, nil); err != nil {
		tr.t.Fatal(err)
	}
	tr.Logf("the full disk led to: %v", tr.Await("the full disk shows", func(_ control.Phase, job control.LeadStatus) bool {
		return job.FailedCheckpoints > before.FailedCheckpoints
	}))
	victim.Kill()
}

// secondJob re-creates the job while the first still runs. The first must end fenced, and stay so.
func secondJob(tr *trial) {
	first := tr.Rig
	tr.Rig = tr.newRig(tr.otherSize())
	tr.Deploy()
	tr.recover()

	first.Until("the displaced job stops", func() bool { return first.Broken() != nil })
	first.Deploy()
	first.Until("its next attempt ends", func() bool { phase, _ := first.Lead(); return phase != control.Starting })
	var failure *control.Failure
	if err := first.Broken(); !errors.As(err, &failure) || failure.Reason != control.ReasonFenced {
		tr.t.Fatalf("the displaced job's next attempt ended with %v, want it fenced", err)
	}
	first.Close()
}

func (tr *trial) folder() string {
	return checkpoint.JobURL(tr.Job.Checkpoint.URL, tr.Job.Namespace, tr.Job.Name)
}

func (tr *trial) anyCommitPoint() faults.Point {
	points := []faults.Point{faults.BeforeHead, faults.AfterHead, faults.AfterSinkCommit}
	return points[tr.random.IntN(len(points))]
}

// inherit kills the job for good at a point, and starts another from its folder, or from a copy if one is described.
func (tr *trial) inherit(point faults.Point, copied *statetool.Destination) {
	tr.springOnce(point, "kill")
	tr.Close()
	from := tr.folder()
	tr.heirs++
	if copied != nil {
		copied.URL, copied.Storage = fmt.Sprint(tr.bucket.URL, "/copy-", tr.heirs), tr.bucket.Config
		testenv.Must(statetool.Copy(tr.t.Context(), statetool.Source{URL: from, Storage: tr.bucket.Config}, *copied))(tr.t)
		from = copied.URL
	}
	tr.Rig = tr.newRig(1 + tr.random.IntN(mostWorkers))
	tr.Job.Restore.URL = from
	tr.Deploy()
}
