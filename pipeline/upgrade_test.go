package pipeline

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/table/tabletest"
)

const summing = `{name: s, aggregate: {key: [k], window: {tumbling: 1h}, fields: {n: count(), total: sum(v)}}}`

func TestIncompatibleChangesAreRefused(t *testing.T) {
	for steps, changes := range map[string][][2]string{
		summing:                         {{"[k]", "[v]"}, {"1h", "2h"}, {"tumbling", "session"}, {"window: {tumbling: 1h},", ""}},
		`{name: s, dedupe: {key: [k]}}`: {{"[k]", "[k, v]"}},
		`{name: s, topN: {window: {session: 1h}, by: v, limit: 2}}`: {{"by: v", "by: k"}, {"limit: 2", "limit: 3"}},
		`{name: s, join: {with: in, key: [k], within: 1h}}`:         {{"1h", "2h"}, {"[k]", "[k], withKey: [v]"}, {"1h", "1h, type: Left"}},
	} {
		h := start(t, withSteps(steps))
		h.Push("in", `{"t":1,"k":1,"v":2}`)
		snapshot := h.Snapshot()
		for _, change := range changes {
			changed := strings.Replace(steps, change[0], change[1], 1)
			if _, err := tabletest.Restore(t, snapshot, planOf(t, withSteps(changed))); err == nil || !strings.Contains(err.Error(), `"s"`) {
				t.Errorf("restoring %s as %s gave %v", steps, changed, err)
			}
		}
	}
}

func TestResultFieldsMayChange(t *testing.T) {
	h := start(t, withSteps(summing))
	h.Push("in", `{"t":1,"k":1,"v":2}`)
	h, err := tabletest.Restore(t, h.Snapshot(), planOf(t, withSteps(`{name: new, filter: v > 0},`+
		`{name: s, aggregate: {key: [ k ], window: {tumbling: 60m}, fields: {a: sum( v ), mean: sum(v) / count(*)}}}, {name: m, map: {keep: [a, mean]}}`)))
	if err != nil {
		t.Fatal(err)
	}
	h.Push("in", `{"t":2,"k":1,"v":3}`)
	h.Finish()
	sameLines(t, "the result", h.Take("out"), []string{`{"a":5,"mean":2.5}`})
}

func TestALargeSetSurvivesARestore(t *testing.T) {
	const count = 140_000 // More than CBOR libraries take by default.
	h := start(t, withSteps(
		`{name: s, aggregate: {window: {tumbling: 1h}, fields: {d: countDistinct(v)}}}, {name: m, map: {keep: [d]}}`))
	rows := make([]string, count)
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"t":0,"v":%d}`, i)
	}
	h.Push("in", rows...)
	h.Rescale(2)
	h.Push("in", rows[:10]...)
	h.Finish()
	sameLines(t, "the result", h.Take("out"), []string{fmt.Sprintf(`{"d":%d}`, count)})
}

func TestTTLRunsOnTheClockWithoutEventTime(t *testing.T) {
	h := start(t, `
sources: [{name: in, file: {path: in.jsonl}}]
steps: [{name: once, dedupe: {key: [k], ttl: 1m}}, {name: sum, aggregate: {ttl: 1h, fields: {n: count()}}}]
sinks: [{name: out, stdout: {}}]`)
	for _, wait := range []time.Duration{0, time.Second, 2 * time.Minute, 2 * time.Hour} {
		h.AdvanceClock(wait)
		h.Push("in", `{"t":0,"k":1}`)
	}
	sameLines(t, "the result", h.Take("out"), []string{`{"n":1}`, `{"n":2}`, `{"n":1}`})
}
