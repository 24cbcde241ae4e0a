//go:build browser

package console_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/dustin/go-humanize"

	"github.com/weirstream/weir/internal/dashboard/browsertest"
)

// manifestOf returns a job of generated records, with the generator's further settings and those steps and sinks.
func manifestOf(generator, steps, sinks string) string {
	return `
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata: {name: job}
spec:
  checkpoint: {interval: 500ms}
  pipeline:
    sources:
      - name: in
        generator: {interval: 1ms, fields: {k: random(50)}, ` + generator + `}
        eventTime: {field: time, maxDelay: 100ms}
        rateLimit: 1000
    steps: [` + steps + `]
    sinks: [{name: out, stdout: {}}, ` + sinks + `]`
}

const passing = `{name: all, filter: "k >= 0"}`

// scriptOf returns a job that selects something from each of some numbers, a thousand a second.
func scriptOf(count int, selected string) string {
	return fmt.Sprintf(`
SET 'execution.checkpointing.interval' = '500 ms';
CREATE TABLE numbers (n INT, seen AS TO_TIMESTAMP_LTZ(n, 0), WATERMARK FOR seen AS seen) WITH (
  'connector' = 'datagen', 'rows-per-second' = '1000',
  'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '%d');
CREATE VIEW ratio AS SELECT %s AS r FROM numbers;
SELECT * FROM ratio`, count, selected)
}

// watchFile runs a job with its dashboard, and opens that.
func watchFile(t *testing.T, name, text string, flags ...string) (*process, browsertest.Tab) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	page := browsertest.Launch(t) // first, since a job may end sooner than Chromium starts
	run := start(t, nil, weirBinary(t), append([]string{"run", path, "--ui"}, flags...)...)
	return run, page.Open(run.dashboardURL())
}

func (p *process) signal(signal os.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatal(err)
	}
}

func TestPageMarksTheSlowStep(t *testing.T) {
	for name, slow := range map[string]string{
		"an aggregate's argument": `aggregate: {key: [k], window: {tumbling: 1s}, fields: {c: "sum(sum(1..60000, # * k))"}}`,
		"a key":                   `dedupe: {key: ["index + sum(1..60000, # * k)"]}`,
		"a very slow map":         `map: {set: {x: "sum(1..900000, # * k)"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			steps := `{name: unique, dedupe: {key: [index], ttl: 10s}}, {name: slow, ` + slow + `}`
			_, page := watchFile(t, "job.yaml", manifestOf("", steps, ""))
			page.MarksAsSlow("slow", "unique")
			page.Picture("slow")
		})
	}
	t.Run("a view in SQL", func(t *testing.T) {
		_, page := watchFile(t, "job.sql", browsertest.SlowScript)
		page.MarksAsSlow("slow.select", "firsts.distinct")
	})
}

func TestPageEndsWithTheCountsOfTheOutput(t *testing.T) {
	for file, text := range map[string]string{"job.yaml": manifestOf("", passing, ""), "job.sql": scriptOf(1e9, "n")} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			run, page := watchFile(t, file, text)
			page.Shows(".tiles", `Read \S+/s .* none is kept without --storage`)

			run.signal(syscall.SIGSTOP)
			page.Shows("#trouble:not([hidden])", "may be suspended")
			page.Shows(".heading", "job Unknown")
			page.ShowsNoRates()
			run.signal(syscall.SIGCONT)
			page.Shows(".heading", "job Running")

			written := humanize.Comma(int64(strings.Count(run.interrupt().succeeds(), "\n")))
			run.says(written + " written")
			page.Shows(".heading", "job Stopped")
			page.Shows(".tiles", fmt.Sprintf("^Read %s records Written %[1]s records", written))
			page.Shows("#throughput .aside", "^read written$")
			page.Has("#trouble[hidden]", 1)
			page.Picture("stopped")
		})
	}
}

func TestPageShowsAFailureAndThenWhatWasRestored(t *testing.T) {
	for file, job := range map[string]struct{ failing, mended string }{
		"job.yaml": {
			failing: manifestOf("", `{name: ratio, map: {set: {r: "1 / (index - 12000)"}}}`, ""),
			mended:  manifestOf("count: 24000", passing, ""),
		},
		"job.sql": {failing: scriptOf(24000, "1 / (n - 12000)"), mended: scriptOf(24000, "n")},
	} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			storage := t.TempDir()
			_, page := watchFile(t, file, job.failing, "--storage", storage)
			page.Shows(".heading", "job Failed")
			page.Shows("#notices", "ratio.*zero")
			page.ShowsNoRates()

			_, page = watchFile(t, file, job.mended, "--storage", storage, "--checkpoint-interval", "1h")
			page.Shows(".tiles", `Checkpoint #\d+ restored`)
			page.Shows(".heading", "job Finished")
			page.Shows(".tiles", `Checkpoint #\d+ .* in storage`)
			page.ShowsNoRates()
		})
	}
}

func TestPageTellsManyStepsApart(t *testing.T) {
	steps := `{name: ratio, map: {set: {r: "1 / k"}}},`
	for i := range 16 {
		steps += fmt.Sprintf(`{name: revenue-per-minute-and-region-%d, filter: "k >= 0"},`, i)
	}
	rejects := fmt.Sprintf("{name: rejects, from: [ratio.errors, in.late], file: {path: %s/}}", t.TempDir())
	_, page := watchFile(t, "job.yaml", manifestOf("", steps, rejects))
	page.Until(`[...document.querySelectorAll(".carries")].map((e) => e.textContent).sort()`, "^bad,late$")
	page.Shows(".tiles", `Late 0 .* Bad [1-9]`)
	page.Shows("#steps", `out .* in, split \d+`)
	page.TellsTwentyStepsApart("out")
}

func TestPageTellsManyViewsApart(t *testing.T) {
	_, page := watchFile(t, "job.sql", browsertest.LongScript())
	page.TellsTwentyStepsApart("result.sink")
}

func TestPageShowsAScriptBesideItsPlan(t *testing.T) {
	_, page := watchFile(t, "counts.sql", browsertest.CountingScript)
	page.ShowsCountingScript()
	page.Picture("script")
}
