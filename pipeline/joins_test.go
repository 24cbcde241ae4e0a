package pipeline

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/stream/streamtest"
	"github.com/weirstream/weir/table/tabletest"
)

const (
	timed   = ", eventTime: {field: t, maxDelay: 10s}"
	isTable = ", envelope: Debezium, primaryKey: [id]"
)

// twoSources puts steps between the sources in and other, each with its settings, and a sink named out.
func twoSources(in, other, steps string) string {
	return fmt.Sprintf("sources: [{name: in, file: {path: a}%s}, {name: other, file: {path: b}%s}]\n"+
		"steps: [%s]\nsinks: [{name: out, stdout: {}}]", in, other, steps)
}

func put(row string) string    { return `{"op":"u","after":` + row + `}` }
func remove(row string) string { return `{"op":"d","before":` + row + `}` }

// wantNext checks what the sink gets by the next checkpoint.
func wantNext(t *testing.T, h *tabletest.Harness, want ...string) {
	t.Helper()
	h.Snapshot()
	sameLines(t, "the output", h.Take("out"), want)
}

const showRate = `{name: m, map: {set: {rate: other.rate}, keep: [t, rate]}}`

func TestALookupAsOfTakesTheVersionThatHeld(t *testing.T) {
	h := start(t, twoSources(timed, timed+isTable, `{name: l, lookup: {with: other, key: [id], asOf: EventTime}}, `+showRate))
	h.Push("in", `{"id":1,"t":9}`, `{"id":1,"t":10}`, `{"id":1,"t":19}`, `{"id":1,"t":20}`, `{"id":1,"t":31}`, `{"id":1,"t":40}`)
	wantNext(t, h)
	h.Push("other", put(`{"id":1,"t":10,"rate":1}`), put(`{"id":1,"t":20,"rate":2}`))
	h.Rescale(3)
	h.Push("other", `{"op":"d","before":{"id":1,"t":20},"source":{"ts_ms":30000}}`, put(`{"id":1,"t":40,"rate":4}`))
	h.AdvanceWatermark(time.Unix(19, 0))
	wantNext(t, h, `{"t":9,"rate":null}`, `{"t":10,"rate":1}`, `{"t":19,"rate":1}`, `{"t":20,"rate":2}`)
	h.AdvanceWatermark(time.Unix(100, 0))
	wantNext(t, h, `{"t":31,"rate":null}`, `{"t":40,"rate":4}`)
	if entries := h.Entries("l"); entries != 1 {
		t.Errorf("the lookup keeps %d entries for one current row", entries)
	}
}

func TestALookupAsOfDropsSupersededVersionsOfAStream(t *testing.T) {
	h := start(t, twoSources(timed, timed, `{name: l, lookup: {with: other, key: [id], asOf: EventTime, type: Inner}}, `+showRate))
	h.Push("other", `{"id":1,"t":20,"rate":2}`, `{"id":1,"t":15,"rate":1}`, `{"id":1,"t":25,"rate":3}`)
	h.Push("in", `{"id":1,"t":14}`, `{"id":1,"t":16}`, `{"id":1,"t":24}`, `{"id":2,"t":24}`)
	h.AdvanceWatermark(time.Unix(100, 0))
	wantNext(t, h, `{"t":16,"rate":1}`, `{"t":24,"rate":2}`)
	if entries := h.Entries("l"); entries != 1 {
		t.Errorf("the lookup keeps %d entries for one current row", entries)
	}
}

func TestALookupFollowsItsTableThroughAFilter(t *testing.T) {
	h := start(t, twoSources("", isTable, `{name: active, from: [other], filter: 'v > 0'},
		{name: l, from: [in], lookup: {with: active, key: [k]}}, {name: m, map: {set: {v: active.v}, keep: [v]}}`))
	for _, step := range [][2]string{
		{put(`{"id":1,"k":7,"v":1}`), "1"},
		{put(`{"id":2,"k":7,"v":2}`), "2"},
		{put(`{"id":2,"k":7,"v":0}`), "1"},
		{remove(`{"id":1}`), "null"},
	} {
		h.Push("other", step[0])
		h.Rescale(2)
		h.Push("in", `{"k":7}`)
		wantNext(t, h, `{"v":`+step[1]+`}`)
	}
}

