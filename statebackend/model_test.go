package statebackend

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/jobconfig"
)

var modelSeeds = flag.Int("seeds", 3, "number of seeds for TestAgainstModel")

// datum is a value that can be changed in place.
type datum struct {
	N   []int
	Pad string
}

// modelTTLs holds a time to live for each copy of the keyed states.
var modelTTLs = []TTL{
	{},
	{Duration: 400},
	{Duration: 400, RefreshOnRead: true},
	{Duration: 400, EventTime: true},
	{Duration: 400, EventTime: true, RefreshOnRead: true},
}

type allStates struct {
	values    []*Value[datum]
	maps      []*Map[string, datum]
	lists     []*List[datum]
	split     *OperatorList[int]
	union     *OperatorList[int]
	raw       *OperatorList[[]byte]
	broadcast *Broadcast[int, datum]
}

func declareAll(b *Backend) (s allStates) {
	for i, ttl := range modelTTLs {
		spec := func(kind string) Spec { return Spec{Name: fmt.Sprint(kind, i), TTL: ttl} }
		s.values = append(s.values, NewValue(b, spec("value"), codecOf[datum]()))
		s.maps = append(s.maps, NewMap(b, spec("map"), textKeys, codecOf[datum]()))
		s.lists = append(s.lists, NewList(b, spec("list"), codecOf[datum]()))
	}
	s.split, s.union = NewOperatorList(b, "split", codecOf[int]()), NewUnionList(b, "union", codecOf[int]())
	s.raw, s.broadcast = NewRaw(b, "raw"), NewBroadcast(b, "broadcast", intKeys, codecOf[datum]())
	return s
}

type place struct {
	variant, key int
	namespace    string
}

type stamped struct {
	n     int
	stamp int64
}

type modelTimer struct {
	domain    Domain
	time      int64
	key       int
	namespace string
}

// model is what the states must hold, in plain Go.
type model struct {
	values map[place]stamped
	maps   map[place]map[string]stamped
	lists  map[place][]stamped
	timers map[modelTimer]bool
	// split and union are by task.
	split, union [][]int
	broadcast    map[int]int
	watermark    int64
}

func (m model) clone() model {
	m.values, m.maps, m.lists = maps.Clone(m.values), maps.Clone(m.maps), maps.Clone(m.lists)
	m.timers, m.broadcast, m.split, m.union = maps.Clone(m.timers), maps.Clone(m.broadcast), slices.Clone(m.split), slices.Clone(m.union)
	for at := range m.maps {
		m.maps[at] = maps.Clone(m.maps[at])
	}
	return m
}

// trial drives a job and a model through the same random history.
type trial struct {
	*job[allStates]
	model
	rand *rand.Rand
	// inFlight is a checkpoint that is not uploaded yet, and atCut the model at its barrier.
	inFlight     []*Cut
	atCut, saved model
	step         *checkpoint.Step

	// These describe the current call.
	place
	task           int
	eventTime, now int64
}

func TestAgainstModel(t *testing.T) {
	for seed := range *modelSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := &trial{job: newJob(t, jobconfig.State{}, declareAll), rand: rand.New(rand.NewPCG(uint64(seed), 0))}
			r.saved = model{
				values: map[place]stamped{}, maps: map[place]map[string]stamped{}, lists: map[place][]stamped{},
				timers: map[modelTimer]bool{}, broadcast: map[int]int{},
			}
			r.restart()
			for range 10_000 {
				r.act()
			}
			r.finishCheckpoint()
			r.restart()
			r.checkAll()
		})
	}
}

func (r *trial) act() {
	switch n := r.rand.IntN(3000); {
	case n < 2:
		r.restart()
	case n < 6:
		r.finishCheckpoint()
	case n < 16: // which may give up the last one
		r.inFlight, r.atCut = r.cut(), r.clone()
	case n < 17:
		r.checkAll()
	case n < 18: // time for sweeps, surveys and merges
		for _, b := range r.backends {
			b.duties.lastTidy = time.Time{}
		}
		for r.work() {
		}
	case n < 60:
		r.backends[r.rand.IntN(len(r.backends))].Work()
	case n < 100:
		r.moveTime()
	case n < 160:
		r.useOperatorState()
	default:
		r.record()
	}
}

func (r *trial) finishCheckpoint() {
	if r.inFlight != nil {
		r.step, r.saved, r.inFlight = r.upload(r.inFlight), r.atCut, nil
	}
}

// restart crashes the job, and restores it with any backend, budget and parallelism.
func (r *trial) restart() {
	switch r.rand.IntN(3) {
	case 0:
		r.replacePod()
	case 1:
		r.stopWorker()
	}
	r.settings = []jobconfig.State{
		{Backend: jobconfig.Heap}, memoryOf(64 << 20), memoryOf(400 << 10), memoryOf(100 << 10), {MemoryBytes: 100 << 10, DiskBytes: 200 << 10},
	}[r.rand.IntN(5)]
	tasks := 1 + r.rand.IntN(5)
	r.model, r.inFlight = r.saved.clone(), nil
	r.start(tasks, r.step)
	all, union := slices.Concat(r.split...), slices.Concat(r.union...)
	if len(r.split) != tasks {
		r.split = make([][]int, tasks)
		for i, n := range all {
			r.split[i*tasks/len(all)] = append(r.split[i*tasks/len(all)], n)
		}
	}
	r.union = slices.Repeat([][]int{union}, tasks)
}

func (r *trial) datum(n int) datum {
	return datum{N: []int{n}, Pad: noise(n, []int{0, 10, 30, 700}[r.rand.IntN(4)])}
}

func (r *trial) enter(at place) allStates {
	r.place, r.eventTime = at, r.watermark+1+r.rand.Int64N(100)
	r.task = r.seek(at.key, r.eventTime)
	return r.use(at)
}

// use turns to another state or namespace of the current key.
func (r *trial) use(at place) allStates {
	if r.place, r.now = at, r.clock.Load(); modelTTLs[at.variant].EventTime {
		r.now = r.eventTime
	}
	s := r.states[r.task]
	s.values[at.variant].SetNamespace([]byte(at.namespace))
	s.maps[at.variant].SetNamespace([]byte(at.namespace))
	s.lists[at.variant].SetNamespace([]byte(at.namespace))
	return s
}

func (r *trial) anyPlace(key int) place {
	namespace := []string{"", "", "", "w", strings.Repeat("long", 9)}[r.rand.IntN(5)]
	return place{variant: max(0, r.rand.IntN(len(modelTTLs)+2)-2), key: key, namespace: namespace}
}

func (r *trial) record() {
	r.enter(r.anyPlace(r.rand.IntN(1 + r.rand.IntN(1+r.rand.IntN(120)))))
	r.call()
}

// call is user code: a few operations on the current key, with changes in place put off to its end.
func (r *trial) call() {
	var inPlace func()
	for range 1 + r.rand.IntN(3) {
		at := r.place
		if inPlace != nil { // a later write to the same place would rightly replace the lent value
			at.variant = (at.variant + 1) % len(modelTTLs)
		}
		s := r.use(at)
		var edit func()
		switch r.rand.IntN(8) {
		case 0, 1:
			edit = r.useValue(s.values[r.variant])
		case 2, 3, 4:
			edit = r.useMap(s.maps[r.variant])
		case 5, 6:
			r.useList(s.lists[r.variant])
		default:
			r.useTimers()
		}
		if r.rand.IntN(50) == 0 { // as when the task is blocked
			r.backends[r.task].Drain()
		}
		if edit != nil && inPlace == nil {
			inPlace = edit
		}
	}
	if inPlace != nil {
		inPlace()
	}
}
