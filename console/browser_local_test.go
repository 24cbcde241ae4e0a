//go:build browser

package console_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/dustin/go-humanize"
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

// watchFile runs a job with its dashboard, and opens that.
func watchFile(t *testing.T, name, text string, flags ...string) (*process, tab) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	run := start(t, nil, weirBinary(t), append([]string{"run", path, "--ui"}, flags...)...)
	page := open(t, run.dashboardURL())
	page.emulate("light", 1280)
	return run, page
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
			page.shows(".node.slow", `^slow BOTTLENECK \S+ busy (9\d|100)% blocked \d+%$`)
			page.shows(".node", `unique \S+ busy \d%`)
			page.picture("slow")
		})
	}
}

func TestPageEndsWithTheCountsOfTheOutput(t *testing.T) {
	run, page := watchFile(t, "job.yaml", manifestOf("", passing, ""))
	page.shows(".tiles", `Read \S+/s .* none is kept without --storage`)

	run.signal(syscall.SIGSTOP)
	page.shows("#trouble:not([hidden])", "may be suspended")
	page.shows(".heading", "job Unknown")
	page.has(".node .gauge", 0)
	run.signal(syscall.SIGCONT)
	page.shows(".heading", "job Running")

	written := humanize.Comma(int64(strings.Count(run.interrupt().succeeds(), "\n")))
	run.says(written + " written")
	page.shows(".heading", "job Stopped")
	page.shows(".tiles", fmt.Sprintf("^Read %s records Written %[1]s records", written))
	page.shows("#throughput .aside", "^read written$")
	page.has("#trouble[hidden]", 1)
	page.picture("stopped")
}

func TestPageShowsAFailureAndThenWhatWasRestored(t *testing.T) {
	storage := t.TempDir()
	failing := manifestOf("", `{name: ratio, map: {set: {r: "1 / (index - 12000)"}}}`, "")
	_, page := watchFile(t, "job.yaml", failing, "--storage", storage)
	page.shows(".heading", "job Failed")
	page.shows("#notices", "ratio.*zero")
	page.has(".node .gauge", 0)

	mended := manifestOf("count: 24000", passing, "")
	_, page = watchFile(t, "job.yaml", mended, "--storage", storage, "--checkpoint-interval", "1h")
	page.shows(".tiles", `Checkpoint #\d+ restored`)
	page.shows(".heading", "job Finished")
	page.shows(".tiles", `Checkpoint #\d+ .* in storage`)
}

func TestPageTellsManyStepsApart(t *testing.T) {
	steps := `{name: ratio, map: {set: {r: "1 / k"}}},`
	for i := range 16 {
		steps += fmt.Sprintf(`{name: revenue-per-minute-and-region-%d, filter: "k >= 0"},`, i)
	}
	rejects := fmt.Sprintf("{name: rejects, from: [ratio.errors, in.late], file: {path: %s/}}", t.TempDir())
	_, page := watchFile(t, "job.yaml", manifestOf("", steps, rejects))
	page.has(".node", 20)
	page.until(`[...document.querySelectorAll(".carries")].map((e) => e.textContent).sort()`, "^bad,late$")
	page.shows(".tiles", `Late 0 .* Bad [1-9]`)
	page.shows("#steps", `out .* in, split \d+`)
	for _, width := range []int64{1280, 390} {
		page.emulate("light", width)
		page.shows(".cue", "20 steps. Scroll sideways")
		const isCut = "(e) => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight"
		page.until(`[...document.querySelectorAll(".node, .node strong")].filter(`+isCut+`).length`, "^0$")
		page.until(`[...document.querySelectorAll("#steps td")].every((e) => e.getBoundingClientRect().right <= innerWidth)`, "true")
		page.picture(fmt.Sprint("many-", width))
	}
	page.until(`document.querySelector(".node").focus()`, "")
	page.must(chromedp.Do(page.ctx, chromedp.KeyEvent(strings.Repeat(kb.Tab, 19))))
	page.until(`document.activeElement.innerText`, "^out")
	page.until(`document.activeElement.getBoundingClientRect().left < innerWidth`, "true")
}

func TestPageShowsAScriptBesideItsPlan(t *testing.T) {
	run, page := watchFile(t, "counts.sql", `
-- Once read with 'password' = 'hunter2'. <b>bold</b>
CREATE TABLE orders (shop INT) WITH ('connector' = 'datagen', 'rows-per-second' = '500', 'fields.shop.min' = '1', 'fields.shop.max' = '3');
CREATE VIEW counts AS SELECT shop, COUNT(*) AS n FROM orders GROUP BY shop;
SELECT * FROM counts`)
	page.shows("#script", `'password' = '\*'\. <b>bold</b> .* CREATE VIEW counts`)
	page.shows("#plan", `counts.aggregate: aggregate .* key: shop`)
	page.shows(".node", `counts.aggregate [1-9]\d*/s`)
	page.picture("script")
	run.interrupt().succeeds()
	page.shows(".heading", "counts Stopped")
}
