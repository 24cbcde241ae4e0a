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
	"github.com/weirstream/weir/internal/eventtime"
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
			for range 12_000 {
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

func (r *trial) live(s stamped) bool {
	ttl := modelTTLs[r.variant].Duration
	return s.n != 0 && (ttl == 0 || s.stamp+int64(ttl) > r.now)
}

// seen returns what a read gives, and s as the read leaves it.
func (r *trial) seen(s stamped) (int, stamped) {
	if !r.live(s) {
		return 0, s
	}
	if modelTTLs[r.variant].RefreshOnRead {
		s.stamp = max(s.stamp, r.now)
	}
	return s.n, s
}

func (r *trial) written(old stamped, n int) stamped { return stamped{n, max(old.stamp, r.now)} }

func (r *trial) expect(what string, got datum, found bool, want int) {
	if found != (want != 0) || found && got.N[0] != want {
		r.t.Fatalf("%s at %+v is %v, %v; want %d", what, r.place, got.N, found, want)
	}
}

func (r *trial) useValue(v *Value[datum]) (inPlace func()) {
	at, n := r.place, 1+r.rand.IntN(1e6)
	old := r.values[at]
	want, read := r.seen(old)
	switch r.rand.IntN(8) {
	case 0, 1:
		v.Set(r.datum(n))
		r.values[at] = r.written(old, n)
	case 2:
		v.Update(func(d *datum, found bool) {
			if r.expect("updated value", *d, found, want); !found {
				*d = r.datum(n)
			}
			d.N[0] = n
		})
		r.values[at] = r.written(old, n)
	case 3:
		v.Clear()
		delete(r.values, at)
	case 4:
		got, found := v.Take()
		r.expect("taken value", got, found, want)
		delete(r.values, at)
	case 5:
		r.checkValue(v)
	default:
		got, found := v.Get()
		if r.expect("value", got, found, want); found {
			r.values[at] = read
			return func() { got.N[0], r.values[at] = n, stamped{n, read.stamp} }
		}
	}
	return nil
}

func (r *trial) checkValue(v *Value[datum]) {
	got, found := v.Peek()
	want, read := r.seen(r.values[r.place])
	r.values[r.place] = read
	r.expect("value", got, found, want)
}

func (r *trial) mapKey() string {
	n := r.rand.IntN(1 + r.rand.IntN(300))
	return fmt.Sprint(strings.Repeat("k", n%3*6), n)
}

func (r *trial) useMap(m *Map[string, datum]) (inPlace func()) {
	if r.maps[r.place] == nil {
		r.maps[r.place] = map[string]stamped{}
	}
	items, k, n := r.maps[r.place], r.mapKey(), 1+r.rand.IntN(1e6)
	want, read := r.seen(items[k])
	switch op := r.rand.IntN(100); {
	case op < 25:
		r.put(m, k)
	case op < 27 && r.key < 4:
		for range 200 {
			r.put(m, r.mapKey())
		}
	case op < 35:
		m.Update(k, func(d *datum, found bool) {
			r.expect("updated item", *d, found, want)
			*d = r.datum(n)
		})
		items[k] = r.written(items[k], n)
	case op < 50:
		m.Delete(k)
		delete(items, k)
	case op < 53:
		m.Clear()
		clear(items)
	case op < 57:
		if got, want := m.Empty(), !slices.ContainsFunc(slices.Collect(maps.Values(items)), r.live); got != want {
			r.t.Fatalf("Empty at %+v is %v", r.place, got)
		}
	case op < 63:
		r.checkMap(m, nil, nil, op%2 == 0)
	case op < 70:
		to := r.mapKey()
		r.checkMap(m, &k, &to, op%2 == 0)
	default:
		got, found := m.Get(k)
		if r.expect("item "+k, got, found, want); found {
			items[k] = read
			return func() { got.N[0], items[k] = n, stamped{n, read.stamp} }
		}
	}
	return nil
}

func (r *trial) put(m *Map[string, datum], k string) {
	n := 1 + r.rand.IntN(1e6)
	m.Put(k, r.datum(n))
	r.maps[r.place][k] = r.written(r.maps[r.place][k], n)
}

func (r *trial) checkMap(m *Map[string, datum], from, to *string, meddle bool) {
	items, last := r.maps[r.place], ""
	next := func() (next string) {
		for k, s := range items {
			if k > last && (from == nil || k >= *from) && (to == nil || k < *to) && r.live(s) && (next == "" || k < next) {
				next = k
			}
		}
		return next
	}
	for k, got := range m.Range(from, to) {
		if want := next(); k != want {
			r.t.Fatalf("after %q, the map at %+v yields %q; want %q", last, r.place, k, want)
		}
		var want int
		want, items[k] = r.seen(items[k])
		r.expect("item "+k, got, true, want)
		last, got.N[0] = k, -1 // a copy
		switch op := r.rand.IntN(200); {
		case !meddle:
		case op < 30:
			m.Delete(k)
			delete(items, k)
		case op < 50:
			k := r.mapKey()
			m.Delete(k)
			delete(items, k)
		case op < 80:
			r.put(m, r.mapKey())
		case op < 81:
			m.Clear()
			clear(items)
		}
	}
	if want := next(); want != "" {
		r.t.Fatalf("the map at %+v ends at %q, before %q", r.place, last, want)
	}
}

func (r *trial) useList(l *List[datum]) {
	add := func(add func(datum)) {
		n := 1 + r.rand.IntN(1e6)
		add(r.datum(n))
		r.lists[r.place] = append(slices.Clip(r.lists[r.place]), stamped{n, r.now})
	}
	switch op := r.rand.IntN(100); {
	case op < 55:
		add(l.Append)
	case op < 58 && r.key < 4:
		for range 150 {
			add(l.Append)
		}
	case op < 62:
		l.Clear()
		delete(r.lists, r.place)
	case op < 66:
		delete(r.lists, r.place)
		add(func(d datum) { l.Set([]datum{d}) })
	case op < 72:
		r.checkList(l, func() {
			if r.rand.IntN(8) == 0 {
				add(l.Append)
			}
		})
	default:
		r.checkList(l, func() {})
	}
}

func (r *trial) checkList(l *List[datum], meanwhile func()) {
	var got, want []int
	list := slices.Clone(r.lists[r.place])
	for i := range list {
		var n int
		if n, list[i] = r.seen(list[i]); n != 0 {
			want = append(want, n)
		}
	}
	r.lists[r.place] = list
	for d := range l.All() {
		got, d.N[0] = append(got, d.N[0]), -1 // a copy
		meanwhile()
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("the list at %+v is %v; want %v", r.place, got, want)
	}
}

func (r *trial) useTimers() {
	for range 1 + r.rand.IntN(6) {
		timer := modelTimer{Domain(r.rand.IntN(2)), r.watermark, r.key, r.namespace}
		if timer.domain == ProcessingTime {
			timer.time = r.clock.Load()
		}
		timer.time = (timer.time/50 + 1 + r.rand.Int64N(40)) * 50
		if b := r.backends[r.task]; r.rand.IntN(4) == 0 {
			b.DeleteTimer(timer.domain, timer.time, []byte(timer.namespace))
			delete(r.timers, timer)
		} else {
			b.SetTimer(timer.domain, timer.time, []byte(timer.namespace))
			r.timers[timer] = true
		}
	}
}

func (r *trial) moveTime() {
	r.watermark += r.rand.Int64N(40)
	for _, b := range r.backends {
		b.SetWatermark(r.watermark)
	}
	r.fire(EventTime, r.watermark)
	r.fire(ProcessingTime, r.clock.Add(r.rand.Int64N(40)))
}

func (r *trial) fire(domain Domain, upTo int64) {
	for task, b := range r.backends {
		for last := eventtime.None; b.NextTimer(domain) <= upTo; {
			if r.rand.IntN(10) == 0 {
				b.Work() // whose cleanup must spare what the waiting timers are to see
			}
			timer, ok := b.PopTimer(domain, upTo)
			if !ok {
				break
			}
			fired := modelTimer{domain, timer.Time, orPanic(intKeys.Decode(b.Key())), string(timer.Namespace)}
			if !r.timers[fired] || timer.Time < last || timer.Time > upTo {
				r.t.Fatalf("%+v fired after %d, up to %d; set: %v", fired, last, upTo, r.timers[fired])
			}
			delete(r.timers, fired)
			if last, r.task, r.eventTime = timer.Time, task, r.watermark; domain == EventTime {
				r.eventTime = timer.Time
			}
			r.checkValue(r.use(r.anyPlace(fired.key)).values[r.variant])
		}
	}
	for timer := range r.timers {
		if timer.domain == domain && timer.time <= upTo {
			r.t.Fatalf("%+v did not fire", timer)
		}
	}
}

func (r *trial) useOperatorState() {
	task, n, k := r.rand.IntN(len(r.states)), 1+r.rand.IntN(250), r.rand.IntN(400)
	switch s := r.states[task]; r.rand.IntN(8) {
	case 0, 1:
		s.split.Append(n)
		s.raw.Append([]byte{byte(n)})
		r.split[task] = append(slices.Clip(r.split[task]), n)
	case 2:
		s.union.Set([]int{n})
		r.union[task] = []int{n}
	case 3:
		r.states[0].broadcast.Delete(k)
		delete(r.broadcast, k)
	case 4:
		r.checkOperatorState(task)
	default:
		for k := range 20 {
			r.states[0].broadcast.Put(n+7*k, r.datum(n))
			r.broadcast[n+7*k] = n
		}
	}
}

func (r *trial) checkOperatorState(task int) {
	r.backends[0].Publish()
	s := r.states[task]
	var raw []int
	for block := range s.raw.All() {
		raw = append(raw, int(block[0]))
	}
	if split := slices.Collect(s.split.All()); !slices.Equal(split, r.split[task]) || !slices.Equal(raw, split) {
		r.t.Fatalf("task %d has the list %v and raw state %v; want %v", task, split, raw, r.split[task])
	}
	if union := slices.Collect(s.union.All()); !slices.Equal(union, r.union[task]) {
		r.t.Fatalf("task %d has the union list %v; want %v", task, union, r.union[task])
	}
	got := map[int]int{}
	for k, d := range s.broadcast.All() {
		got[k], d.N[0] = d.N[0], -1 // a copy
	}
	if !maps.Equal(got, r.broadcast) {
		r.t.Fatalf("task %d sees the broadcast state %v; want %v", task, got, r.broadcast)
	}
}

func (r *trial) checkAll() {
	for task := range r.states {
		r.checkOperatorState(task)
	}
	for key := range 120 {
		for range 6 {
			s := r.enter(r.anyPlace(key))
			r.checkValue(s.values[r.variant])
			r.checkMap(s.maps[r.variant], nil, nil, false)
			r.checkList(s.lists[r.variant], func() {})
		}
	}
}
