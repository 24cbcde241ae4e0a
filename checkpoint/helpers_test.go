package checkpoint

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
)

// wantFailure checks that err has the reason, and holds each of the texts.
func wantFailure(t *testing.T, err error, reason control.Reason, texts ...string) {
	t.Helper()
	if !hasReason(err, reason) {
		t.Fatalf("got %v, want a failure with the reason %s", err, reason)
	}
	testenv.WantError(t, err, texts...)
}

func open(t *testing.T, url string, cfg objstore.Config) *Folder {
	t.Helper()
	f, err := OpenFolder(url, cfg)
	testenv.Check(t, err)
	return f
}

func newFolder(t *testing.T) *Folder { return open(t, "memory://"+t.TempDir(), objstore.Config{}) }

// reopen returns f as another process would see it.
func reopen(t *testing.T, f *Folder) *Folder { return open(t, f.URL(), f.config) }

func names(t *testing.T, f *Folder) (all []string) {
	t.Helper()
	for object, err := range f.store.List(t.Context(), "") {
		testenv.Check(t, err)
		all = append(all, object.Name)
	}
	return all
}

func exists(t *testing.T, f *Folder, name string) bool { return slices.Contains(names(t, f), name) }

// snapshot returns the name and version of everything in f.
func snapshot(t *testing.T, f *Folder) (all string) {
	t.Helper()
	for _, name := range names(t, f) {
		_, version, err := f.store.Load(t.Context(), name)
		testenv.Check(t, err)
		all += fmt.Sprintln(name, version)
	}
	return all
}

func rewrite(t *testing.T, f *Folder, name string, edit func([]byte) []byte) {
	t.Helper()
	data, _, err := f.store.Load(t.Context(), name)
	testenv.Check(t, err)
	testenv.Check(t, f.put(t.Context(), name, edit(data)))
}

// A job is one attempt with one worker. Its state is a text in a file.
type job struct {
	*Head
	t     *testing.T
	files *Files
}

func start(t *testing.T, f *Folder, c Claim) job {
	t.Helper()
	h, err := reopenKeepingStore(t, f).Claim(t.Context(), c)
	testenv.Check(t, err)
	return job{h, t, f.Files(h.Attempt(), 0)}
}

func reopenKeepingStore(t *testing.T, f *Folder) *Folder {
	fresh := reopen(t, f)
	fresh.store, fresh.limit = f.store, f.limit
	return fresh
}

func (j job) upload(text string) File {
	j.t.Helper()
	file, err := j.files.Upload(j.t.Context(), ".sst", strings.NewReader(text), int64(len(text)))
	testenv.Check(j.t, err)
	return file
}

// prepare uploads a checkpoint whose state, and whose sink's one token, is text. It holds no file.
func (j job) prepare(text string) *Manifest {
	j.t.Helper()
	keyed, operator := j.upload(text), j.upload("operator")
	j.files.Release(keyed.Name)
	j.files.Release(operator.Name)
	all := keygroup.Range{End: 4}
	return &Manifest{ID: j.NextID(), Job: "default/job", MaxParallelism: 4, Steps: []Step{
		{StepInfo: StepInfo{Name: "count"}, Parts: []Part{{
			Groups:   all,
			Tablets:  []Tablet{{Groups: all, Files: map[string]File{"1.sst": keyed}}},
			Operator: map[string][]File{"list": {operator}},
		}}},
		{StepInfo: StepInfo{Name: "out"}, Sink: &SinkState{Ready: [][]byte{[]byte(text)}}},
	}}
}

// checkpoint commits and cleans up.
func (j job) checkpoint(text string) *Manifest {
	j.t.Helper()
	m := j.prepare(text)
	testenv.Check(j.t, j.Commit(j.t.Context(), m))
	j.sweep()
	return m
}

func (j job) sweep() {
	j.t.Helper()
	testenv.Check(j.t, j.Sweep([]Usage{j.files.Usage()})(j.t.Context()))
}

// wantState checks the text that the job has restored, which is empty for an empty start.
func (j job) wantState(want string) {
	j.t.Helper()
	if got := stateOf(j.t, j.folder, j.Manifest()); got != want {
		j.t.Fatalf("restored %q, want %q", got, want)
	}
}

func keyedFile(m *Manifest) File { return m.Step("count").Parts[0].Tablets[0].Files["1.sst"] }

// stateOf checks every file of m, and returns its text.
func stateOf(t *testing.T, f *Folder, m *Manifest) string {
	t.Helper()
	if m == nil {
		return ""
	}
	for file := range m.Files() {
		testenv.Check(t, f.download(t.Context(), file, io.Discard))
	}
	var text bytes.Buffer
	testenv.Check(t, f.download(t.Context(), keyedFile(m), &text))
	return text.String()
}

func wantLatest(t *testing.T, f *Folder, want string) *Manifest {
	t.Helper()
	m, err := reopen(t, f).Latest(t.Context())
	testenv.Check(t, err)
	if got := stateOf(t, f, m); got != want {
		t.Fatalf("the latest state is %q, want %q", got, want)
	}
	return m
}

func wantRetained(t *testing.T, f *Folder, want ...uint64) {
	t.Helper()
	if got, err := f.Retained(t.Context()); err != nil || !slices.Equal(got, want) {
		t.Fatalf("retained %v, %v, want %v", got, err, want)
	}
}

// savepointOf returns a new savepoint, of checkpoint 2 of a finished job.
func savepointOf(t *testing.T, text string) *Folder {
	source, dest := newFolder(t), newFolder(t)
	j := start(t, source, Claim{Revision: "theirs"})
	j.checkpoint("earlier")
	m := j.prepare(text)
	m.Finished = true
	testenv.Check(t, j.Commit(t.Context(), m))
	testenv.Check(t, source.Savepoint(t.Context(), m, dest, "id", nil))
	return dest
}

var errCrash = errors.New("crashed")

// A hookedStore calls before ahead of each change, and lets its error stop that change.
type hookedStore struct {
	objstore.Store
	before func(call, name string) error
}

// hooked returns another view of f, whose changes go through before.
func hooked(t *testing.T, f *Folder, before func(call, name string) error) *Folder {
	view := reopen(t, f)
	view.store = hookedStore{f.store, before}
	return view
}

func (s hookedStore) Put(ctx context.Context, name string, r io.ReaderAt, size int64) error {
	if err := s.before("Put", name); err != nil {
		return err
	}
	return s.Store.Put(ctx, name, r, size)
}

func (s hookedStore) Copy(ctx context.Context, name string, from objstore.Store, fromName string) error {
	if err := s.before("Copy", name); err != nil {
		return err
	}
	return s.Store.Copy(ctx, name, from, fromName)
}

func (s hookedStore) Delete(ctx context.Context, names ...string) error {
	for _, name := range names {
		if err := s.before("Delete", name); err != nil {
			return err
		}
		if err := s.Store.Delete(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (s hookedStore) Swap(ctx context.Context, name string, old objstore.Version, data []byte) (objstore.Version, error) {
	if err := s.before("Swap", name); err != nil {
		return objstore.Absent, err
	}
	return s.Store.Swap(ctx, name, old, data)
}
