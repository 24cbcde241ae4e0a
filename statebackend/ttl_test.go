package statebackend

import (
	"testing"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/testenv"
)

func expiring(ttl *TTL) func(*Backend) *Value[string] {
	return func(b *Backend) *Value[string] { return NewValue(b, Spec{Name: "text", TTL: *ttl}, codecOf[string]()) }
}

func TestExpiredStateGoesWithoutBeingRead(t *testing.T) {
	type states struct {
		value *Value[string]
		items *Map[int, string]
		list  *List[string]
	}
	for name, restores := range map[string]bool{"while running": false, "after a restore": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spec := func(name string) Spec { return Spec{Name: name, TTL: TTL{Duration: 100}} }
			j := newJob(t, memoryOf(2<<20), func(b *Backend) states {
				return states{NewValue(b, spec("v"), codecOf[string]()), NewMap(b, spec("m"), intKeys, codecOf[string]()), NewList(b, spec("l"), codecOf[string]())}
			}).start(1, nil)
			for key := range 4000 {
				s := j.at(key)
				s.value.Set(noise(key, 100))
				s.items.Put(key, noise(key, 1000))
				s.list.Append(noise(key, 100))
			}
			full := j.save()
			if j.clock.Add(100); restores {
				j.start(1, full)
			}
			j.until("checkpoints, disk and memory are all but empty", func() bool {
				return sizeOf(j.save()) < sizeOf(full)/100 && j.backends[0].Size() < sizeOf(full)/50 && (restores || j.engine.shared.Disk.Used() < sizeOf(full)/50)
			})
		})
	}
}

func TestTTLIsAddedChangedAndRemovedOnRestore(t *testing.T) {
	var ttl TTL
	j := newJob(t, memoryOf(8<<20), expiring(&ttl)).start(1, nil)
	restoreWith := func(next TTL) {
		ttl = next
		j.start(2, j.save())
	}
	visible := func(when string, eventTime int64, want bool) {
		t.Helper()
		if _, found := j.states[j.seek(1, eventTime)].Get(); found != want {
			t.Errorf("%s, the value is visible: %v", when, found)
		}
	}
	j.at(1).Set("old")
	j.clock.Add(1000)
	restoreWith(TTL{Duration: 100})
	j.clock.Add(99)
	visible("before an added TTL has passed", 0, true)
	restoreWith(TTL{Duration: 100})
	j.clock.Add(1)
	visible("once it has, though restored again", 0, false)

	j.at(1).Set("new")
	restoreWith(TTL{Duration: 500})
	j.clock.Add(499)
	visible("within a longer TTL", 0, true)
	restoreWith(TTL{})
	j.clock.Add(1e9)
	visible("with the TTL removed", 0, true)

	for _, b := range j.backends {
		b.SetWatermark(5000)
	}
	restoreWith(TTL{Duration: 100, EventTime: true})
	visible("in event time, counted from the watermark", 5099, true)
	visible("in event time, once it has passed", 5100, false)
}

func TestReturnExpiredShowsAValueUntilCleanup(t *testing.T) {
	j := newJob(t, memoryOf(8<<20), expiring(&TTL{Duration: 100, ReturnExpired: true})).start(1, nil)
	j.at(1).Set("x")
	j.clock.Add(100)
	if _, found := j.at(1).Get(); !found {
		t.Error("the value is hidden before cleanup")
	}
	j.work()
	if _, found := j.at(1).Get(); found {
		t.Error("the value outlived cleanup")
	}
}

func TestEventTimeTTLNeedsEventTimes(t *testing.T) {
	j := newJob(t, memoryOf(8<<20), expiring(&TTL{Duration: 100, EventTime: true})).start(1, nil)
	testenv.WantError(t, failure(func() { j.states[j.seek(1, eventtime.None)].Set("x") }), `"text"`, "event time")
}
