package pipeline

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/stream/streamtest"
)

// An event has few distinct values, so that ties and edges are common. Its time is in seconds.
type event struct {
	T    int    `json:"t"`
	K    *int   `json:"k"`
	V    *int   `json:"v"`
	Side string `json:"side"`
}

func jsonOf(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// randomEvents returns events that are out of order by at most 20 seconds.
func randomEvents(random *rand.Rand) (events []event) {
	sometimes := func(below int) *int {
		if random.IntN(8) == 0 {
			return nil
		}
		return new(random.IntN(below))
	}
	for now := -40; len(events) < 250; now += random.IntN(3) * random.IntN(4) {
		events = append(events, event{now - random.IntN(21), sometimes(4), sometimes(6), []string{"a", "b"}[random.IntN(2)]})
	}
	return events
}

// withSteps puts steps between a source named in and a sink named out.
func withSteps(steps string) string {
	return "sources: [{name: in, file: {path: in.jsonl}, eventTime: {field: t, maxDelay: 20s}}]\nsinks: [{name: out, stdout: {}}]\nsteps: [" + steps + "]"
}

const (
	allFields = `fields: {n: count(), c: count(v), s: sum(v), lo: min(v), hi: max(v), avg: avg(v), d: countDistinct(v), f: first(v), l: last(v), some: "collect(v, 3)"}`
	sides     = `{name: b, filter: 'side == "b"'}, {name: a, from: [in], filter: 'side == "a"'}, `
)

func TestStepsAgreeWithABatchComputation(t *testing.T) {
	type batch func([]event) []string
	cases := map[string]batch{
		`{name: s, dedupe: {key: [k, v]}}`:                                     func(e []event) []string { return naiveDedupe(e, 1<<30) },
		`{name: s, dedupe: {key: [k, v], ttl: 30s}}`:                           func(e []event) []string { return naiveDedupe(e, 30) },
		`{name: s, aggregate: {key: [k], ` + allFields + `}}`:                  func(e []event) []string { return naiveRunning(e, 1<<30) },
		`{name: s, aggregate: {key: [k], ttl: 9s, ` + allFields + `}}`:         func(e []event) []string { return naiveRunning(e, 9) },
		sides + `{name: s, join: {with: b, key: [k], within: 5s}}`:             func(e []event) []string { return naiveJoin(e, 5, false) },
		sides + `{name: s, join: {with: b, key: [k], within: 0s}}`:             func(e []event) []string { return naiveJoin(e, 0, false) },
		sides + `{name: s, join: {with: b, key: [k], within: 5s, type: Left}}`: func(e []event) []string { return naiveJoin(e, 5, true) },
		// A window after a left join loses the unmatched rows unless the join holds its watermark back.
		sides + `{name: s, join: {with: b, key: [k], within: 30s, type: Left}}, {name: w, topN: {window: {tumbling: 1s}, by: t, limit: 9999}},` +
			`{name: m, map: {drop: [window_start, window_end, rank]}}`: func(e []event) []string { return naiveJoin(e, 30, true) },
	}
	for window, split := range map[string]func([]event) []span{
		"{tumbling: 10s}":                  slidingSpans(10, 10),
		"{sliding: 30s, every: 10s}":       slidingSpans(30, 10),
		"{sliding: 25s, every: 10s}":       slidingSpans(25, 10),
		"{session: 7s}":                    sessionSpans(7, 1<<30),
		"{session: 12s, maxDuration: 20s}": sessionSpans(12, 20),
	} {
		cases[`{name: s, aggregate: {key: [k], window: `+window+`, `+allFields+`}}`] = func(e []event) []string { return naiveWindows(e, split, naiveAggregate) }
		cases[`{name: s, topN: {key: [k], window: `+window+`, by: v, limit: 2}}`] = func(e []event) []string { return naiveWindows(e, split, naiveTop) }
	}
	for steps, naive := range cases {
		for seed, parallelism := range []int{1, 2, 5} {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
				t.Parallel()
				random := rand.New(rand.NewPCG(uint64(seed), uint64(len(steps))))
				events := randomEvents(random)
				h := start(t, withSteps(steps), streamtest.Parallelism(parallelism))
				restoreAt := random.IntN(len(events))
				for i, e := range events {
					h.Push("in", jsonOf(e))
					if i == restoreAt {
						h.Rescale(1 + random.IntN(3))
					}
				}
				h.Finish()
				want := naive(events)
				if len(want) == 0 {
					t.Fatal("the input is too sparse to test anything")
				}
				sameLines(t, steps, h.Take("out"), want)
			})
		}
	}
}

func byKey(events []event) map[string][]event {
	groups := map[string][]event{}
	for _, e := range events {
		groups[jsonOf(e.K)] = append(groups[jsonOf(e.K)], e)
	}
	return groups
}

func inOrder(events []event) []event {
	return slices.SortedFunc(slices.Values(events), func(a, b event) int { return cmp.Or(a.T-b.T, strings.Compare(jsonOf(a), jsonOf(b))) })
}

func valued(events []event) []event {
	return slices.DeleteFunc(inOrder(events), func(e event) bool { return e.V == nil })
}

