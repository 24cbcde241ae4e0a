//go:build kafka

package kafka

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirstream/weir/internal/faults"
)

var (
	seed       = flag.Uint64("seed", 1, "chooses the faults, their order and their victims")
	faultCount = flag.Int("faults", len(harmsToWeir)+len(harmsToKafka), "how many faults to inject")
)

// One sink shows lost or doubled records. The other shows lost or doubled state, since it has each key's count so far.
const countingJob = `
  checkpoint: {interval: 300ms}
  pipeline:
    sources:
      - {name: events, kafka: {brokers: [%[1]s], topics: [%[2]s], group: %[2]s}}
    steps:
      - {name: counted, aggregate: {key: [k], fields: {seen: count()}}}
    sinks:
      - {name: copies, from: [events], kafka: {brokers: [%[1]s], topic: %[3]s, key: n}}
      - {name: counts, from: [counted], kafka: {brokers: [%[1]s], topic: %[4]s, key: k}}`

const partitions, keys = 4, 24

// A trial is a job that input flows through.
type trial struct {
	*job
	random             *rand.Rand
	in, copies, counts string
	weir               *process
	// fed counts the records that the brokers have taken, and shown the copies that a consumer has seen.
	fed, shown atomic.Int64
	// failures counts the times that the job ended by itself.
	failures int
}

var harmsToWeir = map[string]func(*trial){
	"kill Weir":                 func(t *trial) { t.weir.end(syscall.SIGKILL) },
	"stop Weir":                 func(t *trial) { t.weir.end(syscall.SIGINT) },
	"kill Weir before the head": func(t *trial) { t.killAt(t.pick(faults.AtBarrier, faults.AfterCut, faults.BeforeHead)) },
	"kill Weir after the head":  func(t *trial) { t.killAt(t.pick(faults.AfterHead, faults.AfterSinkCommit)) },
	"kill Weir, and again as it recovers": func(t *trial) {
		t.killAt(faults.AfterHead)
		t.killAt(t.pick(faults.AfterClaim, faults.AfterRestore, faults.AfterRecovery))
	},
}

var harmsToKafka = map[string]func(*trial){
	"elect the preferred leaders": func(t *trial) {
		t.until("the election is held", func(ctx context.Context) error {
			_, err := t.admin.ElectLeaders(ctx, kadm.ElectPreferredReplica, nil)
			return err
		})
	},
	"kill a leader of the input":  func(t *trial) { t.leaderOf(t.in).end(syscall.SIGKILL) },
	"kill a leader of the output": func(t *trial) { t.leaderOf(t.copies).end(syscall.SIGKILL) },
	"kill Weir and the coordinator of what it has yet to commit": func(t *trial) {
		var open []string
		for len(open) == 0 {
			t.killAt(faults.AfterHead)
			open = t.openTransactions(t.copies)
		}
		shared.nodes[t.coordinator(open[t.random.IntN(len(open))])].process.end(syscall.SIGKILL)
	},
	"freeze a broker until it is replaced": func(t *trial) {
		frozen := 1 + t.random.Int32N(3)
		shared.nodes[frozen].process.signal(syscall.SIGSTOP)
		witness := kadm.NewClient(t.clientOf(shared.nodes[1+frozen%3]))
		t.until("the broker is fenced", func(ctx context.Context) error {
			brokers, err := witness.ListBrokers(ctx)
			return unless(err == nil && !slices.Contains(brokers.NodeIDs(), frozen), "got %v and %v", brokers, err)
		})
		shared.nodes[frozen].process.signal(syscall.SIGCONT)
	},
}

func (c *cluster) clientOf(n *node) *kgo.Client {
	one := *c
	one.brokers = []string{n.addresses["OPEN"]}
	return one.client()
}

func (t *trial) pick(points ...faults.Point) faults.Point { return points[t.random.IntN(len(points))] }

func (t *trial) leaderOf(topic string) *process {
	return shared.nodes[t.partition(topic, t.random.Int32N(partitions)).Leader].process
}

// keepRunning starts the job again if it has ended, as the operator would, and with any number of tasks.
func (t *trial) keepRunning() {
	if t.weir != nil && !t.weir.ended() {
		return
	}
	if t.weir != nil && t.weir.ProcessState.ExitCode() == 1 {
		t.failures++
		t.Logf("the job failed: %s", t.log())
	}
	t.weir = t.start("run", "job.yaml", "--quiet", "--storage", "state", "--parallelism", strconv.Itoa(1+t.random.IntN(4)))
}

func (t *trial) killAt(point faults.Point) {
	t.write(string(point), "kill")
	t.until("the job is killed "+string(point), func(context.Context) error {
		t.keepRunning()
		err := t.wait(t.weir)
		return unless(t.weir.ProcessState.ExitCode() == -1, "it ended with %v", err)
	})
}

// catchUp waits until a consumer has seen as many copies as there is input by now, and some more.
func (t *trial) catchUp(more int64) {
	due := t.fed.Load() + more
	t.until("the job has caught up", func(context.Context) error {
		t.keepRunning()
		return unless(t.shown.Load() >= due, "it shows %d records of %d:\n%s", t.shown.Load(), due, t.log())
	})
}

