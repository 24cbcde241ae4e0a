//go:build browser

package console_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/weirstream/weir/internal/testenv"
)

var screenshots = flag.String("screenshots", "", "write pictures of the pages to this `folder`")

// tab is a page in Chromium. An exception, a breach of the page's policy or a request to another server fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func open(t *testing.T, address string) tab {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	t.Cleanup(cancel)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Binary(t, "chromium")), chromedp.WSURLReadTimeout(patience), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	page := tab{t, ctx}
	page.must(chromedp.Listen(ctx, func(event any) {
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			t.Errorf("the page threw %+v", event.ExceptionDetails.Exception)
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(event.Request.URL, address) {
				t.Errorf("the page asked for %s", event.Request.URL)
			}
		case *log.EventEntryAdded:
			if event.Entry.Source == log.EntrySourceSecurity {
				t.Errorf("the browser objects: %s", event.Entry.Text)
			}
		}
	}))
	page.must(chromedp.Do(ctx, chromedp.Navigate(address)))
	return page
}

func (p tab) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// until waits for a JavaScript expression to give text that matches.
func (p tab) until(expression, pattern string) {
	p.t.Helper()
	eventually(p.t, func() error {
		text, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+expression+")"))
		if err == nil && !regexp.MustCompile("(?s)"+pattern).MatchString(text) {
			err = fmt.Errorf("%s is %q, want %q", expression, text, pattern)
		}
		return err
	})
}

// shows waits for the visible text of what a selector finds.
func (p tab) shows(selector, pattern string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.innerText).join(" ").replace(/\s+/g, " ")`, selector), pattern)
}

func (p tab) has(selector string, count int) {
	p.t.Helper()
	p.until(fmt.Sprintf("document.querySelectorAll(%q).length", selector), fmt.Sprintf("^%d$", count))
}

func (p tab) pointAt(selector string) {
	p.t.Helper()
	box, err := chromedp.Run(p.ctx, chromedp.Evaluate[map[string]float64](fmt.Sprintf("document.querySelector(%q).getBoundingClientRect().toJSON()", selector)))
	p.must(err)
	p.must(chromedp.Do(p.ctx, chromedp.MouseEvent(chromedp.MouseMoved, box["x"]+box["width"]/2, box["y"]+box["height"]/2)))
}

func (p tab) emulate(scheme string, width int64) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	p.must(err)
	p.must(chromedp.Do(p.ctx, chromedp.EmulateViewport(width, 900)))
	p.until("document.documentElement.scrollWidth", fmt.Sprintf("^%d$", width)) // nothing sticks out
}

func (p tab) picture(name string) {
	p.t.Helper()
	if *screenshots != "" {
		png, err := chromedp.Run(p.ctx, chromedp.FullScreenshot(100))
		p.must(err)
		p.must(os.WriteFile(filepath.Join(*screenshots, name+".png"), png, 0o600))
	}
}

func TestPageOfACluster(t *testing.T) {
	c := newCluster(t)
	ui := c.weir("ui")
	page := open(t, ui.dashboardURL())
	page.emulate("light", 1280)
	page.shows("#jobs", `There is no StreamJob in namespace "`+c.namespace)
	page.picture("empty")

	job := c.addRunningJob()
	c.addJob("fresh")
	page.shows("#jobs", "edits .* Running 2 1 .* 3 MiB Running on 2 pods. fresh .* Pending")
	page.picture("list")
	page.until(`document.querySelector('a[href$="/fresh"]').click()`, "")
	page.shows("#graph", "appears while the job's workers run")
	page.shows("#savepoints", "weir savepoint fresh -n "+c.namespace)
	page.picture("pending")

	page.until(`location.hash = "/`+c.namespace+`/edits"`, "edits")
	page.shows(".node.held", "^wiki SOURCE 5K/s busy 30% blocked 70% <b>bold</b>")
	page.shows(".node.slow", "^hourly BOTTLENECK 3K/s busy 98% blocked 0%$")
	page.has(".canvas .edge", 4)
	page.has(".canvas .edge.held", 2)
	page.shows("#throughput", "read 5K/s written 200/s")
	page.shows("#lag", "backlog 12.3K")
	page.shows("#checkpoints", "took 120 ms")
	page.shows("#workers", "edits-0 0–359 1 MiB 98% edits-1 360–719")
	page.shows("#savepoints", "nightly s3://weir/savepoints/nightly Completed 2 MiB")
	page.shows("#scaling", "HotKey .* ScaledUp Step hourly was 93% busy")
	page.shows("#events", "StepFailed <b>bold</b>")
	page.shows("#notices", "CheckpointFailed ?<b>bold</b>")
	page.has("b", 0)

	// A location can be copied while the figures change around it.
	page.until(`getSelection().selectAllChildren(document.querySelector(".detail"))`, "")
	c.addEvent(job, "ScaledDown", "The load has gone.", 0)
	page.shows("#scaling", "The load has gone")
	page.until("getSelection()", "^s3://weir/savepoints/nightly$")
	page.until("getSelection().empty()", "")
	page.until("getComputedStyle(document.body).backgroundColor", `rgb\(2\d\d, 2\d\d, 2\d\d\)`)
	page.picture("light")
	page.emulate("dark", 1280)
	page.until("getComputedStyle(document.body).backgroundColor", `rgb\(\d\d, \d\d, \d\d\)`)
	page.pointAt("#lag svg")
	page.has(".cursor", 4)
	page.picture("dark")
	page.emulate("light", 420)
	page.picture("narrow")
	page.emulate("light", 1280)

	c.must(c.Delete(t.Context(), job))
	page.shows("#trouble:not([hidden])", `has no StreamJob "edits"`)
	page.picture("deleted")
	c.addJob("edits")
	page.shows(".heading", "edits Pending")
	page.has("#trouble[hidden]", 1)
}

func TestPageOfALocalRun(t *testing.T) {
	run := runLocally(t, "")
	page := open(t, run.dashboardURL())
	page.emulate("light", 1280)
	page.shows(".heading", "clicks Running 2 workers")
	page.shows(".node", `^clicks SOURCE [1-9][\d.K]*/s .* views [1-9][\d.K]*/s .* out SINK [\d.K]+/s`)
	page.has(".plot", 4)
	page.has("#savepoints", 0)
	page.picture("local")

	run.signal(os.Kill)
	page.shows("#trouble:not([hidden])", "Lost contact with weir")
	page.shows(".heading", "clicks Unknown")
	page.has(".node", 3) // the last figures stay
	page.picture("ended")
}