func naiveFields(events []event) string {
	var values []int
	sum := 0
	for _, e := range valued(events) {
		values, sum = append(values, *e.V), sum+*e.V
	}
	if len(values) == 0 {
		return fmt.Sprintf(`"n":%d,"c":0,"s":null,"lo":null,"hi":null,"avg":null,"d":0,"f":null,"l":null,"some":[]`, len(events))
	}
	return fmt.Sprintf(`"n":%d,"c":%d,"s":%d,"lo":%d,"hi":%d,"avg":%v,"d":%d,"f":%d,"l":%d,"some":%s`,
		len(events), len(values), sum, slices.Min(values), slices.Max(values), float64(sum)/float64(len(values)),
		len(slices.Compact(slices.Sorted(slices.Values(values)))), values[0], values[len(values)-1], jsonOf(values[:min(3, len(values))]))
}

type span struct{ start, end int }

func slidingSpans(size, every int) func([]event) []span {
	return func([]event) (spans []span) {
		for start := -20 * every; start < 2000; start += every {
			spans = append(spans, span{start, start + size})
		}
		return spans
	}
}

func sessionSpans(gap, longest int) func([]event) []span {
	return func(events []event) (spans []span) {
		for _, e := range inOrder(events) {
			if len(spans) == 0 || e.T >= spans[len(spans)-1].end {
				spans = append(spans, span{start: e.T})
			}
			current := &spans[len(spans)-1]
			current.end = min(e.T+gap, current.start+longest)
		}
		return spans
	}
}

func naiveWindows(events []event, split func([]event) []span, results func(bounds string, inside []event) []string) (rows []string) {
	stamp := func(seconds int) string { return jsonOf(time.Unix(int64(seconds), 0).UTC()) }
	for _, group := range byKey(events) {
		for _, s := range split(group) {
			if inside := slices.DeleteFunc(slices.Clone(group), func(e event) bool { return e.T < s.start || e.T >= s.end }); len(inside) > 0 {
				rows = append(rows, results(`"window_start":`+stamp(s.start)+`,"window_end":`+stamp(s.end), inside)...)
			}
		}
	}
	return rows
}

func naiveAggregate(bounds string, events []event) []string {
	return []string{fmt.Sprintf(`{"k":%s,%s,%s}`, jsonOf(events[0].K), bounds, naiveFields(events))}
}

func naiveTop(bounds string, events []event) (rows []string) {
	events = valued(events)
	slices.SortStableFunc(events, func(a, b event) int { return *b.V - *a.V })
	for i, e := range events[:min(2, len(events))] {
		rows = append(rows, fmt.Sprintf(`%s,%s,"rank":%d}`, strings.TrimSuffix(jsonOf(e), "}"), bounds, i+1))
	}
	return rows
}

func naiveRunning(events []event, ttl int) (rows []string) {
	for key, group := range byKey(events) {
		from, latest := 0, group[0].T
		for i, e := range group {
			if e.T >= latest+ttl {
				from = i
			}
			latest = max(latest, e.T)
			rows = append(rows, fmt.Sprintf(`{"k":%s,%s}`, key, naiveFields(group[from:i+1])))
		}
	}
	return rows
}

func naiveDedupe(events []event, ttl int) (rows []string) {
	kept := map[string]int{}
	for _, e := range events {
		key := jsonOf([]*int{e.K, e.V})
		if at, seen := kept[key]; !seen || e.T >= at+ttl {
			kept[key], rows = e.T, append(rows, jsonOf(e))
		}
	}
	return rows
}

func naiveJoin(events []event, within int, left bool) (rows []string) {
	for _, a := range events {
		var partners []string
		for _, b := range events {
			if b.Side == "b" && a.K != nil && b.K != nil && *a.K == *b.K && max(a.T-b.T, b.T-a.T) <= within {
				partners = append(partners, jsonOf(b))
			}
		}
		if left && partners == nil {
			partners = []string{"null"}
		}
		for _, partner := range partners {
			if a.Side == "a" {
				rows = append(rows, strings.TrimSuffix(jsonOf(a), "}")+`,"b":`+partner+"}")
			}
		}
	}
	return rows
}

func TestLookupAgreesWithAMap(t *testing.T) {
	h := start(t, `
sources: [{name: in, file: {path: in.jsonl}}, {name: table, kafka: {brokers: ["127.0.0.1:1"], topics: [table]}}]
steps: [{name: s, lookup: {with: table, key: [k]}}]
sinks: [{name: out, stdout: {}}]`, streamtest.Parallelism(3))
	random := rand.New(rand.NewPCG(1, 2))
	table := map[string]string{}
	var want []string
	for i, e := range randomEvents(random) {
		key := jsonOf(e.K)
		if e.Side == "a" {
			h.Push("in", jsonOf(e))
			want = append(want, strings.TrimSuffix(jsonOf(e), "}")+`,"table":`+cmp.Or(table[key], "null")+"}")
			continue
		}
		message := kafka.Record{Topic: "table", Offset: int64(i), Key: []byte(key)}
		if e.V != nil {
			message.Value = []byte(jsonOf(e))
		}
		h.PushMessage("table", message)
		if delete(table, key); e.V != nil && e.K != nil {
			table[key] = jsonOf(e)
		}
		if i%60 == 0 {
			h.Rescale(1 + random.IntN(3))
		}
	}
	sameLines(t, "the lookup", h.Take("out"), want)
}