// feed writes input until it is told to stop.
func (t *trial) feed() (stop func()) {
	client, stopped := t.client(kgo.DefaultProduceTopic(t.in)), make(chan struct{})
	var feeding sync.WaitGroup
	feeding.Go(func() {
		for n := 0; ; n++ {
			record := &kgo.Record{Partition: int32(n % partitions), Value: []byte(event(n))}
			client.Produce(t.Context(), record, func(_ *kgo.Record, err error) {
				if err == nil {
					t.fed.Add(1)
				}
			})
			select {
			case <-stopped:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	})
	halt := sync.OnceFunc(func() {
		close(stopped)
		feeding.Wait()
	})
	t.Cleanup(halt)
	return func() {
		halt()
		t.check(client.Flush(t.ctx()))
	}
}

func event(n int) string { return fmt.Sprintf(`{"k":%d,"n":%d}`, n%keys, n) }

func (t *trial) watch() {
	client := t.client(kgo.ConsumeTopics(t.copies), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(time.Second))
	go func() {
		for t.Context().Err() == nil {
			t.shown.Add(int64(client.PollFetches(t.Context()).NumRecords()))
		}
	}()
}

// audit holds the results against the input, all as Kafka's own consumer reads them.
func (t *trial) audit() (records int) {
	input := t.committed(t.in)
	t.want(t.committed(t.copies), input...)
	var counts []string
	seen := map[string]int{}
	for _, record := range input {
		key, _, _ := strings.Cut(record, ",")
		seen[key]++
		counts = append(counts, fmt.Sprintf(`%s,"seen":%d}`, key, seen[key]))
	}
	slices.Sort(counts)
	t.want(t.committed(t.counts), counts...)
	return len(input)
}

func newTrial(c *cluster) *trial {
	t := &trial{random: rand.New(rand.NewPCG(*seed, 0))}
	t.in, t.copies, t.counts = c.topic(partitions), c.topic(partitions), c.topic(partitions)
	t.job = c.job(fmt.Sprintf(countingJob, `"`+strings.Join(c.brokers, `","`)+`"`, t.in, t.copies, t.counts))
	t.watch()
	return t
}

// schedule has every kind once, and from then on more harm to Weir, since a broker is slow to start.
func schedule(n int) (kinds []string) {
	random := rand.New(rand.NewPCG(*seed, 1))
	toWeir, toKafka := slices.Sorted(maps.Keys(harmsToWeir)), slices.Sorted(maps.Keys(harmsToKafka))
	for repeats := 1; len(kinds) < n; repeats = 4 {
		round := append(slices.Repeat(toWeir, repeats), toKafka...)
		random.Shuffle(len(round), func(a, b int) { round[a], round[b] = round[b], round[a] })
		kinds = append(kinds, round...)
	}
	return kinds[:n]
}

func TestEveryResultComesOnceThroughFaults(test *testing.T) {
	t := newTrial(connect(test))
	stopFeeding := t.feed()
	t.catchUp(1)
	for i, kind := range schedule(*faultCount) {
		harm := harmsToWeir[kind]
		if harm == nil {
			// Kafka survives the loss of one broker at a time. Weir is harmed also while one is missing.
			harm = harmsToKafka[kind]
			t.heal()
		}
		time.Sleep(time.Duration(t.random.IntN(300)) * time.Millisecond)
		t.Logf("%s fault %d: %s", time.Now().Format(time.TimeOnly), i+1, kind)
		harm(t)
		t.revive()
		t.catchUp(1)
	}
	t.heal()
	stopFeeding()
	t.catchUp(0)
	t.weir.signal(syscall.SIGINT)
	t.check(t.wait(t.weir))
	t.Logf("%d records came once through %d faults; the job failed by itself %d times", t.audit(), *faultCount, t.failures)
}

func TestACopyOfAKilledJobCommitsWhatItCovers(test *testing.T) {
	t := newTrial(connect(test))
	client := t.client()
	t.produce(client, t.in, event(0), event(1))
	t.fed.Store(2)
	t.catchUp(0)
	t.weir.end(syscall.SIGKILL)

	// The kill must fall between a checkpoint that has output and its commit. With no more input, nothing is open but that.
	for n := 2; len(t.openTransactions(t.copies)) == 0; n++ {
		t.produce(client, t.in, event(n))
		t.fed.Add(1)
		t.killAt(faults.AfterHead)
	}
	t.check(t.run("state", "copy", "state/default/job", "copy"))
	t.produce(client, t.in, event(1000))
	t.fed.Add(1)
	heir := t.start("run", "job.yaml", "--storage", "heir", "--from-savepoint", "copy")
	t.until("the heir has caught up", func(context.Context) error {
		if heir.ended() {
			t.Fatal(t.log())
		}
		return unless(t.shown.Load() >= t.fed.Load(), "it shows %d records", t.shown.Load())
	})
	heir.signal(syscall.SIGINT)
	t.check(t.wait(heir))
	t.audit()
}
