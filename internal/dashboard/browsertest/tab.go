//go:build browser || e2e

// Package browsertest opens the dashboard in Chromium, and has the jobs and checks that its local and cluster tests share.
// Its functions fail the test, so call them from the test's goroutine.
package browsertest

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/weirstream/weir/internal/testenv"
)

// patience only ends a test that has already failed.
const patience = 3 * time.Minute

var screenshots = flag.String("screenshots", "", "write pictures of the pages to this `folder`")

// Tab is a page in Chromium. An exception, a breach of the page's policy or a request to another server fails the test.
type Tab struct {
	t   *testing.T
	ctx context.Context
}

// Launch starts Chromium with an empty tab in the light scheme, 1280 pixels wide.
func Launch(t *testing.T) Tab {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 4*patience)
	t.Cleanup(cancel)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Binary(t, "chromium")), chromedp.WSURLReadTimeout(patience), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	page := Tab{t, ctx}
	page.must(chromedp.Do(ctx, chromedp.Navigate("about:blank")))
	page.Emulate("light", 1280)
	return page
}

// Open shows the dashboard at an address, which is the only server that the tab may ask from then on.
func (p Tab) Open(address string) Tab {
	p.t.Helper()
	p.must(chromedp.Listen(p.ctx, func(event any) {
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			p.t.Errorf("the page threw %+v", event.ExceptionDetails.Exception)
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(event.Request.URL, address) {
				p.t.Errorf("the page asked for %s", event.Request.URL)
			}
		case *log.EventEntryAdded:
			if event.Entry.Source == log.EntrySourceSecurity {
				p.t.Errorf("the browser objects: %s", event.Entry.Text)
			}
		}
	}))
	p.must(chromedp.Do(p.ctx, chromedp.Navigate(address)))
	return p
}

func (p Tab) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// Until waits for a JavaScript expression to give text that matches.
func (p Tab) Until(expression, pattern string) {
	p.t.Helper()
	wanted := regexp.MustCompile("(?s)" + pattern)
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		text, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+expression+")"))
		if err == nil && wanted.MatchString(text) {
			return
		}
		if time.Now().After(deadline) {
			p.Picture("failure")
			p.must(err)
			p.t.Fatalf("%s is %q, want %q", expression, text, pattern)
		}
	}
}

// Shows waits for the visible text of what a selector finds.
func (p Tab) Shows(selector, pattern string) {
	p.t.Helper()
	p.Until(fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.innerText).join(" ").replace(/\s+/g, " ")`, selector), pattern)
}

// Has waits until a selector finds so many elements.
func (p Tab) Has(selector string, count int) {
	p.t.Helper()
	p.Until(fmt.Sprintf("document.querySelectorAll(%q).length", selector), fmt.Sprintf("^%d$", count))
}

// PointAt moves the mouse over an element.
func (p Tab) PointAt(selector string) {
	p.t.Helper()
	box, err := chromedp.Run(p.ctx, chromedp.Evaluate[map[string]float64](fmt.Sprintf("document.querySelector(%q).getBoundingClientRect().toJSON()", selector)))
	p.must(err)
	p.must(chromedp.Do(p.ctx, chromedp.MouseEvent(chromedp.MouseMoved, box["x"]+box["width"]/2, box["y"]+box["height"]/2)))
}

// Emulate sets the scheme of colours and the width.
func (p Tab) Emulate(scheme string, width int64) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	p.must(err)
	p.must(chromedp.Do(p.ctx, chromedp.EmulateViewport(width, 900)))
	p.Until("document.documentElement.scrollWidth", fmt.Sprintf("^%d$", width)) // nothing sticks out
}

// Picture writes one if the flag -screenshots asks for that.
func (p Tab) Picture(name string) {
	p.t.Helper()
	if *screenshots != "" {
		png, err := chromedp.Run(p.ctx, chromedp.FullScreenshot(100))
		p.must(err)
		p.must(os.WriteFile(filepath.Join(*screenshots, name+".png"), png, 0o600))
	}
}
