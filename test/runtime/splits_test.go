package runtime_test

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/statetool"
	"github.com/weirstream/weir/stream"
)

// folder is a watched source of splits that end. It forgets those that are gone, and counts its listings in its state.
type folder struct {
	*topic
	// finished and listings are what the latest listing was told.
	finished, listings atomic.Int64
}

func newFolder(files int) *folder {
	f := &folder{topic: newTopic(false, map[string][]event{})}
	for i := range files {
		f.add(fmt.Sprint("file-", i), event{"a", int64(i)})
	}
	return f
}

func (f *folder) Discover(ctx context.Context, d stream.Discovery) (stream.Listing, error) {
	listing, err := f.topic.Discover(ctx, d)
	listings, _ := strconv.ParseInt(string(d.State), 10, 64) // there is none at first
	listing.Again, listing.State = 20*time.Millisecond, strconv.AppendInt(nil, listings+1, 10)
	f.mu.Lock()
	defer f.mu.Unlock()
	var finished int64
	for split, done := range d.Splits {
		if done && string(split.Position) == "1" {
			finished++
		}
		if f.splits[split.Name] == nil {
			listing.Forget = append(listing.Forget, split.Name)
		}
	}
	f.finished.Store(finished)
	f.listings.Store(listings)
	return listing, err
}

func (f *folder) remove(names ...string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, name := range names {
		delete(f.splits, name)
	}
}

func (f *folder) job(read *atomic.Int64) func(*stream.Job) {
	return func(job *stream.Job) {
		in := stream.Read(job, "in", f, timed(0)...)
		stream.Write(in, "out", stream.ToFunc(func(event) error { read.Add(1); return nil }))
	}
}

// storedSizes returns the size of each object under dir.
func storedSizes(t *testing.T, dir string) map[string]int64 {
	sizes := map[string]int64{}
	testenv.Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			sizes[path] = testenv.Must(entry.Info())(t).Size()
		}
		return err
	}))
	return sizes
}

func TestFinishedSplitsAreStoredOnceAndReadOnce(t *testing.T) {
	const files = 3000
	in, dir := newFolder(files), t.TempDir()
	var read atomic.Int64
	run := startLocal(t, in.job(&read), keptIn(dir))
	eventually(t, func() bool { return in.finished.Load() == files })
	run.stop()
	before, listings := storedSizes(t, dir), in.listings.Load()

	in.add("one more", event{"a", files})
	run = startLocal(t, in.job(&read), keptIn(dir))
	eventually(t, func() bool { return in.finished.Load() == files+1 })
	run.stop()
	if got := in.listings.Load(); got < listings {
		t.Errorf("the source's own state went back from %d to %d", listings, got)
	}
	for name, size := range storedSizes(t, dir) {
		// A manifest may hold a few splits more than are worth a file, and then has one written.
		if _, old := before[name]; !old && size > 50_000 {
			t.Errorf("one more split made %s, of %d bytes", name, size)
		}
	}

	from := statetool.Source{URL: filepath.Join(dir, "default", "job")}
	for _, to := range []statetool.Destination{{URL: t.TempDir()}, {URL: t.TempDir(), Compact: true}} {
		testenv.Must(statetool.Copy(t.Context(), from, to))(t)
		config := keptIn(t.TempDir())
		config.Restore.URL = to.URL
		for range 2 {
			run = startLocal(t, in.job(&read), config)
			run.awaitCheckpoint(t)
			run.stop()
		}
	}
	if read.Load() != files+1 {
		t.Errorf("%d records were read of %d", read.Load(), files+1)
	}
}

func TestForgottenSplitsLeaveOnlyTheirWatermark(t *testing.T) {
	const files = 3000
	in, dir := newFolder(files), t.TempDir()
	var read atomic.Int64
	run := startLocal(t, in.job(&read), keptIn(dir))
	eventually(t, func() bool { return in.finished.Load() == files })
	for i := range files {
		in.remove(fmt.Sprint("file-", i))
	}
	eventually(t, func() bool { return in.finished.Load() == 0 })
	run.stop()
	stored := testenv.Must(checkpoint.OpenFolder(filepath.Join(dir, "default", "job"), objstore.Config{}))(t)
	source := testenv.Must(stored.Latest(t.Context()))(t).Step("in").Source
	if len(source.SplitFiles)+len(source.Splits) > 0 {
		t.Errorf("%d files and %d splits are left", len(source.SplitFiles), len(source.Splits))
	}

	run = startLocal(t, in.job(&read), keptIn(dir))
	run.await(t, func(job *control.LeadStatus) bool {
		return slices.ContainsFunc(stepOf(job, "in").Tasks, func(task control.TaskStats) bool {
			return task.Watermark == (files-1)*int64(time.Second)-1
		})
	})
	in.add("file-0", event{"a", files})
	eventually(t, func() bool { return read.Load() == files+1 })
}
