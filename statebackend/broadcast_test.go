package statebackend

import (
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

func sharedTable(b *Backend) *Broadcast[int, string] {
	return NewBroadcast(b, "table", intKeys, codecOf[string]())
}

func TestATaskSeesNoBroadcastUpdateFromBeyondItsNextBarrier(t *testing.T) {
	j := newJob(t, memoryOf(8<<20), sharedTable).start(2, nil)
	writer, reader := j.backends[0], j.backends[1]
	update := func(v string) {
		j.states[0].Put(1, v)
		writer.Publish()
	}
	sees := func(want string) {
		t.Helper()
		if got, _ := j.states[1].Get(1); got != want {
			t.Errorf("the reader sees %q, want %q", got, want)
		}
	}
	update("before 1")
	sees("before 1")
	writer.Cut(1)
	update("after 1")
	writer.Cut(2)
	update("after 2")
	sees("before 1")
	reader.Cut(1)
	sees("after 1")
	reader.Cut(2)
	sees("after 2")
	testenv.WantError(t, failure(func() { j.states[1].Put(1, "x") }), `"table"`, "broadcast record")
}

func TestBroadcastStateIsStoredOnce(t *testing.T) { storeBroadcast(t, 14<<20) }

func storeBroadcast(t *testing.T, bytes int) {
	const valueBytes = 1000
	j := newJob(t, memoryOf(8<<20), sharedTable).start(3, nil)
	for k := range bytes / valueBytes {
		j.states[0].Put(k, noise(k, valueBytes))
	}
	uploads := func(what string, most int) {
		t.Helper()
		before := j.files.UploadedBytes()
		step := j.save()
		if got := j.files.UploadedBytes() - before; got > int64(most) || sizeOf(step) < int64(bytes) || len(j.files.Usage().Held) != len(filesOf(step)) {
			t.Errorf("%s: uploaded %d bytes of %d, and holds %d files of %d", what, got, sizeOf(step), len(j.files.Usage().Held), len(filesOf(step)))
		}
	}
	uploads("at first", bytes+bytes/50)
	uploads("unchanged", 0)
	j.states[0].Put(bytes/valueBytes/2, "changed")
	uploads("after one change", chunkBytes+chunkBytes/8)
	j.start(2, j.save())
	uploads("after a restore", 0)
	if got, _ := j.states[1].Get(bytes / valueBytes / 2); got != "changed" || j.states[1].Len() != bytes/valueBytes || j.states[0].shared != j.states[1].shared {
		t.Errorf("the second task has %d items, and %q for the changed one", j.states[1].Len(), got)
	}
}
