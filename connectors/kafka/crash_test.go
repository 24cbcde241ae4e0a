package kafka_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/internal/testenv"
)

// Each result holds its key's count so far, so lost state shows as well as lost or doubled output.
const countingJob = `
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata: {name: counts}
spec:
  checkpoint: {interval: 200ms}
  pipeline:
    sources:
      - name: events
        kafka: {brokers: ["%[1]s"], topics: [in], group: counts}
    steps:
      - name: counted
        aggregate: {key: [k], fields: {seen: count()}}
    sinks:
      - name: results
        kafka: {brokers: ["%[1]s"], topic: out, key: k, delivery: ExactlyOnce}
`

// A trap kills a process at its nth request of a kind. The broker carries that request out only if it
// brings records, which no checkpoint can then cover, since their writer never hears that they arrived.
type trap struct {
	process *os.Process
	key     kmsg.Key
	left    atomic.Int32
}

func (t *trap) springs(req kmsg.Request) bool {
	if produce, ok := req.(*kmsg.ProduceRequest); ok && produce.TransactionID == nil {
		return false // the test's own input
	}
	return t != nil && req.Key() == t.key.Int16() && t.left.Add(-1) <= 0
}

func TestKafkaToKafkaIsExactlyOnceThroughKillsAndRescales(t *testing.T) {
	const partitions, keys = 4, 24
	weir, dir := testenv.Build(t, "github.com/weirstream/weir/cmd/weir"), t.TempDir()
	c := newCluster(t, partitions)
	c.check(os.WriteFile(dir+"/job.yaml", fmt.Appendf(nil, countingJob, c.ListenAddrs()[0]), 0o600))

	var armed atomic.Pointer[trap]
	c.Control(func(req kmsg.Request) (kmsg.Response, error, bool) {
		c.KeepControl()
		if trap := armed.Load(); trap.springs(req) {
			return nil, errors.Join(errors.New("killed"), trap.process.Kill()), trap.key != kmsg.Produce
		}
		return nil, nil, false
	})

	client := c.client()
	var want []string
	feed := func() {
		round, events := len(want)/keys+1, make([]string, keys)
		for k := range keys {
			events[k], want = fmt.Sprintf(`{"k":%d}`, k), append(want, fmt.Sprintf(`{"k":%d,"seen":%d}`, k, round))
		}
		c.produce(client, int32(round%partitions), events...)
	}
	var log strings.Builder
	start := func(parallelism int) (*os.Process, chan error) {
		cmd := exec.CommandContext(c.ctx, weir, "run", dir+"/job.yaml", "--storage", dir+"/state", "--parallelism", strconv.Itoa(parallelism))
		cmd.Stderr = &log
		c.check(cmd.Start())
		ended := make(chan error, 1)
		go func() { ended <- cmd.Wait() }()
		return cmd.Process, ended
	}
	// catchUp feeds one round, and waits until a read_committed consumer has seen as many results as are due.
	catchUp := func(ended chan error) {
		feed()
		c.eventually("all results are visible", func() bool { return len(ended) > 0 || len(c.committed("%s")) >= len(want) })
	}

	for _, run := range []struct {
		when        string
		parallelism int
		key         kmsg.Key
		nth         int32
	}{
		{"before the checkpoint", 2, kmsg.AddPartitionsToTxn, 2},
		{"with records that no checkpoint covers", 3, kmsg.Produce, 1},
		{"between the head write and the commit", 5, kmsg.EndTxn, 1},
		{"during the commit", 3, kmsg.EndTxn, 2},
		{"before the checkpoint, with tasks that the next run lacks", 6, kmsg.AddPartitionsToTxn, 5},
		{"after the commit", 1, kmsg.OffsetCommit, 1},
		{"between the head write and the commit, once more", 4, kmsg.EndTxn, 1},
	} {
		process, ended := start(run.parallelism)
		catchUp(ended)
		next := &trap{process: process, key: run.key}
		next.left.Store(run.nth)
		armed.Store(next)
		c.eventually("the job is killed "+run.when, func() bool {
			feed()
			time.Sleep(20 * time.Millisecond)
			return len(ended) > 0
		})
		if err := <-ended; next.left.Load() > 0 {
			t.Fatalf("the job ended before it was killed %s: %v\n%s", run.when, err, &log)
		}
		armed.Store(nil)
		if run.key == kmsg.EndTxn && len(c.transactions("Ongoing")) == 0 {
			t.Errorf("the kill %s left no transaction for the next run to commit", run.when)
		}
	}

	process, ended := start(2)
	catchUp(ended)
	c.check(process.Signal(os.Interrupt))
	if err := <-ended; err != nil {
		t.Fatalf("the last run: %v\n%s", err, &log)
	}
	slices.Sort(want)
	if got := c.committed("%s"); !slices.Equal(got, want) {
		t.Errorf("got %d results, %d of them distinct, want these %d once each", len(got), len(slices.Compact(got)), len(want))
	}
	c.want(c.transactions("Ongoing"))
	if all := c.kcat("", "-C", "-e", "-t", "out", "-X", "isolation.level=read_uncommitted"); len(all) <= len(want) {
		t.Errorf("the log holds %d records, so no kill has left any to abort", len(all))
	}
	c.want(c.kcat("", "-C", "-e", "-t", "in", "-o", "stored", "-X", "group.id=counts", "-X", "auto.offset.reset=earliest"))
}
