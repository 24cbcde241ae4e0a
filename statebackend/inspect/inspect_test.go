package inspect

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/statebackend"
)

func orPanic[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var (
	keys  = orPanic(codec.KeyFor[string]())
	texts = orPanic(codec.For[string]())
)

// task is the one task of a step with a state of each kind.
type task struct {
	*statebackend.Backend
	t        *testing.T
	files    *checkpoint.Files
	groups   int
	now      int64
	value    *statebackend.Value[string]
	items    *statebackend.Map[string, string]
	list     *statebackend.List[string]
	operator *statebackend.OperatorList[string]
	shared   *statebackend.Broadcast[string, string]
}

func newFiles(t *testing.T) *checkpoint.Files {
	return orPanic(checkpoint.OpenFolder(t.TempDir(), objstore.Config{})).Files(1, 0)
}

func start(t *testing.T, files *checkpoint.Files, groups int, from *checkpoint.Step) *task {
	engine := orPanic(statebackend.NewEngine(statebackend.Options{Dir: t.TempDir()}))
	k := &task{t: t, files: files, groups: groups}
	k.Backend = engine.NewBackend(statebackend.Task{
		Step: "step", Key: &keys.Info, Count: 1, MaxParallelism: groups, FirstOfWorker: true, Files: files, Now: func() int64 { return k.now },
	})
	k.value = statebackend.NewValue(k.Backend, statebackend.Spec{Name: "value", TTL: statebackend.TTL{Duration: 100}}, texts)
	k.items = statebackend.NewMap(k.Backend, statebackend.Spec{Name: "map"}, keys, texts)
	k.list = statebackend.NewList(k.Backend, statebackend.Spec{Name: "list"}, texts)
	k.operator = statebackend.NewOperatorList(k.Backend, "operator", texts)
	k.shared = statebackend.NewBroadcast(k.Backend, "shared", keys, texts)
	t.Cleanup(func() {
		k.Close()
		orPanic(0, engine.Close())
	})
	orPanic(0, k.Restore(t.Context(), from))
	return k
}

func (k *task) at(key string) *task {
	encoded := keys.Append(nil, key)
	k.SetKey(encoded, keygroup.Hash(encoded), 0)
	return k
}

// save returns a snapshot that was taken at the processing time 120.
func (k *task) save() *Snapshot {
	cut := k.Cut(1)
	for k.Drain() {
	}
	k.Cut(2) // which finishes the drain, even if that has to wait
	step := checkpoint.Step{
		StepInfo: checkpoint.StepInfo{Name: "step", Key: &keys.Info, States: k.Describe()},
		Parts:    []checkpoint.Part{orPanic(cut.Upload(k.t.Context()))},
	}
	return open(k.t, k.files, &checkpoint.Manifest{Time: time.Unix(0, 120), MaxParallelism: k.groups, Steps: []checkpoint.Step{step}})
}

func open(t *testing.T, files *checkpoint.Files, manifest *checkpoint.Manifest) *Snapshot {
	s := orPanic(Open(files, manifest))
	t.Cleanup(func() { orPanic(0, s.Close()) })
	return s
}

func collect(into *[]string) func(*Row) error {
	return func(r *Row) error {
		*into = append(*into, fmt.Sprintf("%s|%s|%s|%s|%s|%v", r.State.Name, orPanic(r.Key()), r.Namespace, orPanic(r.MapKey()), orPanic(r.Value()), r.Expired))
		return nil
	}
}

func wantRows(t *testing.T, s *Snapshot, want []string) {
	t.Helper()
	var got []string
	orPanic(0, s.Scan(t.Context(), &s.manifest.Steps[0], collect(&got)))
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("got the rows %q, want %q", got, want)
	}
}

func TestScanAndRewriteCoverEveryKind(t *testing.T) {
	k := start(t, newFiles(t), 4, nil)
	k.at("old").value.Set("gone")
	k.now = 50
	k.at("a").value.Set("v")
	k.items.SetNamespace([]byte("w"))
	k.items.Put("k", "item")
	k.list.Set([]string{"first", "second"})
	k.SetTimer(statebackend.EventTime, 1e9, nil)
	k.operator.Append("offset")
	k.shared.Put("rule", "allow")
	live := []string{
		`value|"a"|||"v"|false`, `map|"a"|w|"k"|"item"|false`, `list|"a"|||"first"|false`, `list|"a"|||"second"|false`,
		`(event-time timers)|"a"|||"1970-01-01T00:00:01Z"|false`, `operator||||"offset"|false`, `shared|||"rule"|"allow"|false`,
	}
	s := k.save()
	wantRows(t, s, append(slices.Clip(live), `value|"old"|||"gone"|true`))

	dest := newFiles(t)
	copied := orPanic(s.Rewrite(t.Context(), dest, 99, true))
	wantRows(t, open(t, dest, copied), live)
	k = start(t, dest, 99, &copied.Steps[0]).at("a")
	k.list.Append("third")
	if _, due := k.PopTimer(statebackend.EventTime, 1e9); !due || !slices.Equal(slices.Collect(k.list.All()), []string{"first", "second", "third"}) {
		t.Errorf("after a restore of the copy, the timer is due: %v, and the list is %q", due, slices.Collect(k.list.All()))
	}
	if _, err := s.Rewrite(t.Context(), dest, 0, false); err == nil {
		t.Error("no key groups at all were accepted")
	}
}

func TestGetReadsLittle(t *testing.T) {
	k, random := start(t, newFiles(t), 16, nil), rand.New(rand.NewPCG(1, 1))
	for key := range 40_000 {
		k.at(fmt.Sprint(key)).items.Put("k", fmt.Sprintf("%x%x%x%x%x%x", random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64()))
	}
	k.at("7").items.Put("k", "seven")
	s := k.save()
	var got []string
	orPanic(0, s.Get(t.Context(), &s.manifest.Steps[0], `"7"`, collect(&got)))
	if !slices.Equal(got, []string{`map|"7"||"k"|"seven"|false`}) || s.Fetched() > s.manifest.Size()/8 {
		t.Errorf("got %q from %d of %d bytes", got, s.Fetched(), s.manifest.Size())
	}
}
