package statebackend

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
)

func TestMain(m *testing.M) {
	testenv.RunWithoutLeaks(m)
}

func orPanic[T any](v T, err error) T {
	must(err)
	return v
}

func codecOf[T any]() codec.Codec[T] { return orPanic(codec.For[T]()) }

var (
	intKeys  = orPanic(codec.KeyFor[int]())
	textKeys = orPanic(codec.KeyFor[string]())
)

// job runs one keyed step as a worker would, with all its tasks on the test's goroutine. S is what a task declares.
type job[S any] struct {
	t       testing.TB
	declare func(*Backend) S
	folder  *checkpoint.Folder
	// storage is the folder's directory, and local the engine's.
	storage, local string
	groups         int
	settings       jobconfig.State
	clock          atomic.Int64
	keepsNothing   bool

	engine     *Engine
	files      *checkpoint.Files
	attempt    uint64
	checkpoint uint64
	backends   []*Backend
	states     []S
	info       checkpoint.StepInfo
	scratch    []byte
}

func newJob[S any](t testing.TB, settings jobconfig.State, declare func(*Backend) S) *job[S] {
	j := &job[S]{t: t, declare: declare, settings: settings, groups: 12, storage: t.TempDir(), local: t.TempDir()}
	j.folder = orPanic(checkpoint.OpenFolder(j.storage, objstore.Config{}))
	j.clock.Store(1000)
	t.Cleanup(j.stopWorker)
	return j
}

func memoryOf(bytes int64) jobconfig.State { return jobconfig.State{MemoryBytes: bytes} }

func (j *job[S]) stopTasks() {
	for _, b := range j.backends {
		b.Close()
	}
	j.backends, j.states = nil, nil
}

func (j *job[S]) stopWorker() {
	j.stopTasks()
	if j.engine != nil {
		must(j.engine.Close())
		j.engine = nil
	}
}

// replacePod loses the local disk.
func (j *job[S]) replacePod() {
	j.stopWorker()
	j.local = j.t.TempDir()
}

func (j *job[S]) startWorker() {
	if j.engine == nil {
		j.engine = orPanic(NewEngine(Options{Dir: j.local, State: j.settings, Logger: slog.New(slog.DiscardHandler)}))
	}
}

func (j *job[S]) tryStart(tasks int, from *checkpoint.Step) error {
	j.stopTasks()
	j.startWorker()
	j.attempt++
	if j.files = j.folder.Files(j.attempt, 0); j.keepsNothing {
		j.files = nil
	}
	for i := range tasks {
		b := j.engine.NewBackend(Task{
			Step: "step", Key: &intKeys.Info, Index: i, Count: tasks, MaxParallelism: j.groups,
			FirstOfWorker: i == 0, Attempt: j.attempt, Files: j.files, Now: j.clock.Load,
		})
		j.backends, j.states = append(j.backends, b), append(j.states, j.declare(b))
		j.info = Numbered(from, checkpoint.StepInfo{Name: "step", Key: &intKeys.Info, States: b.Describe()})
		if err := b.Restore(context.Background(), from); err != nil {
			return err
		}
		if from != nil {
			b.SetWatermark(from.Parts[0].Watermark)
		}
	}
	return nil
}

func (j *job[S]) start(tasks int, from *checkpoint.Step) *job[S] {
	j.t.Helper()
	if err := j.tryStart(tasks, from); err != nil {
		j.t.Fatal(err)
	}
	return j
}

// seek makes key current in the task that owns it, and returns that task's number.
func (j *job[S]) seek(key int, eventTime int64) int {
	j.scratch = intKeys.Append(j.scratch[:0], key)
	hash := keygroup.Hash(j.scratch)
	task := keygroup.Owner(keygroup.Of(hash, j.groups), j.groups, len(j.backends))
	j.backends[task].SetKey(j.scratch, hash, eventTime)
	return task
}

func (j *job[S]) at(key int) S { return j.states[j.seek(key, eventtime.None)] }

func (j *job[S]) work() (more bool) {
	for _, b := range j.backends {
		more = b.Work() || more
	}
	return more
}

func (j *job[S]) cut() (cuts []*Cut) {
	j.checkpoint++
	for _, b := range j.backends {
		cuts = append(cuts, b.Cut(j.checkpoint))
	}
	return cuts
}

// upload stores cuts while the tasks do their duty.
func (j *job[S]) upload(cuts []*Cut) *checkpoint.Step {
	j.t.Helper()
	step, done := &checkpoint.Step{StepInfo: j.info}, make(chan error, 1)
	go func() {
		defer close(done)
		for _, c := range cuts {
			part, err := c.Upload(j.t.Context())
			if step.Parts = append(step.Parts, part); err != nil {
				done <- err
				return
			}
		}
	}()
	for {
		for j.work() {
		}
		select {
		case err := <-done:
			must(err)
			return step
		case <-time.After(time.Millisecond):
		}
	}
}

func (j *job[S]) save() *checkpoint.Step { return j.upload(j.cut()) }

// untilAtMost is far more than any wait takes, even on a crowded machine.
const untilAtMost = 2 * time.Minute

// until keeps the tasks at their duty until something has come true.
func (j *job[S]) until(what string, done func() bool) {
	j.t.Helper()
	for deadline := time.Now().Add(untilAtMost); !done(); {
		if time.Now().After(deadline) {
			j.t.Fatalf("gave up waiting until %s", what)
		}
		if !j.work() {
			time.Sleep(5 * time.Millisecond)
		}
	}
}

func (j *job[S]) settle() {
	for _, b := range j.backends {
		j.until("restored files are local", b.store.Local)
	}
}

func filesOf(step *checkpoint.Step) (files []checkpoint.File) {
	seen := map[string]bool{}
	for file := range (&checkpoint.Manifest{Steps: []checkpoint.Step{*step}}).Files() {
		if !seen[file.Name] {
			files, seen[file.Name] = append(files, file), true
		}
	}
	return files
}

func sizeOf(step *checkpoint.Step) (size int64) {
	for _, file := range filesOf(step) {
		size += file.Size
	}
	return size
}

// failure returns the error with which run panics, or nil.
func failure(run func()) (err error) {
	defer func() {
		if r := recover(); r != nil {
			var ok bool
			if err, ok = r.(error); !ok {
				panic(fmt.Sprint("a state call panicked with no error: ", r))
			}
		}
	}()
	run()
	return nil
}

// noise returns text that does not compress, and depends on seed alone.
func noise(seed, length int) string {
	text, state := make([]byte, length), uint64(seed)*0x9e3779b97f4a7c15+1
	for i := range text {
		state = state*6364136223846793005 + 1442695040888963407
		text[i] = '0' + byte(state>>58)
	}
	return string(text)
}

func textValue(b *Backend) *Value[string] { return NewValue(b, Spec{Name: "text"}, codecOf[string]()) }

func fill(j *job[*Value[string]], keys, length int) {
	for key := range keys {
		if j.at(key).Set(noise(key, length)); key%256 == 0 {
			j.work()
		}
	}
}

func checkFilled(j *job[*Value[string]], keys, length int) {
	j.t.Helper()
	for key := range keys {
		if got, _ := j.at(key).Get(); got != noise(key, length) {
			j.t.Fatalf("key %d holds %.20q, want %.20q", key, got, noise(key, length))
		}
		if key%256 == 0 {
			j.work()
		}
	}
}
