package aggregate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// Presenter returns what puts the JSON of an aggregate's groups under the names of their aggregates,
// and nil for any other state.
func Presenter(step checkpoint.StepInfo, state checkpoint.StateInfo) func(json.RawMessage) (json.RawMessage, error) {
	var slots []checkpoint.Slot
	switch {
	case state.Name != runningState && state.Name != paneState:
		return nil
	case step.Layout != nil && (step.Layout.Kind == aggregateKind || step.Layout.Kind == overKind):
		slots = step.Layout.List(aggregateList).Slots
	case step.Layout == nil && slices.Contains(format1Types, state.Value.Type):
		for number, meaning := range layout.Format1Aggregates(step.Fingerprint) {
			slots = append(slots, checkpoint.Slot{Number: number, Meaning: meaning})
		}
	default:
		return nil
	}
	return func(stored json.RawMessage) (json.RawMessage, error) { return present(slots, stored) }
}

// format1Types has the names of the Go types in which format 1 stored aggregates.
var format1Types = []string{"steps.running", "steps.totals"}

// groupJSON is a [group] as the state tools give it. A running aggregate's is under Totals.
type groupJSON struct {
	Totals *groupJSON
	Slots  []partJSON
	Parts  []struct {
		Count   int64
		Value   json.RawMessage
		Items   []struct{ Value json.RawMessage }
		Seen    map[string]bool
		Problem string
	}
}

type partJSON struct {
	Slot  int
	Count int64
	Value json.RawMessage
	More  struct {
		Problem      string
		Ranked, Seen bagJSON
		Keys         keySet
		Sum          *struct {
			binarySum
			Decimals json.Number
		}
		Bins struct {
			Counts []struct{ Index, Count int64 }
		}
		Sketch []byte
	}
}

type bagJSON struct {
	Entries   []entryJSON
	Home      string
	Uncounted bool
}

type entryJSON struct {
	Key   string
	Count int64
	Value json.RawMessage
}

func present(slots []checkpoint.Slot, stored json.RawMessage) (json.RawMessage, error) {
	g := &groupJSON{}
	if err := json.Unmarshal(stored, g); err != nil {
		return nil, fmt.Errorf("%w; --raw shows it as it is stored", err)
	}
	if g.Totals != nil {
		g = g.Totals
	}
	g.migrate()
	named := map[string]any{}
	for _, slot := range slots {
		var p partJSON
		if at := slices.IndexFunc(g.Slots, func(p partJSON) bool { return p.Slot == slot.Number }); at >= 0 {
			p = g.Slots[at]
		}
		function, _, _ := strings.Cut(slot.Meaning, "(")
		named[slot.Meaning] = p.present(plan.AggregateFunction(function))
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(named)
	return out.Bytes(), err
}

func (g *groupJSON) migrate() {
	for slot, former := range g.Parts {
		p := partJSON{Slot: slot, Count: former.Count + int64(len(former.Seen)), Value: former.Value}
		p.More.Problem = former.Problem
		for _, it := range former.Items {
			p.More.Ranked.Entries = append(p.More.Ranked.Entries, entryJSON{Count: 1, Value: it.Value})
		}
		for _, text := range slices.Sorted(maps.Keys(former.Seen)) {
			p.More.Seen.Entries = append(p.More.Seen.Entries, entryJSON{Key: text, Count: 1})
		}
		g.Slots = append(g.Slots, p)
	}
}

// present gives the result so far or, where that would hide most of the state, what the result is made of.
func (p *partJSON) present(function plan.AggregateFunction) any {
	m := &p.More
	values := []json.RawMessage{}
	for _, e := range m.Ranked.Entries {
		values = append(values, slices.Repeat([]json.RawMessage{e.Value}, int(max(e.Count, 0)))...)
	}
	switch {
	case m.Problem != "":
		return map[string]string{"problem": m.Problem}
	case m.Seen.Uncounted:
		return map[string]any{"atLeast": p.Count, "valuesIn": entriesState}
	case m.Ranked.Home != "" || m.Seen.Home != "":
		return map[string]any{"count": p.Count, "valuesIn": entriesState}
	case function == plan.Count:
		return p.Count
	case function == plan.Sum:
		return p.sum()
	case function == plan.Avg || function == plan.Stddev:
		return map[string]any{"count": p.Count, "sum": p.sum()}
	case function == plan.Percentile:
		return p.percentiles()
	case m.Sketch != nil:
		return estimateOf(m.Sketch)
	case strings.HasSuffix(string(function), "Distinct"):
		for e := range m.Keys.all() {
			values = append(values, json.RawMessage(e.Key))
		}
		for _, e := range m.Seen.Entries {
			mask, _ := strconv.ParseInt(string(e.Value), 10, 64) // Only a block needs one.
			for key := range keysIn(e.Key, mask) {
				values = append(values, json.RawMessage(key))
			}
		}
		return map[string]any{"count": p.Count, "values": values}
	case function == plan.Collect:
		return values
	case len(values) > 0:
		return values[0]
	}
	return p.Value
}

func (p *partJSON) sum() any {
	stored := p.More.Sum
	if stored == nil {
		return p.Value
	}
	sum := stored.total()
	if stored.Decimals != "" && sum == row.OfInt(0) {
		return stored.Decimals
	}
	if decimals, err := stored.Decimals.Float64(); err == nil {
		sum = row.OfDouble(sum.Float() + decimals)
	}
	return json.RawMessage(sum.AppendJSON(nil))
}

func (p *partJSON) percentiles() map[string]any {
	var b bins
	for _, stored := range p.More.Bins.Counts {
		b.add(int32(stored.Index), stored.Count)
	}
	shown := map[string]any{"count": p.Count}
	for _, fraction := range []float64{0.5, 0.9, 0.99} {
		if number, found := b.percentile(fraction); found {
			shown[fmt.Sprint(fraction)] = number
		}
	}
	return shown
}

func estimateOf(stored []byte) any {
	var s sketch
	if err := s.UnmarshalBinary(stored); err != nil {
		return map[string]string{"problem": err.Error()}
	}
	return s.estimate()
}
