package runtime_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

// Each kind of state is stored by code of its own, and none changes between the loss and the stop.
func TestStateFilesThatVanishFromStorageAreUploadedAgain(t *testing.T) {
	for name, harm := range map[string]func(path string) error{
		"deleted":   os.Remove,
		"cut short": func(path string) error { return os.Truncate(path, 1) },
	} {
		t.Run(name, func(t *testing.T) {
			storage, out := t.TempDir(), &results{}
			in := newTopic(true, map[string][]event{"0": {{Key: "a"}}})
			rules := newTopic(false, map[string][]event{"0": {{Key: "a", At: 7}}})
			define := func(job *stream.Job) {
				keyed := stream.KeyBy(stream.Read(job, "in", in), func(e event) string { return e.Key })
				table := stream.Read(job, "rules", rules, stream.Preload())
				counts := stream.ProcessBroadcast(keyed, table, "count", useEachKindOfState)
				collect(counts, "out", out, func(line string) string { return line })
			}
			options := []stream.RunOption{stream.Storage(storage), stream.CheckpointInterval(10 * time.Millisecond)}
			stop := start(t, define, options...)
			out.await(t, "1 1 7")
			folder := filepath.Join(storage, "default", "job")
			awaitCheckpoints(t, folder, 3)

			harmed := 0
			testenv.Check(t, filepath.WalkDir(filepath.Join(folder, "data"), func(path string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() && harm(path) == nil { // cleanup may have been quicker
					harmed++
				}
				return nil
			}))
			if harmed < 3 {
				t.Fatalf("found only %d state files", harmed)
			}
			stop()

			in.add("0", event{Key: "a"})
			start(t, define, options...)
			out.await(t, "1 1 7", "2 2 7")
		})
	}
}

func useEachKindOfState(s *stream.Setup) (stream.Func[event, string], func(event) error) {
	count, seen := stream.Value[int](s, "count"), stream.OperatorList[string](s, "seen")
	rules := stream.BroadcastMap[string, int64](s, "rules")
	process := func(ctx *stream.Context[string], e event) error {
		n, _ := count.Get()
		count.Set(n + 1)
		seen.Append(e.Key)
		rule, _ := rules.Get(e.Key)
		ctx.Emit(fmt.Sprint(n+1, seen.Len(), rule))
		return nil
	}
	return process, func(rule event) error {
		rules.Set(rule.Key, rule.At)
		return nil
	}
}

func awaitCheckpoints(t *testing.T, url string, more uint64) {
	folder := testenv.Must(checkpoint.OpenFolder(url, objstore.Config{}))(t)
	latest := func() uint64 { return testenv.Must(folder.Latest(t.Context()))(t).ID }
	before := latest()
	eventually(t, func() bool { return latest() >= before+more })
}
