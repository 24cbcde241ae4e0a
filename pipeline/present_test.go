package pipeline

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/statetool"
	"github.com/weirstream/weir/stream"
)

// stateOfOneKey runs an aggregate over two records, until a checkpoint holds both, and returns the key's totals.
func stateOfOneKey(t *testing.T, aggregate string) string {
	t.Chdir(t.TempDir())
	writeFile(t, "in/a.jsonl", `{"t":"2026-01-01T00:00:01Z","k":"é","n":9007199254740993,"s":"<b>","o":{"a":[1]}}
{"t":"2026-01-01T00:00:02Z","k":"é","n":1,"s":7}`)
	job := define(t, specOf(t, `
sources: [{name: in, file: {path: in, watch: 100ms}, eventTime: {field: t, maxDelay: 1h}}]
steps: [{name: step, aggregate: `+aggregate+`}]
sinks: [{name: out, file: {path: out}}]`))
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	var failure error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer stop()
		failure = stream.Run(ctx, job, stream.Storage("state"), stream.CheckpointInterval(50*time.Millisecond))
	}()
	var shown strings.Builder
	var err error
	for ctx.Err() == nil && (err != nil || !strings.Contains(shown.String(), `"count()":2`)) {
		time.Sleep(20 * time.Millisecond)
		shown.Reset()
		err = statetool.Get(ctx, &shown, statetool.Source{URL: "state/default/job"}, statetool.Filter{Presenter: Presenter}, "é")
	}
	stop()
	<-ended
	testenv.Check(t, failure)
	testenv.Check(t, err)
	return shown.String()
}

func TestStoredTotalsShowUnderTheNamesOfTheirAggregates(t *testing.T) {
	const fields = `fields: {all: count(), mean: avg(n), half: sum(n) / 2, low: min(n), mixed: "max(s)", none: max(absent), early: first(o), late: last(s),
  some: "collect(s, 5)", kinds: countDistinct(s), odd: 'count(s in ["é], (", "<b>"] ? 1 : nil)'}`
	const want = `"value":{"avg(n)":{"count":2,"sum":9007199254740994},"collect(s, 5)":["<b>",7],"count()":2,"count(s in [\"é], (\", \"<b>\"] ? 1 : nil)":1,` +
		`"countDistinct(s)":{"count":2,"values":["<b>",7]},"first(o)":{"a":[1]},"last(s)":7,"max(absent)":null,` +
		`"max(s)":{"problem":"its values are of different types, such as numbers and text; if some text stands for no value, list it in the CSV source's nulls, or filter it out"},` +
		`"min(n)":1,"sum(n)":9007199254740994}}`
	for _, window := range []string{"{tumbling: 1h}", "{sliding: 1h, every: 30m, timeZone: Europe/Berlin}", "{session: 1h}"} {
		t.Run(window, func(t *testing.T) {
			if got := stateOfOneKey(t, `{key: ['k ?? "] of [x, "'], window: `+window+", "+fields+"}"); !strings.Contains(got, want) {
				t.Errorf("got  %swant %s", got, want)
			}
		})
	}
	t.Run("running", func(t *testing.T) {
		const want = `{"step":"step","state":"totals","key":"é","value":{"count()":2,"min(n)":1}}` + "\n"
		if got := stateOfOneKey(t, "{key: [k], fields: {low: min(n), all: count()}}"); got != want {
			t.Errorf("got  %swant %s", got, want)
		}
	})
}
