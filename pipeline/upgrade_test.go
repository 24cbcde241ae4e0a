package pipeline

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/pipeline/internal/row"
	"github.com/weirstream/weir/stream/streamtest"
)

const summing = `{name: s, aggregate: {key: [k], window: {tumbling: 1h}, fields: {n: count(), total: sum(v)}}}`

func TestIncompatibleChangesAreRefused(t *testing.T) {
	for steps, changes := range map[string][][2]string{
		summing:                         {{"[k]", "[v]"}, {"1h", "2h"}, {"tumbling", "session"}, {"sum(v)", "max(v)"}, {"sum(v)", "sum(t)"}, {"window: {tumbling: 1h},", ""}},
		`{name: s, dedupe: {key: [k]}}`: {{"[k]", "[k, v]"}},
		`{name: s, topN: {window: {session: 1h}, by: v, limit: 2}}`: {{"by: v", "by: k"}, {"limit: 2", "limit: 3"}},
		`{name: s, join: {with: in, key: [k], within: 1h}}`:         {{"1h", "2h"}, {"[k]", "[k], withKey: [v]"}, {"1h", "1h, type: Left"}},
	} {
		h := streamtest.New(t, define(t, specOf(t, withSteps(steps))))
		streamtest.Push(h, "in", rowOf(t, `{"k":1,"v":2}`, 1))
		snapshot := h.Snapshot()
		for _, change := range changes {
			changed := strings.Replace(steps, change[0], change[1], 1)
			if _, err := streamtest.Restore(t, snapshot, define(t, specOf(t, withSteps(changed)))); err == nil || !strings.Contains(err.Error(), `"s"`) {
				t.Errorf("restoring %s as %s gave %v", steps, changed, err)
			}
		}
	}
}

func TestResultFieldsMayChange(t *testing.T) {
	h := streamtest.New(t, define(t, specOf(t, withSteps(summing))))
	streamtest.Push(h, "in", rowOf(t, `{"k":1,"v":2}`, 1))
	h, err := streamtest.Restore(t, h.Snapshot(), define(t, specOf(t, withSteps(`{name: new, filter: v > 0},`+
		`{name: s, aggregate: {key: [ k ], window: {tumbling: 60m}, fields: {a: sum( v ), mean: sum(v) / count(*)}}}, {name: m, map: {keep: [a, mean]}}`))))
	if err != nil {
		t.Fatal(err)
	}
	streamtest.Push(h, "in", rowOf(t, `{"k":1,"v":3}`, 2))
	h.Finish()
	sameLines(t, "the result", take(h, "out"), []string{`{"a":5,"mean":2.5}`})
}

// Stored state is matched by these words, and some come from expr's printer, so an upgrade of that must not change them.
func TestFingerprintsNeverChange(t *testing.T) {
	for steps, want := range map[string]string{
		summing: "tumbling 1h0m0s by [k] of [count(), sum(v)]",
		`{name: s, aggregate: {key: ['field("a b").c'], fields: {x: "collect(a ? -b*(c+1) : d?.e ?? 'f', 2)", z: "countDistinct(filter(a, # in [1.5, nil])[1:])"}}}`: `running on event time by [field("a b").c] of [collect(a ? -b * (c + 1) : d?.e ?? "f", 2), countDistinct(filter(a, # in [1.5, nil])[1:])]`,
		`{name: s, dedupe: {key: [a, lower(b)]}}`:                   "dedupe by [a, lower(b)]",
		`{name: s, topN: {window: {session: 1m}, by: v, limit: 2}}`: "session 1m0s by [] top 2 of v",
		`{name: s, join: {with: in, key: [k], within: 1h}}`:         "inner join within 1h0m0s by [k] and by [k]",
	} {
		g, err := Compile(specOf(t, withSteps(steps)), Env{})
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, node := range g.Nodes {
			got += node.Fingerprint
		}
		if got != want {
			t.Errorf("%s has the fingerprint\n%s, want\n%s", steps, got, want)
		}
	}
}

func TestALargeSetSurvivesARestore(t *testing.T) {
	const count = 140_000 // More than CBOR libraries take by default.
	h := streamtest.New(t, define(t, specOf(t, withSteps(
		`{name: s, aggregate: {window: {tumbling: 1h}, fields: {d: countDistinct(v)}}}, {name: m, map: {keep: [d]}}`))))
	rows := make([]row.Row, count)
	var b row.Builder
	for i := range rows {
		rows[i] = b.With(row.Row{}, []string{"v"}, []row.Value{row.OfInt(int64(i))})
	}
	streamtest.Push(h, "in", rows...)
	h.Rescale(2)
	streamtest.Push(h, "in", rows[:10]...)
	h.Finish()
	sameLines(t, "the result", take(h, "out"), []string{fmt.Sprintf(`{"d":%d}`, count)})
}

func TestTTLRunsOnTheClockWithoutEventTime(t *testing.T) {
	h := streamtest.New(t, define(t, specOf(t, `
sources: [{name: in, file: {path: in.jsonl}}]
steps: [{name: once, dedupe: {key: [k], ttl: 1m}}, {name: sum, aggregate: {ttl: 1h, fields: {n: count()}}}]
sinks: [{name: out, stdout: {}}]`)))
	for _, wait := range []time.Duration{0, time.Second, 2 * time.Minute, 2 * time.Hour} {
		h.AdvanceClock(wait)
		streamtest.Push(h, "in", rowOf(t, `{"k":1}`, 0))
	}
	sameLines(t, "the result", take(h, "out"), []string{`{"n":1}`, `{"n":2}`, `{"n":1}`})
}
