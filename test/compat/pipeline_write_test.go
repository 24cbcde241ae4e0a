package compat_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
)

// writePipeline kills `weir run` part of the way, since a clean stop leaves no sink tokens.
// The sinks write to S3, because a local sink's tokens hold this machine's path.
func writePipeline(t *testing.T, dir string) {
	writeInputs(t, filepath.Join(dir, "in"))
	bucket := testenv.MinIO(t)
	manifest := filepath.Join(t.TempDir(), "job.yaml")
	text := strings.ReplaceAll(string(testenv.Must(os.ReadFile(manifestPath))(t)), "path: out/", "path: "+bucket.URL+"/")
	testenv.Check(t, os.WriteFile(manifest, []byte(text), 0o644))

	weir := testenv.Build(t, "github.com/weirstream/weir/cmd/weir")
	ctx, kill := bounded(t)
	run := exec.CommandContext(ctx, weir, "run", manifest, "--quiet", "--parallelism", "2", "--storage", "storage", "--checkpoint-interval", "2s")
	run.Dir, run.Stderr, run.Env = dir, os.Stderr, slices.Concat(os.Environ(), bucket.Env(), []string{"TMPDIR=" + t.TempDir()})
	testenv.Check(t, run.Start())
	jobFolder := checkpoint.JobURL(filepath.Join(dir, "storage"), "default", "job")
	for folder := testenv.Must(checkpoint.OpenFolder(jobFolder, objstore.Config{}))(t); ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		if m, err := folder.Latest(ctx); err == nil && m != nil && m.ID >= 2 {
			kill()
		}
	}
	_ = run.Wait() // it was killed

	_, m := latest(t, jobFolder)
	for _, name := range []string{"plain", "gzip", "csv", "generator"} {
		if !slices.ContainsFunc(m.Step(name).Source.Splits, func(s checkpoint.SplitState) bool { return !s.Finished && s.Latest > start.UnixNano() }) {
			t.Fatalf("the source %s was not in mid-read; try again on a less busy machine", name)
		}
	}
	if len(m.Step("records").Sink.Ready) == 0 || len(m.Step("results").Sink.Open) == 0 {
		t.Fatal("the checkpoint lacks a kind of token; try again on a less busy machine")
	}
	remote := testenv.Must(objstore.Open(bucket.URL, bucket.Config))(t)
	local := testenv.Must(objstore.Open(filepath.Join(dir, "out"), objstore.Config{}))(t)
	for file, err := range remote.List(t.Context(), "") {
		testenv.Check(t, err)
		testenv.Check(t, local.Copy(t.Context(), file.Name, remote, file.Name))
	}
}

func writeInputs(t *testing.T, dir string) {
	lines := func(source int, format string) (text []byte) {
		for _, e := range sourceEvents(source) {
			text = fmt.Appendf(text, format+"\n", e.ID, e.User, e.N, e.At.Unix())
		}
		return text
	}
	const asJSON = `{"id":%d,"user":%d,"num":%d,"t":%d}`
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write(lines(1, asJSON))
	testenv.Check(t, errors.Join(err, packer.Close(), os.MkdirAll(dir, 0o755)))
	var people []byte
	for user := range users {
		people = fmt.Appendf(people, `{"user":%d,"name":"name-%[1]d"}`+"\n", user)
	}
	for name, data := range map[string][]byte{
		"plain.jsonl": lines(0, asJSON), "packed.jsonl.gz": packed.Bytes(), "people.jsonl": people,
		"table.csv": append([]byte("id,user,num,t\n"), lines(2, "%d,%d,%d,%d")...),
	} {
		testenv.Check(t, os.WriteFile(filepath.Join(dir, name), data, 0o644))
	}
	backdate(t, dir)
}
