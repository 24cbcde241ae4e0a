package file_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

func TestAJobReadsEachDeliveryUnderOneNameOnce(t *testing.T) {
	f := onDisk(t)
	t.Chdir(f.URL())
	start := func(path string) (stop func()) {
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error, 1)
		go func() {
			ended <- stream.Run(ctx, func(job *stream.Job) {
				in := stream.Read(job, "in", file.Source[int](path, file.Watch(20*time.Millisecond)))
				stream.Write(in, "out", file.Sink[int]("out"))
			}, stream.Storage("storage"), stream.Parallelism(2), stream.CheckpointInterval(100*time.Millisecond))
		}()
		return func() {
			cancel()
			f.check(<-ended)
		}
	}
	modified := time.Now().Add(-time.Hour)
	deliver := func(name, content string) {
		modified = modified.Add(time.Second)
		f.put("in/.new", content)
		f.check(os.Chtimes("in/.new", time.Time{}, modified))
		f.check(os.Rename("in/.new", "in/"+name))
	}
	await := func(want ...string) {
		t.Helper()
		var got []string
		for deadline := time.Now().Add(time.Minute); len(got) < len(want) && time.Now().Before(deadline); {
			time.Sleep(20 * time.Millisecond)
			got = nil
			for _, part := range testenv.Must(filepath.Glob("out/part-*"))(t) {
				got = append(got, strings.Fields(string(testenv.Must(os.ReadFile(part))(t)))...)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("the output is %q, want %q", got, want)
		}
	}

	deliver("kept.jsonl", "0\n")
	deliver("a.jsonl", "1\n")
	stop := start("in")
	await("0", "1")
	deliver("a.jsonl", "2\n")
	await("0", "1", "2")
	stop()

	deliver("a.jsonl", "3\n")
	stop = start("file://" + f.URL() + "/in/")
	await("0", "1", "2", "3")
	deliver("kept.jsonl", "0\n")
	deliver("a.jsonl", "3\n4\n")
	await("0", "1", "2", "3", "4")
	stop()
	await("0", "1", "2", "3", "4")
}
