package statebackend

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/weirstream/weir/internal/eventtime"
)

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
	case op < 60:
		r.checkMap(m, nil, nil, op%2 == 0)
	case op < 63:
		r.checkLoop(m, m.Backward(nil, nil), true, func(string) bool { return true }, op%2 == 0)
	case op > 95:
		m.Approach(k)
		r.checkLoop(m, m.BackwardFrom(k), true, func(key string) bool { return key <= k }, op%2 == 0)
	case op > 91:
		to := r.mapKey()
		r.checkLoop(m, m.Backward(&k, &to), true, func(key string) bool { return k <= key && key < to }, op%2 == 0)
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
	within := func(k string) bool { return (from == nil || k >= *from) && (to == nil || k < *to) }
	r.checkLoop(m, m.Range(from, to), false, within, meddle)
}

func (r *trial) checkLoop(
	m *Map[string, datum], loop iter.Seq2[string, datum], backward bool, within func(string) bool, meddle bool,
) {
	items, last := r.maps[r.place], ""
	before := func(a, b string) bool { return a == "" || b == "" || a != b && (a < b) != backward }
	next := func() (next string) {
		for k, s := range items {
			if before(last, k) && within(k) && r.live(s) && before(k, next) {
				next = k
			}
		}
		return next
	}
	for k, got := range loop {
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
