//go:build linux

package statebackend

import (
	"math/rand/v2"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/keygroup"
)

func counter(b *Backend) *Value[int] { return NewValue(b, Spec{Name: "count"}, codecOf[int]()) }

func increment(n *int, _ bool) { *n++ }

// hits times use on a thousand keys that are all hot.
func hits[S any](b *testing.B, declare func(*Backend) S, use func(S, *Backend, int)) {
	j := newJob(b, memoryOf(256<<20), declare).start(1, nil)
	var keys [1024][]byte
	var hashes [len(keys)]uint64
	for i := range keys {
		keys[i] = intKeys.Append(nil, i)
		hashes[i] = keygroup.Hash(keys[i])
	}
	backend, state := j.backends[0], j.states[0]
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		backend.SetKey(keys[i%len(keys)], hashes[i%len(keys)], 0)
		use(state, backend, i)
	}
}

func BenchmarkHit(b *testing.B) {
	b.Run("value", func(b *testing.B) {
		hits(b, counter, func(v *Value[int], _ *Backend, _ int) { v.Update(increment) })
	})
	b.Run("map", func(b *testing.B) {
		declare := func(b *Backend) *Map[int, int] { return NewMap(b, Spec{Name: "m"}, intKeys, codecOf[int]()) }
		hits(b, declare, func(m *Map[int, int], _ *Backend, i int) { m.Update(i>>10&3, increment) })
	})
	b.Run("timer", func(b *testing.B) {
		hits(b, counter, func(_ *Value[int], b *Backend, i int) {
			b.SetTimer(EventTime, int64(i), nil)
			b.PopTimer(EventTime, int64(i-1000))
		})
	})
}

// BenchmarkCheckpointStall reports the longest that a batch of records and its Work took, from the
// barrier until a million dirty keys were written out.
func BenchmarkCheckpointStall(b *testing.B) {
	const keys, batch = 1_000_000, 256
	j, random := newJob(b, memoryOf(256<<20), counter), rand.New(rand.NewPCG(1, 1))
	j.groups = keygroup.DefaultCount
	j.start(1, nil)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var wall, busy time.Duration
	timed := func(run func()) {
		start, cpu := time.Now(), cpuTime(syscall.RUSAGE_THREAD)
		run()
		j.work()
		wall, busy = max(wall, time.Since(start)), max(busy, cpuTime(syscall.RUSAGE_THREAD)-cpu)
	}
	for b.Loop() {
		for first := 0; first < keys; first += batch {
			for key := range batch {
				j.at(first + key).Update(increment)
			}
			j.work()
		}
		var cuts []*Cut
		timed(func() { cuts = j.cut() })
		for j.backends[0].draining != nil {
			timed(func() {
				for range batch {
					j.at(random.IntN(keys)).Update(increment)
				}
			})
		}
		j.upload(cuts)
	}
	b.ReportMetric(wall.Seconds()*1000, "max-wall-ms")
	b.ReportMetric(busy.Seconds()*1000, "max-cpu-ms")
	b.ReportMetric(j.backends[0].store.Waited().Seconds()*1000, "waited-ms")
}

// BenchmarkColdRead reads and now and then writes random keys of a state five times the budget.
func BenchmarkColdRead(b *testing.B) {
	const keys, length = 160_000, 1000
	j, random := newJob(b, memoryOf(32<<20), textValue), rand.New(rand.NewPCG(1, 1))
	j.groups = keygroup.DefaultCount
	fill(j.start(1, nil), keys, length)
	j.save()
	start := cpuTime(syscall.RUSAGE_SELF)
	for n := 0; b.Loop(); n++ {
		if text, _ := j.at(random.IntN(keys)).Get(); n%10 == 0 {
			j.states[0].Set(text)
		}
		if n%256 == 0 {
			j.work()
		}
	}
	b.ReportMetric(float64(cpuTime(syscall.RUSAGE_SELF)-start)/float64(b.N), "cpu-ns/op")
}

