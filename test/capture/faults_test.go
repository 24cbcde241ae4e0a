package capture_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/pipeline"
	"github.com/weirstream/weir/test/internal/rig"
)

var (
	faults = flag.Int("faults", 5, "how many faults strike each job")
	seed   = flag.Uint64("seed", 1, "fixes the transactions, and the order and shape of the faults")
)

const (
	weir    = "github.com/weirstream/weir/cmd/weir"
	samples = "../../config/samples/"
)

// trial is one of the samples, running while faults strike it.
type trial struct {
	*rig.Rig
	bank
	t      *testing.T
	random *rand.Rand
}

var kinds = []struct {
	name   string
	strike func(*trial)
}{
	{"a kill of the lead", func(tr *trial) { tr.Workers[0].Kill() }},
	{"a kill of any worker", func(tr *trial) { tr.Workers[tr.random.IntN(len(tr.Workers))].Kill() }},
	{"a rescale", func(tr *trial) {
		const mostWorkers = 3
		size, warm := (len(tr.Workers)+tr.random.IntN(mostWorkers-1))%mostWorkers+1, tr.random.IntN(2) == 0
		tr.Heal(true, func() error { return tr.Rescale(size, warm) })
	}},
	{"a restart of the server", func(tr *trial) { tr.restartServer(tr.Server.Stop) }},
	{"a crash of the server", func(tr *trial) { tr.restartServer(tr.Server.Crash) }},
}

func (tr *trial) restartServer(end func() error) {
	testenv.Check(tr.t, end())
	testenv.Check(tr.t, tr.Server.Start())
}

func (tr *trial) recover() {
	tr.Heal(tr.random.IntN(2) == 0, func() error {
		if err := tr.AwaitCheckpoints(1); err != nil {
			return err
		}
		return tr.Broken()
	})
	tr.Reap()
}

func (tr *trial) setVariables(values map[string]string) {
	var variables []v1alpha1.Variable
	for name, value := range values {
		variables = append(variables, v1alpha1.Variable{Name: name, Value: &value})
	}
	tr.Job.Variables = testenv.Must(json.Marshal(variables))(tr.t)
}

// asYAML reads slowly, so that the first faults strike while the tables are copied.
func (tr *trial) asYAML() {
	spec := testenv.Must(pipeline.Load(samples + "regions.yaml"))(tr.t).Spec.Pipeline
	spec.Sources[0].RateLimit = new(int64(tr.accounts / 5))
	tr.Job.Pipeline = testenv.Must(json.Marshal(spec))(tr.t)
	tr.setVariables(map[string]string{"db": tr.URL})
}

func (tr *trial) asSQL() {
	host, port, err := net.SplitHostPort(tr.Server.Address)
	testenv.Check(tr.t, err)
	tr.Job.SQL = string(testenv.Must(os.ReadFile(samples + "regions.sql"))(tr.t))
	tr.setVariables(map[string]string{
		"host": host, "port": port, "database": tr.Name, "user": testenv.PostgresUser, "password": testenv.PostgresPassword,
	})
}

func TestTotalsAreRightThroughFaults(t *testing.T) {
	for name, define := range map[string]func(*trial){"YAML": (*trial).asYAML, "SQL": (*trial).asSQL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tr := &trial{
				Rig: rig.NewOf(t, testenv.MinIO(t), testenv.Build(t, weir), "worker"), t: t,
				bank: newBank(t, testenv.OwnPostgres(t), 10_000), random: rand.New(rand.NewPCG(*seed, 0)),
			}
			tr.Job.Checkpoint.Interval, tr.Job.State.MemoryBytes = 300*time.Millisecond, 16<<20
			define(tr)
			tr.run()
		})
	}
}

func (tr *trial) run() {
	t, load := tr.t, rand.New(rand.NewPCG(*seed, 1))
	stopLoad := tr.repeat(t, 10*time.Millisecond, func(ctx context.Context, conn *pg.Conn) error {
		return conn.Run(ctx, tr.transaction(load))
	})
	var totalsSeen atomic.Int64
	stopReader := tr.repeat(t, 20*time.Millisecond, func(ctx context.Context, conn *pg.Conn) error {
		rows, err := conn.Query(ctx, theTotal)
		if err != nil {
			return err
		}
		switch total := strings.Join(rows[0], "|"); {
		case total == tr.total():
			totalsSeen.Add(1)
		case total != "|" || totalsSeen.Load() > 0:
			return fmt.Errorf("a reader saw the total %s, want %s", total, tr.total())
		}
		return nil
	})

	tr.Grow(2)
	tr.Deploy()
	tr.recover()
	beforeOutput := 0
	var order []int
	for len(order) < *faults {
		order = append(order, tr.random.Perm(len(kinds))...)
	}
	for n, kind := range order[:*faults] {
		if n == min(*faults/2, 10) { // The other faults are for the log.
			tr.await("there is output", func() bool { return totalsSeen.Load() > 0 })
		}
		time.Sleep(time.Duration(tr.random.IntN(600)) * time.Millisecond)
		if totalsSeen.Load() == 0 {
			beforeOutput++
		}
		tr.Logf("striking with %s", kinds[kind].name)
		kinds[kind].strike(tr)
		tr.recover()
	}

	transactions := stopLoad()
	want := tr.Rows(t, theQuery)
	tr.await("the result is the query's", func() bool { return slices.Equal(tr.Rows(t, theResult), want) })
	reads := stopReader()
	tr.await("the slot's lag is shown", func() bool {
		_, job := tr.Lead()
		return len(job.Steps) > 0 && job.Steps[0].LagBytes != nil
	})
	if slots := tr.Rows(t, "SELECT slot_name FROM pg_replication_slots"); len(slots) != 1 {
		t.Errorf("the job has the slots %v, want one", slots)
	}
	if log := strings.Join(tr.Logged(), "\n"); strings.Contains(log, testenv.PostgresPassword) {
		t.Errorf("the workers' log shows the password:\n%s", log)
	}
	t.Logf("%d faults, %d of them before there was output; %d transactions; %d reads, of which %d saw the total",
		*faults, beforeOutput, transactions, reads, totalsSeen.Load())
}

func (tr *trial) await(what string, holds func() bool) {
	tr.t.Helper()
	tr.Heal(true, func() (err error) {
		tr.Until(what, func() bool {
			err = tr.Broken()
			return err != nil || tr.t.Failed() || holds()
		})
		return err
	})
}