func TestARemovalHasWhatItsAdditionLookedUp(t *testing.T) {
	h := start(t, twoSources(isTable, "", `{name: l, lookup: {with: other, key: [k]}}, {name: m, map: {set: {v: other.v}, keep: [v]}}`))
	h.Push("other", `{"k":7,"v":"old"}`)
	h.Push("in", put(`{"id":1,"k":7}`))
	wantNext(t, h, `{"_op":"+I","v":"old"}`)
	h.Push("other", `{"k":7,"v":"new"}`)
	h.Rescale(2)
	h.Push("in", remove(`{"id":1}`))
	wantNext(t, h, `{"_op":"-D","v":"old"}`)
}

func TestAJoinForgetsAfterItsTTL(t *testing.T) {
	h := start(t, twoSources("", "", `{name: j, join: {with: other, key: [k], ttl: 1m}}`))
	h.Push("other", `{"k":1}`)
	h.Push("in", `{"k":1,"n":1}`)
	h.AdvanceClock(2 * time.Minute)
	h.Push("in", `{"k":1,"n":2}`)
	wantNext(t, h, `{"k":1,"n":1,"other":{"k":1}}`)
}

func TestAFullJoinWithinAnIntervalGivesBothSidesAlone(t *testing.T) {
	h := start(t, twoSources(timed, timed, `{name: j, join: {with: other, key: [k], within: 5s, type: Full}}`))
	h.Push("in", `{"k":1,"t":10}`, `{"k":1,"t":30}`)
	h.Push("other", `{"k":1,"t":15}`, `{"k":1,"t":24}`, `{"t":24}`)
	h.Finish()
	sameLines(t, "the output", h.Take("out"), []string{
		`{"k":1,"t":10,"other":{"k":1,"t":15}}`, `{"k":1,"t":30,"other":null}`, `{"other":{"k":1,"t":24}}`, `{"other":{"t":24}}`,
	})
}

func TestAnErrorOnAPassingStateDoesNotCount(t *testing.T) {
	h := start(t, twoSources(isTable, isTable, `{name: m, from: [in, other], map: {set: {r: 6 / v}, keep: [r]}}`))
	h.Push("in", put(`{"id":1,"v":0}`), put(`{"id":1,"v":2}`))
	h.Snapshot()
	if out := h.Take("out"); len(out) != 1 || !strings.Contains(out[0], `"r":3`) {
		t.Errorf("the output is %v", out)
	}
	h.Push("in", put(`{"id":1,"v":0}`))
	if err := h.Try(func() { h.Snapshot() }); err == nil || !strings.Contains(err.Error(), "division by zero") {
		t.Errorf("a row that lasts until the checkpoint gives %v", err)
	}
}

func TestAnEditBeforeStoredChangesIsRefused(t *testing.T) {
	const steps = `{name: f, from: [in], filter: v > 0}, {name: j, join: {with: other, key: [id]}}, {name: m, map: {set: {x: "1"}}}`
	h := start(t, twoSources(isTable, isTable, steps))
	h.Push("in", put(`{"id":1,"v":1}`))
	snapshot := h.Snapshot()
	if _, err := tabletest.Restore(t, snapshot, planOf(t, twoSources(isTable, isTable, strings.Replace(steps, "v > 0", "v > 1", 1)))); err == nil ||
		!strings.Contains(err.Error(), `"j"`) {
		t.Errorf("another filter before the join gives %v", err)
	}
	edited := planOf(t, twoSources(isTable, isTable, strings.Replace(steps, "v > 0", "v > 1", 1)))
	if _, err := tabletest.Restore(t, snapshot, edited, streamtest.DropState("in", "other", "j", "out")); err != nil {
		t.Errorf("dropping the state gives %v", err)
	}
}

func TestAStepWarnsOfEachFieldThatItOverwrites(t *testing.T) {
	for _, tc := range []struct{ step, field string }{
		{`topN: {by: t, limit: 1}`, "rank"},
		{`topN: {window: {tumbling: 1h}, by: t, limit: 1}`, "window_end"},
		{`join: {with: other, key: [t]}`, "other"},
		{`lookup: {with: other, key: [t]}`, "other"},
		{`unnest: {field: list, as: item}`, "item"},
	} {
		for _, name := range []string{tc.field, "unrelated"} {
			log := warning.Open(func(warning.Warning) {})
			h := start(t, twoSources(timed, timed, `{name: s, from: [in], `+tc.step+`}, {name: all, from: [s, other], filter: "true"}`))
			h.Push("other", `{"t":1}`)
			h.Push("in", fmt.Sprintf(`{"t":1,"list":[1],%q:7}`, name))
			h.Finish()
			said := fmt.Sprint(log.Latest())
			log.Close()
			if warned := strings.Contains(said, "overwrites the field"); warned != (name == tc.field) {
				t.Errorf("%s over a record with the field %s says %s", tc.step, name, said)
			}
		}
	}
}