func cpuTime(who int) time.Duration {
	var usage syscall.Rusage
	must(syscall.Getrusage(who, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// workload is a job for an ablation. record processes the nth of them.
type workload struct {
	memory         int64
	tasks, records int
	record         func(j *job[*Value[string]], random *rand.Rand, n int)
}

// run reports records per CPU-second, with five checkpoints and all background work.
func (w workload) run(b *testing.B, switches string, blockCache int64) {
	b.Setenv(switchesVariable, switches)
	var spent time.Duration
	for b.Loop() {
		j, random := newJob(b, memoryOf(w.memory), textValue), rand.New(rand.NewPCG(1, 1))
		j.groups, j.settings.Tuning.BlockCacheBytes = keygroup.DefaultCount, blockCache
		start := cpuTime(syscall.RUSAGE_SELF)
		j.start(w.tasks, nil)
		for n := 1; n <= w.records; n++ {
			if w.record(j, random, n); n%256 == 0 {
				j.work()
			}
			if n%(w.records/5) == 0 {
				j.save()
			}
		}
		j.stopWorker()
		spent += cpuTime(syscall.RUSAGE_SELF) - start
	}
	b.ReportMetric(float64(b.N*w.records)/spent.Seconds(), "records/cpu-s")
}

// BenchmarkAblation shows what each mechanism earns. Run it with -benchtime 1x.
func BenchmarkAblation(b *testing.B) {
	pool := noise(1, 8<<20)
	text := func(random *rand.Rand, length int) string { return pool[random.IntN(len(pool)-length):][:length] }
	rewrite := func(v *Value[string], random *rand.Rand) {
		v.Update(func(s *string, _ bool) { *s = text(random, 100) })
	}
	updates := workload{64 << 20, 1, 500_000, func(j *job[*Value[string]], random *rand.Rand, _ int) {
		rewrite(j.at(random.IntN(1+random.IntN(100_000))), random)
	}}
	b.Run("updates/all", func(b *testing.B) { updates.run(b, "", 0) })
	b.Run("updates/no hot tier", func(b *testing.B) { updates.run(b, "hot-tier", 0) })

	// Each record stores a row of 1 KiB and looks for a partner, which one in fifty has.
	join := workload{32 << 20, 1, 600_000, func(j *job[*Value[string]], random *rand.Rand, n int) {
		j.at(n).Set(text(random, 1024))
		j.at(random.IntN(50 * n)).Get()
	}}
	b.Run("join/all", func(b *testing.B) { join.run(b, "", 0) })
	b.Run("join/no separation", func(b *testing.B) { join.run(b, "separation", 0) })

	// ownedBy returns a key of one of two tasks.
	ownedBy := func(j *job[*Value[string]], task, key int) *Value[string] {
		for j.seek(key, 0) != task {
			key += 1 << 30
		}
		return j.states[task]
	}
	const memory, busyKeys = 32 << 20, 90_000
	for _, tc := range []struct {
		name string
		busy func(n int) int
	}{{"skew", func(int) int { return 0 }}, {"phases", func(n int) int { return n / 500_001 }}} {
		// The busy task's state fits only in more than half the memory. The other writes keys that never return.
		w := workload{memory, 2, 1_000_000, func(j *job[*Value[string]], random *rand.Rand, n int) {
			if n%5 == 0 {
				ownedBy(j, 1-tc.busy(n), busyKeys+n).Set(text(random, 100))
			} else {
				rewrite(ownedBy(j, tc.busy(n), random.IntN(busyKeys)), random)
			}
		}}
		b.Run(tc.name+"/all", func(b *testing.B) { w.run(b, "", 0) })
		b.Run(tc.name+"/fixed, small block cache", func(b *testing.B) { w.run(b, "adaptive", memory/16) })
		b.Run(tc.name+"/fixed, large block cache", func(b *testing.B) { w.run(b, "adaptive", memory/2) })
	}
}
