//go:build browser || e2e

package browsertest

import (
	"fmt"
	"strings"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// SlowScript has the slow step slow.select, which shares a task with the step before it.
const SlowScript = `
CREATE TABLE numbers (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '5000');
CREATE TABLE nowhere (digest STRING) WITH ('connector' = 'blackhole');
CREATE VIEW firsts AS SELECT DISTINCT n FROM numbers;
CREATE VIEW slow AS SELECT SHA512(REPEAT(CAST(n AS STRING), 50000)) AS digest FROM firsts;
INSERT INTO nowhere SELECT * FROM slow;`

// MarksAsSlow checks that one step is the bottleneck, and that the step before it gets little of the blame.
func (p Tab) MarksAsSlow(step, before string) {
	p.t.Helper()
	p.Shows(".node.slow", `^`+step+` BOTTLENECK \S+ busy (9\d|100)% blocked \d+%$`)
	p.Shows(".node", before+` \S+ busy \d%`)
}

// CountingScript has markup and a password, which [Tab.ShowsCountingScript] looks for.
const CountingScript = `
-- Once read with 'password' = 'hunter2'. <b>bold</b>
CREATE TABLE orders (shop INT)
WITH ('connector' = 'datagen', 'rows-per-second' = '100', 'fields.shop.min' = '1', 'fields.shop.max' = '3');
CREATE VIEW counts AS SELECT shop, COUNT(*) AS n FROM orders GROUP BY shop;
SELECT * FROM counts`

// ShowsCountingScript checks that the text of [CountingScript] stands beside its plan, and that the job has rates.
func (p Tab) ShowsCountingScript() {
	p.t.Helper()
	p.Shows("#script", `'password' = '\*'\. <b>bold</b> .* CREATE VIEW counts`)
	p.Shows("#plan", `counts.aggregate: aggregate .* key: shop`)
	p.Until(`new Set([...document.querySelectorAll("#script, #plan")].map((e) => e.offsetTop)).size`, "^1$")
	p.Shows(".node", `counts.aggregate [1-9][\d.]*/s`)
}

// LongScript returns a script of twenty steps, most of whose names differ only near the end. The last is result.sink.
func LongScript() string {
	const view = "revenue_per_minute_and_region_"
	script := "CREATE TABLE " + view + "0 (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '10');\n"
	for i := range 9 {
		script += fmt.Sprintf("CREATE VIEW %[1]s%[2]d AS SELECT DISTINCT n / 2 AS n FROM %[1]s%[3]d;\n", view, i+1, i)
	}
	return script + "SELECT * FROM " + view + "9"
}

// TellsTwentyStepsApart checks that no name is cut, on a desk's screen and a phone's, and that Tab reaches the last step.
func (p Tab) TellsTwentyStepsApart(last string) {
	p.t.Helper()
	p.Has(".node", 20)
	for _, width := range []int64{1280, 390} {
		p.Emulate("light", width)
		p.Shows(".cue", "20 steps. Scroll sideways")
		const isCut = "(e) => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight"
		p.Until(`[...document.querySelectorAll(".node, .node strong")].filter(`+isCut+`).length`, "^0$")
		p.Until(`[...document.querySelectorAll("#steps td")].every((e) => e.getBoundingClientRect().right <= innerWidth)`, "true")
		p.Picture(fmt.Sprint("many-", width))
	}
	p.Until(`document.querySelector(".node").focus()`, "")
	p.must(chromedp.Do(p.ctx, chromedp.KeyEvent(strings.Repeat(kb.Tab, 19))))
	p.Until(`document.activeElement.innerText`, "^"+last)
	p.Until(`document.activeElement.getBoundingClientRect().left < innerWidth`, "true")
}

// ShowsNoRates checks that neither a tile, a step nor a legend gives a rate.
func (p Tab) ShowsNoRates() {
	p.t.Helper()
	p.Has(".node .gauge", 0)
	p.Until(`[...document.querySelectorAll(".tiles, .node, .plots .aside")].some((e) => e.innerText.includes("/s"))`, "false")
}
