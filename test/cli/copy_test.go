package cli_test

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

// newRollingDesk has a job whose files stay open for the whole test. Its hurried version writes to output.
func newRollingDesk(t *testing.T, output string) *desk {
	d := newDesk(t)
	d.write("job.yaml", strings.Replace(hourlyJob, "path: out", "path: out, roll: {interval: 15m}", 1))
	d.write("hurried.yaml", hurried("path: out", "path: "+output))
	return d
}

// startRolling returns a run that has checkpointed with a file open.
func (d *desk) startRolling() *run {
	r := d.start("run", "job.yaml", "--storage", "state")
	d.await(r, "a file spanned three checkpoints", func() bool { return len(d.files("out/.weir/*/1/*.2")) > 0 })
	return r
}

func (d *desk) kill(r *run) {
	testenv.Check(d.t, r.Process.Kill())
	<-r.exited
}

// refused runs weir, which must fail and say all the texts.
func (d *desk) refused(args []string, texts ...string) {
	d.t.Helper()
	r := d.start(args...)
	if r.wait() == nil {
		d.t.Fatalf("weir %q succeeded:\n%s", args, r.stderr())
	}
	for _, text := range texts {
		if !strings.Contains(r.stderr(), text) {
			d.t.Errorf("weir %q did not say %q:\n%s", args, text, r.stderr())
		}
	}
}

func TestAJobFromAKilledOnesCheckpointWritesEveryRowOnce(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		copyFlags    []string
		from, output string
		storage      string
	}{
		"a copy":                  {from: "copy", output: "out", storage: "other"},
		"a rewritten copy":        {copyFlags: []string{"--compact"}, from: "copy", output: "out", storage: "other"},
		"a copy, in its own path": {from: "copy", output: "out", storage: "state"},
		"its folder":              {from: "state/default/hourly", output: "moved", storage: "other"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newRollingDesk(t, tc.output)
			d.kill(d.startRolling())
			d.succeed(append([]string{"state", "copy", "state/default/hourly", "copy"}, tc.copyFlags...)...)
			said := d.succeed("run", "hurried.yaml", "--storage", tc.storage, "--from-savepoint", tc.from)
			d.expectRows(d.rows("*"))
			if strings.Contains(said, "Warning") {
				t.Errorf("the restore said %q", said)
			}
		})
	}
}

func TestACopyWhoseOutputIsGoneIsRefusedUntilTheSinkIsDropped(t *testing.T) {
	t.Parallel()
	d := newRollingDesk(t, "out")
	d.kill(d.startRolling())
	d.succeed("state", "copy", "state/default/hourly", "copy")
	testenv.Check(t, os.RemoveAll(filepath.Join(d.dir, "out")))
	restore := []string{"run", "hurried.yaml", "--storage", "other", "--from-savepoint", "copy"}
	d.refused(restore, "output is lost", "--drop-state")
	d.succeed(append(restore, "--drop-state", "out")...)
}

// stripToFirstRelease takes from a savepoint what the first release left out.
func (d *desk) stripToFirstRelease(name string) {
	var stored struct {
		Format int
		Body   struct {
			ID       string                     `json:"id"`
			Manifest map[string]json.RawMessage `json:"manifest"`
		}
	}
	var steps []map[string]json.RawMessage
	testenv.Check(d.t, json.Unmarshal(testenv.Must(os.ReadFile(filepath.Join(d.dir, name)))(d.t), &stored))
	testenv.Check(d.t, json.Unmarshal(stored.Body.Manifest["steps"], &steps))
	for _, step := range steps {
		delete(step, "sink")
	}
	stored.Body.Manifest["steps"] = testenv.Must(json.Marshal(steps))(d.t)
	body := testenv.Must(json.Marshal(stored.Body))(d.t)
	sum := crc32.Checksum(body, crc32.MakeTable(crc32.Castagnoli))
	d.write(name, fmt.Sprintf(`{"format":%d,"checksum":%d,"body":%s}`, stored.Format, sum, body))
}

func TestTheFirstReleasesCopyIsRefusedWhileOutputIsUncommitted(t *testing.T) {
	t.Parallel()
	d := newRollingDesk(t, "out")
	d.kill(d.startRolling())
	d.succeed("state", "copy", "state/default/hourly", "bare")
	d.stripToFirstRelease("bare/savepoint.json")
	d.succeed("state", "copy", "bare", "copy")
	for _, from := range []string{"bare", "copy"} {
		restore := []string{"run", "hurried.yaml", "--storage", "other", "--from-savepoint", from}
		d.refused(restore, "earlier release", "out/.weir/out@", "default/hourly")
	}
	d.succeed("run", "hurried.yaml", "--storage", "other", "--from-savepoint", "state/default/hourly")
	d.expectRows(d.rows("out"))
}

func TestAForkIntoTheOutputOfARunningJobIsWarnedOf(t *testing.T) {
	t.Parallel()
	d := newRollingDesk(t, "out")
	d.startRolling()
	d.succeed("state", "copy", "state/default/hourly", "copy")
	for i, from := range []string{"copy", "state/default/hourly"} {
		fork := d.start("run", "job.yaml", "--storage", fmt.Sprint("fork", i), "--from-savepoint", from)
		d.await(fork, "it warned", func() bool { return strings.Contains(fork.stderr(), "still runs") })
		d.kill(fork)
	}
}

func TestAForkWithAnOutputOfItsOwnLeavesTheRunningJobsExact(t *testing.T) {
	t.Parallel()
	d := newRollingDesk(t, "fork")
	origin := d.startRolling()
	said := d.succeed("run", "hurried.yaml", "--from-savepoint", "state/default/hourly")
	if rows := d.rows("fork"); strings.Contains(said, "Warning") || len(slices.Compact(slices.Clone(rows))) != len(rows) {
		t.Errorf("the fork doubled rows, or said %q", said)
	}
	testenv.Check(t, origin.Process.Signal(syscall.SIGINT))
	testenv.Check(t, origin.wait())
	d.write("rest.yaml", hurried())
	d.succeed("run", "rest.yaml", "--storage", "state")
	d.expectRows(d.rows("out"))
}
