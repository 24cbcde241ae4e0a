package runtime_test

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

// rolling is a user's sink that keeps output open until it is settled, and is no Inheritor.
type rolling struct{ hanging }

func (r rolling) Open(context.Context, stream.SinkTask) (stream.Writer[event], error) { return r, nil }

func (rolling) Prepare(barrier stream.Barrier) (stream.Prepared, error) {
	if barrier.Settle {
		return stream.Prepared{}, nil
	}
	return stream.Prepared{Open: [][]byte{{1}}}, nil
}

func TestOpenOutputThatASinkCannotInheritRefusesTheRestore(t *testing.T) {
	storage := t.TempDir()
	url := filepath.Join(storage, "default", "job")
	define := func(endless bool) func(*stream.Job) {
		return func(job *stream.Job) {
			stream.Write(stream.Read(job, "in", newTopic(endless, map[string][]event{"0": nil})), "out", rolling{})
		}
	}
	start(t, define(true), stream.Storage(storage), stream.CheckpointInterval(10*time.Millisecond))
	folder := testenv.Must(checkpoint.OpenFolder(url, objstore.Config{}))(t)
	eventually(t, func() bool { _, err := folder.Latest(t.Context()); return err == nil })

	err := stream.Run(t.Context(), define(false), stream.FromSavepoint(url))
	testenv.WantError(t, err, `sink "out"`, "stream.Inheritor", "stop it in good order", "dropState")
}
