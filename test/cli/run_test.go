package cli_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
)

func TestKillAndResumeAtAnotherParallelism(t *testing.T) {
	t.Parallel()
	for _, where := range []string{"disk", "s3"} {
		t.Run(where, func(t *testing.T) {
			t.Parallel()
			d, storage := newDesk(t), "state"
			if where == "s3" {
				bucket := testenv.MinIO(t)
				d.env, storage = append(d.env, bucket.Env()...), bucket.URL
			}
			random := rand.New(rand.NewPCG(1, 2))
			committed := map[string]string{}
			for i, parallelism := range []int{2, 7, 1, 3, 5, 2} {
				r := d.start("run", "job.yaml", "--storage", storage, "--parallelism", strconv.Itoa(parallelism))
				d.await(r, "it restored state", func() bool { return i == 0 || strings.Contains(r.stderr(), "Restored checkpoint") })
				d.awaitOutput(r)
				time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)
				testenv.Check(t, r.Process.Kill())
				<-r.exited
				maps.Copy(committed, d.files("out/part-*"))
			}
			d.succeed("run", "hurried.yaml", "--storage", storage, "--parallelism", "4")
			d.expectRows(d.rows("out"))
			final := d.files("out/part-*")
			for name, content := range committed {
				if final[name] != content {
					t.Errorf("%s was committed before a kill, and has changed or gone", name)
				}
			}

			if said := d.succeed("run", "hurried.yaml", "--storage", storage); !strings.Contains(said, "already finished") {
				t.Errorf("a finished job said %q", said)
			}
			d.expectRows(d.rows("out"))
		})
	}
}

func TestPausedRunCommitsNothingAfterAnotherTookOver(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	paused := d.start("run", "job.yaml", "--storage", "state")
	d.awaitOutput(paused)
	time.Sleep(50 * time.Millisecond)
	d.pause(paused, "state/default/hourly")
	d.succeed("run", "hurried.yaml", "--storage", "state", "--parallelism", "3")
	output, head := d.files("out/part-*"), d.files("state/*/*/head.json")

	testenv.Check(t, paused.Process.Signal(syscall.SIGCONT))
	if err := paused.wait(); err == nil || !strings.Contains(paused.stderr(), "taken over") {
		t.Errorf("the paused run ended with %v and said %q", err, paused.stderr())
	}
	if len(head) != 1 || !maps.Equal(output, d.files("out/part-*")) || !maps.Equal(head, d.files("state/*/*/head.json")) {
		t.Error("the paused run changed the output or the head")
	}
	d.expectRows(d.rows("out"))
}

func TestInterruptThenSavepointThenFresh(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	r := d.start("run", "job.yaml", "--storage", "state")
	d.awaitOutput(r)
	testenv.Check(t, r.Process.Signal(syscall.SIGINT))
	if err := r.wait(); err != nil || !strings.Contains(r.stderr(), "Stopped at checkpoint") {
		t.Fatalf("the interrupted run ended with %v and said %q", err, r.stderr())
	}
	before := d.rows("out")
	d.succeed("state", "copy", "state/default/hourly", "savepoint")

	d.succeed("validate", "job.yaml", "--against", "savepoint")
	d.write("other.yaml", strings.Replace(hourlyJob, "key: [page]", "key: [robot]", 1))
	if r := d.start("validate", "other.yaml", "--against", "state/default/hourly"); r.wait() == nil || !strings.Contains(r.stderr(), `"hourly"`) {
		t.Errorf("a changed key passed the check: %q", r.stderr())
	}

	for folder, flags := range map[string][]string{"kept": {"--storage", "other"}, "unkept": nil} {
		d.write("rest.yaml", hurried("path: out", "path: "+folder))
		command := append([]string{"run", "rest.yaml", "--from-savepoint", "savepoint", "--parallelism", "3"}, flags...)
		d.succeed(command...)
		if flags != nil {
			d.succeed(command...) // the same command again must not rewind
		}
		d.expectRows(slices.Sorted(slices.Values(append(d.rows(folder), before...))))
	}

	d.write("other.yaml", hurried("key: [page]", "key: [robot]", "path: out", "path: robots"))
	if said := d.succeed("run", "other.yaml", "--from-savepoint", "savepoint", "--drop-state", "hourly"); !strings.Contains(said, `Dropped the state of "hourly".`) {
		t.Errorf("a run that dropped state said %q", said)
	}

	d.write("again.yaml", hurried("path: out", "path: again"))
	d.succeed("run", "again.yaml", "--storage", "state", "--fresh")
	d.expectRows(d.rows("again"))
}

func TestMistakeGetsOneMessageAndLeavesStateAlone(t *testing.T) {
	t.Parallel()
	d, bucket := newDesk(t), testenv.MinIO(t)
	d.env = append(d.env, bucket.Env()...)
	r := d.start("run", "job.yaml", "--storage", "state")
	d.awaitOutput(r)
	testenv.Check(t, r.Process.Signal(syscall.SIGINT))
	testenv.Check(t, r.wait())
	stored := func() map[string]string {
		all := d.files("state/*/*/*")
		maps.Copy(all, d.files("state/*/*/*/*"))
		return all
	}
	before := stored()
	d.write("broken.jsonl", `{"time":"2026-01-01T00:00:00Z"}`+"\n{oops\n")

	for name, tc := range map[string]struct {
		old, new string
		flags    []string
		env      string
		want     []string
	}{
		"a misspelt field":      {old: "maxDelay", new: "maxDealy", want: []string{"maxDealy"}},
		"a bad expression":      {old: "!robot", new: "robot ==", want: []string{"steps[0].filter"}},
		"a missing file":        {old: "path: in", new: "path: gone.jsonl", flags: []string{"--fresh"}, want: []string{"gone.jsonl"}},
		"a renamed step":        {old: "- name: hourly", new: "- name: other", want: []string{`"hourly"`, "dropState"}},
		"another window":        {old: "tumbling: 1h", new: "tumbling: 2h", want: []string{`"hourly"`, "dropState"}},
		"a missing savepoint":   {flags: []string{"--from-savepoint", "nowhere"}, want: []string{"nowhere"}},
		"a malformed line":      {old: "path: in", new: "path: broken.jsonl", flags: []string{"--storage", "other"}, want: []string{"broken.jsonl", "line 2"}},
		"a missing bucket":      {flags: []string{"--storage", "s3://no-such-bucket"}, want: []string{"no-such-bucket"}},
		"wrong credentials":     {flags: []string{"--storage", bucket.URL}, env: "AWS_SECRET_ACCESS_KEY=wrong", want: []string{"credentials"}},
		"a parallelism of zero": {flags: []string{"--parallelism", "0"}, want: []string{"parallelism"}},
	} {
		t.Run(name, func(t *testing.T) {
			d := &desk{t: t, dir: d.dir, env: append(slices.Clone(d.env), tc.env)}
			d.write("wrong.yaml", strings.Replace(hurried(), tc.old, tc.new, 1))
			r := d.start(append([]string{"run", "wrong.yaml", "--storage", "state", "--quiet"}, tc.flags...)...)
			err, said := r.wait(), r.stderr()
			if err == nil || strings.Count(said, "\n") != 1 || slices.ContainsFunc(tc.want, func(w string) bool { return !strings.Contains(said, w) }) {
				t.Errorf("ended with %v and said %q, want one line with %q", err, said, tc.want)
			}
			if !maps.Equal(before, stored()) {
				t.Error("stored state has changed")
			}
		})
	}
}
