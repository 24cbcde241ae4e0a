package layout

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

func summing(aggregates ...string) *Step {
	return &Step{
		Name: "s", Kind: "aggregate", Keys: []string{"k"}, Window: "tumbling 1h0m0s",
		Lists:   []List{{Name: "aggregate", Role: Aggregates, Meanings: aggregates}},
		Format1: Format1Windowed("tumbling 1h0m0s", []string{"k"}),
	}
}

func edited(s *Step, edit func(*Step)) *Step { edit(s); return s }

func changing(s *Step) *Step { s.Feed = &Feed{Text: "orders"}; return s }

func storing(columns ...string) *Step {
	return &Step{Name: "s", Kind: "join", Lists: []List{{Name: "column", Meanings: columns}}}
}

func TestWhatAnEditKeeps(t *testing.T) {
	for name, tc := range map[string]struct {
		before, now *Step
		slots       []int
		says        string
	}{
		"reordering keeps all":     {summing("a", "b"), summing("b", "a", "b"), []int{1, 0, 1}, ""},
		"a new one starts empty":   {summing("a", "b"), summing("c", "a"), []int{2, 0}, `aggregate c of step "s" is new`},
		"a new column is null":     {storing("a"), storing("b", "a"), []int{1, 0}, "null in the rows stored so far"},
		"changes allow a removal":  {changing(summing("a", "b")), changing(summing("b")), []int{1}, ""},
		"but no new aggregate":     {changing(summing("a")), changing(summing("a", "b")), nil, "new aggregate b"},
		"nor a column less":        {changing(storing("a", "b")), changing(storing("a")), nil, "without the column b"},
		"rows cannot start to":     {summing("a"), changing(summing("a")), nil, "can now change"},
		"nor stop changing":        {changing(summing("a")), summing("a"), nil, "now only ever added"},
		"the kind stays":           {summing("a"), storing("a"), nil, `its kind was "aggregate"`},
		"the key stays":            {summing(), edited(summing(), func(s *Step) { s.Keys = nil }), nil, `key was "[k]"`},
		"the window stays":         {summing(), edited(summing(), func(s *Step) { s.Window = "" }), nil, `now "none"`},
		"settings stay":            {summing(), edited(summing(), func(s *Step) { s.Settings = []string{"x"} }), nil, `now "x"`},
		"what feeds changes stays": {changing(summing()), edited(summing(), func(s *Step) { s.Feed = &Feed{} }), nil, "edited"},
	} {
		t.Run(name, func(t *testing.T) {
			before, _ := tc.before.after(&checkpoint.Layout{})
			wantInherited(t, tc.now, checkpoint.StepInfo{Layout: before}, tc.slots, tc.says)
		})
	}
}

// wantInherited wants a refusal if slots is nil.
func wantInherited(t *testing.T, step *Step, stored checkpoint.StepInfo, slots []int, says string) {
	t.Helper()
	now, notes, err := step.inherit(stored)
	said := strings.Join(notes, " ")
	switch {
	case (err != nil) != (slots == nil):
		t.Fatalf("got the error %v, and want the slots %v", err, slots)
	case err != nil:
		said = err.Error()
	default:
		if got := (Layout{step, now}).Slots(step.Lists[0].Name); !slices.Equal(got, slots) {
			t.Errorf("got the slots %v, want %v", got, slots)
		}
	}
	if !strings.Contains(said, says) || says == "" && said != "" {
		t.Errorf("it says %q, want %q", said, says)
	}
}

func TestAFingerprintOfFormat1IsInherited(t *testing.T) {
	const odd = `collect(a ? "],\"" : {b: [1, 2]}, 2)`
	stored := checkpoint.StepInfo{Fingerprint: "tumbling 1h0m0s by [k] of [" + odd + ", count(), sum(v)]"}
	wantInherited(t, summing("sum(v)", "max(v)", odd), stored, []int{2, 3, 0}, "max(v)")
	wantInherited(t, changing(summing("sum(v)")), stored, nil, "can now change")
	wantInherited(t, storing("a"), stored, nil, `is now "join, by []"`)
	stored.Fingerprint = "tumbling 2h0m0s by [k] of [sum(v)]"
	wantInherited(t, summing("sum(v)"), stored, nil, `is now "tumbling 1h0m0s by [k] of [sum(v)]"`)
}

func TestFingerprintsOfFormat1NeverChange(t *testing.T) {
	keys := []string{"user", "num"}
	for got, want := range map[string]string{
		Format1Dedupe(keys):                                  "dedupe by [user, num]",
		Format1Lookup(keys[:1]):                              "lookup by [user]",
		Format1Running(true, nil):                            "running on event time by [] of ",
		Format1Running(false, keys):                          "running on processing time by [user, num] of ",
		Format1TopN("tumbling 1h0m0s", keys[:1], 3, "num"):   "tumbling 1h0m0s by [user] top 3 of num",
		Format1Join(true, 20*time.Minute, keys, keys):        "left join within 20m0s by [user, num] and by [user, num]",
		Format1Join(false, time.Hour, keys[:1], keys[1:]):    "inner join within 1h0m0s by [user] and by [num]",
		Format1Windowed("session 10m0s at most 50m0s", keys): "session 10m0s at most 50m0s by [user, num] of ",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// reporting is a job whose helper and whose step both emit the slots that they were given.
func reporting(step *Step) func(*stream.Job) {
	report := func(s *stream.Setup) stream.Func[[]int, []int] {
		slots := step.In(s).Slots("aggregate")
		return func(ctx *stream.Context[[]int], before []int) error {
			ctx.Emit(slices.Concat(before, slots))
			return nil
		}
	}
	return func(job *stream.Job) {
		in := stream.Read(job, "in", nowhere{})
		keyed := stream.KeyBy(stream.Process(in, "s.input", report), func([]int) int { return 0 })
		stream.Write(stream.Process(keyed, "s", report, step.Option()), "out", unopened{})
	}
}

// nowhere and unopened are a source and a sink that the harness never opens.
type nowhere struct{ stream.Source[[]int] }

type unopened struct{ stream.Sink[[]int] }

func TestSlotsAreNeverUsedTwice(t *testing.T) {
	h := streamtest.New(t, reporting(summing("a", "b")))
	for _, edit := range []struct {
		aggregates []string
		want       []int
	}{
		{[]string{"a"}, []int{0, 0}},
		{[]string{"b", "a"}, []int{2, 0, 2, 0}},
		{[]string{"a", "b"}, []int{0, 2, 0, 2}},
	} {
		h = testenv.Must(streamtest.Restore(t, h.Snapshot(), reporting(summing(edit.aggregates...))))(t)
		h.Rescale(2)
		streamtest.Push(h, "in", []int{})
		if got := streamtest.Take[[]int](h, "out"); len(got) != 1 || !slices.Equal(got[0], edit.want) {
			t.Errorf("%v have the slots %v, want %v", edit.aggregates, got, edit.want)
		}
	}
}
