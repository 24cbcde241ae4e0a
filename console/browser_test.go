//go:build browser

package console_test

import (
	"os"
	"testing"

	"github.com/weirstream/weir/internal/dashboard/browsertest"
)

func TestPageOfACluster(t *testing.T) {
	c := newCluster(t)
	ui := c.weir("ui")
	page := browsertest.Launch(t).Open(ui.dashboardURL())
	page.Shows("#jobs", `There is no StreamJob in namespace "`+c.namespace)
	page.Picture("empty")

	job := c.addRunningJob()
	c.addJob("fresh")
	page.Shows("#jobs", "edits .* Running 2 1 .* 3 MiB Running on 2 pods. fresh .* Pending")
	page.Picture("list")
	page.Until(`document.querySelector('a[href$="/fresh"]').click()`, "")
	page.Shows("#graph", "appears while the job's workers run")
	page.Shows("#savepoints", "weir savepoint fresh -n "+c.namespace)
	page.Picture("pending")

	page.Until(`location.hash = "/`+c.namespace+`/edits"`, "edits")
	page.Shows(".node.held", "^wiki SOURCE 5K/s busy 30% blocked 70% <b>bold</b>")
	page.Shows(".node.slow", "^hourly BOTTLENECK 3K/s busy 98% blocked 0%$")
	page.Has(".canvas .edge", 4)
	page.Has(".canvas .edge.held", 2)
	page.Shows("#throughput", "read 5K/s written 200/s")
	page.Shows("#lag", "backlog 12.3K")
	page.Shows("#checkpoints", "took 120 ms")
	page.Shows("#workers", "edits-0 0–359 1 MiB 98% edits-1 360–719")
	page.Shows("#savepoints", "nightly s3://weir/savepoints/nightly Completed 2 MiB")
	page.Shows("#scaling", "HotKey .* ScaledUp Step hourly was 93% busy")
	page.Shows("#events", "StepFailed <b>bold</b>")
	page.Shows("#notices", "CheckpointFailed ?<b>bold</b>")
	page.Has("b", 0)

	// A location can be copied while the figures change around it.
	page.Until(`getSelection().selectAllChildren(document.querySelector(".detail"))`, "")
	c.addEvent(job, "ScaledDown", "The load has gone.", 0)
	page.Shows("#scaling", "The load has gone")
	page.Until("getSelection()", "^s3://weir/savepoints/nightly$")
	page.Until("getSelection().empty()", "")
	page.Until("getComputedStyle(document.body).backgroundColor", `rgb\(2\d\d, 2\d\d, 2\d\d\)`)
	page.Picture("light")
	page.Emulate("dark", 1280)
	page.Until("getComputedStyle(document.body).backgroundColor", `rgb\(\d\d, \d\d, \d\d\)`)
	page.PointAt("#lag svg")
	page.Has(".cursor", 4)
	page.Picture("dark")
	page.Emulate("light", 420)
	page.Picture("narrow")
	page.Emulate("light", 1280)

	c.must(c.Delete(t.Context(), job))
	page.Shows("#trouble:not([hidden])", `has no StreamJob "edits"`)
	page.Picture("deleted")
	c.addJob("edits")
	page.Shows(".heading", "edits Pending")
	page.Has("#trouble[hidden]", 1)
}

func TestPageOfALocalRun(t *testing.T) {
	run := runLocally(t, "")
	page := browsertest.Launch(t).Open(run.dashboardURL())
	page.Shows(".heading", "clicks Running 2 workers")
	page.Shows(".node", `^clicks SOURCE [1-9][\d.K]*/s .* views [1-9][\d.K]*/s .* out SINK [\d.K]+/s`)
	page.Has(".plot", 4)
	page.Has("#savepoints", 0)
	page.Picture("local")

	run.signal(os.Kill)
	page.Shows("#trouble:not([hidden])", "Lost contact with weir")
	page.Shows(".heading", "clicks Unknown")
	page.Has(".node", 3) // the last figures stay
	page.Picture("ended")
}
