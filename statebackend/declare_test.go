package statebackend

import (
	"testing"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/testenv"
)

func TestStatesKeepTheirRowsWhenOthersComeFirst(t *testing.T) {
	names := []string{"a", "b"}
	j := newJob(t, memoryOf(8<<20), func(b *Backend) map[string]*Value[string] {
		states := map[string]*Value[string]{}
		for _, name := range names {
			states[name] = NewValue(b, Spec{Name: name}, codecOf[string]())
		}
		return states
	}).start(1, nil)
	for name, v := range j.at(1) {
		v.Set(name)
	}
	names = []string{"new", "b", "a"}
	j.start(1, j.save()).start(1, j.save())
	for name, want := range map[string]string{"a": "a", "b": "b", "new": ""} {
		if got, _ := j.at(1)[name].Get(); got != want {
			t.Errorf("state %q holds %q", name, got)
		}
	}
}

func TestCheckCompatible(t *testing.T) {
	type before struct{ A, B int }
	type after struct{ A, C int }
	step := func(declare func(*Backend)) checkpoint.StepInfo {
		b := Describing("step", &intKeys.Info)
		declare(b)
		return checkpoint.StepInfo{Name: "step", Key: &intKeys.Info, States: b.Describe()}
	}
	stored := step(func(b *Backend) { NewMap(b, Spec{Name: "s"}, intKeys, codecOf[before]()) })
	otherKey, unkeyed, otherWindow := stored, stored, stored
	otherKey.Key, unkeyed.Key, otherWindow.Fingerprint = &textKeys.Info, nil, "tumbling 1h"
	for name, tc := range map[string]struct {
		now  checkpoint.StepInfo
		want string
	}{
		"fields and states may be added": {step(func(b *Backend) { textValue(b); NewMap(b, Spec{Name: "s"}, intKeys, codecOf[after]()) }), ""},
		"a state is gone":                {step(func(b *Backend) { textValue(b) }), `no longer declares state "s"`},
		"another kind":                   {step(func(b *Backend) { NewList(b, Spec{Name: "s"}, codecOf[before]()) }), `"s" was of kind Map`},
		"another type":                   {step(func(b *Backend) { NewMap(b, Spec{Name: "s"}, intKeys, codecOf[string]()) }), `"s" has changed its type`},
		"another map key":                {step(func(b *Backend) { NewMap(b, Spec{Name: "s"}, textKeys, codecOf[before]()) }), `"s" has changed its map key`},
		"another key":                    {otherKey, "its key has changed"},
		"no key":                         {unkeyed, "now has none"},
		"another window":                 {otherWindow, "tumbling 1h"},
	} {
		t.Run(name, func(t *testing.T) {
			if err := CheckCompatible(stored, tc.now); tc.want != "" {
				testenv.WantError(t, err, tc.want, `step "step"`, "dropState")
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestBadDeclarationsAndSettingsAreRefused(t *testing.T) {
	keyed := Describing("step", &intKeys.Info)
	v := textValue(keyed)
	testenv.WantError(t, failure(func() { textValue(keyed) }), `"text" twice`)
	testenv.WantError(t, failure(func() { NewRaw(keyed, "") }), "no name")
	testenv.WantError(t, failure(func() { expiring(&TTL{Duration: -1})(keyed) }), "time to live")
	testenv.WantError(t, failure(func() { textValue(Describing("step", nil)) }), "has no key")
	testenv.WantError(t, failure(func() { v.Get() }), "no current key")
	for want, state := range map[string]jobconfig.State{
		"Pebble or Heap": {Backend: "RocksDB"},
		"Snappy or Zstd": {Tuning: jobconfig.Tuning{Compression: "lz4"}},
		"negative":       {DiskBytes: -1},
		"blockCacheSize": {MemoryBytes: 1 << 20, Tuning: jobconfig.Tuning{BlockCacheBytes: 2 << 20}},
	} {
		_, err := NewEngine(Options{Dir: t.TempDir(), State: state})
		testenv.WantError(t, err, want)
	}
	t.Setenv(switchesVariable, "everything")
	_, err := NewEngine(Options{Dir: t.TempDir()})
	testenv.WantError(t, err, switchesVariable, "hot-tier")
}
