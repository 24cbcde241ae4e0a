package pipeline

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream/streamtest"
	"github.com/weirstream/weir/table/tabletest"
)

func TestMistakesInAggregatesAreNamed(t *testing.T) {
	const table = "{name: a, aggregate: {key: [k], emit: Changes, fields: {n: count()}}}, "
	windowed := func(window string) string {
		return "{name: s, aggregate: {window: " + window + ", fields: {n: count()}}}"
	}
	for steps, want := range map[string]string{
		windowed("{tumbling: 1y}"):                                                                       "such as 1w or 12mo",
		windowed("{tumbling: 0mo}"):                                                                      "longer than zero",
		windowed("{tumbling: 99999999999999999999w}"):                                                    "limit of 100 years",
		windowed("{tumbling: 1d, offset: -8h}"):                                                          "so that -8h of a day is 16h",
		windowed("{tumbling: 1mo, offset: 28d}"):                                                         "offset: it must be less than 28d",
		windowed("{sliding: 1mo, every: 1d}"):                                                            "both sliding and every in mo",
		windowed("{sliding: 3mo, every: 2mo}"):                                                           "a multiple",
		windowed("{session: 1h, offset: 1m}"):                                                            "offset: a session",
		windowed("{session: 1h, emitEvery: 1m}"):                                                         "neither emitEvery nor allowedLateness",
		table + windowed("{session: 1h}"):                                                                "steps[1].aggregate.window: its input is a table",
		windowed("{tumbling: 1h}, emit: Changes"):                                                        "give the window emitEvery",
		`{name: s, aggregate: {fields: {p: "percentile(v, 99)"}}}`:                                       "a fraction from 0 to 1",
		table + "{name: s, aggregate: {emit: Running, fields: {n: count()}}}":                            "leave emit out",
		"{name: s, aggregate: {window: {tumbling: 1h, emitEvery: 1s}, fields: {window_final: count()}}}": "choose another",
	} {
		if _, err := Plan(specOf(t, withSteps(steps)), Env{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v, want %q", steps, err, want)
		}
	}
}

func TestASumOfRunningResultsGetsAWarning(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, tc := range []struct {
		emit, outer string
		warns       bool
	}{{"", "sum", true}, {"", "max", false}, {"emit: Running,", "sum", false}, {"emit: Changes,", "sum", false}} {
		writeFile(t, "job.yaml", jobYAML(withSteps(fmt.Sprintf(
			"{name: per, aggregate: {key: [k], %s fields: {total: sum(v)}}}, {name: some, filter: total > 0}, "+
				"{name: all, aggregate: {fields: {grand: %s(total)}}}", tc.emit, tc.outer))))
		_, warnings, err := Inspect("job.yaml")
		if warned := strings.Contains(fmt.Sprint(warnings), "give \"per\" `emit: Changes`"); err != nil || warned != tc.warns {
			t.Errorf("%+v gave %q, %v", tc, warnings, err)
		}
	}
}

// Format 1 knew state by these words, so no new parser or printer of expressions may stop them from matching.
func TestStepsKnowTheirFingerprintsOfFormat1(t *testing.T) {
	const odd = `{name: s, aggregate: {key: ['field("a b").c'], fields: {` +
		`x: "collect(a ? -b*(c+1) : d?.e ?? 'f', 2)", z: "countDistinct(filter(a, # in [1.5, nil])[1:])"}}}`
	for steps, fingerprint := range map[string]string{
		summing: "tumbling 1h0m0s by [k] of [count(), sum(v)]",
		odd: `running on event time by [field("a b").c] of ` +
			`[collect(a ? -b * (c + 1) : d?.e ?? "f", 2), countDistinct(filter(a, # in [1.5, nil])[1:])]`,
		`{name: s, aggregate: {window: {sliding: 1h, every: 1h}, fields: {n: count(v)}}}`: "sliding 1h0m0s every 1h0m0s by [] of [count(v)]",
		`{name: s, dedupe: {key: [a, lower(b)]}}`:                                         "dedupe by [a, lower(b)]",
		`{name: s, topN: {window: {session: 1m, timeZone: Asia/Tokyo}, by: v, limit: 2}}`: "session 1m0s by [] top 2 of v",
		`{name: s, join: {with: in, key: [k], within: 1h}}`:                               "inner join within 1h0m0s by [k] and by [k]",
	} {
		known := false
		for _, node := range testenv.Must(Compile(specOf(t, withSteps(steps)), Env{}))(t).Nodes {
			if node.Name == "s" {
				_, notes, err := node.Inherit(checkpoint.StepInfo{Fingerprint: fingerprint})
				known = err == nil && len(notes) == 0
			}
		}
		if !known {
			t.Errorf("%s does not take over all of %s", steps, fingerprint)
		}
	}
}

func TestEditsOverChangingRows(t *testing.T) {
	const steps = `{name: per, aggregate: {key: [k], emit: Changes, fields: {total: sum(v)}}},
  {name: some, filter: total > 0},
  {name: all, aggregate: {fields: {grand: sum(total), n: count()}}}`
	h := start(t, withSteps(steps))
	h.Push("in", `{"t":1,"k":1,"v":2}`)
	snapshot := h.Snapshot()
	for _, tc := range []struct{ old, new, drop, refusal string }{
		{", n: count()", "", "", ""},
		{"n: count()", "n: max(total)", "", `new aggregate max(total)`},
		{"n: count()", "n: max(total)", "all", `link it to the kept state of "per"`},
		{"n: count()", "n: max(total)", "all per", ""},
		{"total > 0", "total > 5", "", `step "all" cannot take over its stored state: its rows can change`},
		{"count()}}}", "count()}}}, {name: more, aggregate: {fields: {n: count()}}}", "", `"more" is new`},
		{"emit: Changes,", "", "", "now only ever added"},
	} {
		edited := planOf(t, withSteps(strings.Replace(steps, tc.old, tc.new, 1)))
		_, err := tabletest.Restore(t, snapshot, edited, streamtest.DropState(strings.Fields(tc.drop)...))
		if (err == nil) != (tc.refusal == "") || !strings.Contains(fmt.Sprint(err), tc.refusal) {
			t.Errorf("%+v gave %v", tc, err)
		}
	}
}

func TestAnEditedTableTakesBackWhatItGave(t *testing.T) {
	const steps = `{name: s, aggregate: {key: [k], emit: Changes, fields: {total: sum(v)}}}`
	h := start(t, withSteps(steps))
	h.Push("in", `{"t":1,"k":1,"v":2}`)
	edited := planOf(t, withSteps(strings.Replace(steps, "sum(v)", "sum(v) * 10", 1)))
	h = testenv.Must(tabletest.Restore(t, h.Snapshot(), edited))(t)
	h.Push("in", `{"t":2,"k":1,"v":3}`)
	h.Finish()
	sameLines(t, "the changes", h.Take("out"), []string{`{"_op":"-U","k":1,"total":2}`, `{"_op":"+U","k":1,"total":50}`})
}

func TestARankingOfRunningResultsGetsAWarning(t *testing.T) {
	t.Chdir(t.TempDir())
	for emit, warns := range map[string]bool{"": true, "emit: Changes,": false} {
		writeFile(t, "job.yaml", jobYAML(withSteps("{name: per, aggregate: {key: [k], "+emit+
			" fields: {total: sum(v)}}}, {name: best, topN: {by: total, limit: 3}}")))
		_, warnings, err := Inspect("job.yaml")
		if warned := strings.Contains(fmt.Sprint(warnings), "it ranks every running result"); err != nil || warned != warns {
			t.Errorf("%q gave %q, %v", emit, warnings, err)
		}
	}
}
