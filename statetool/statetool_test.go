package statetool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/connectors/generator"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

// hostile holds markup, a terminal's escape in both its forms, a new line and a change of direction.
const hostile = "<b>\x1b[2J\u009b2J\n\u202e\x7f"

type payment struct {
	Card, Shop string
	Cents      int64
}

var payments = []payment{
	{"ann", "bakery", 300}, {"bob", "bakery", 50}, {"ann", "books", 2000}, {"ann", "bakery", 100}, {hostile, hostile, 1},
}

// run feeds payments, and more from a second source, to a job with state of each shape, and returns its folder and each card's last total.
func run(t *testing.T, more []payment, options ...stream.RunOption) (Source, map[string]int64) {
	t.Helper()
	dir, totals := t.TempDir(), map[string]int64{}
	testenv.Check(t, stream.Run(t.Context(), func(job *stream.Job) {
		in := stream.Read(job, "payments", stream.FromSlice(payments))
		if len(more) > 0 {
			in = stream.Union(in, stream.Read(job, "more", stream.FromSlice(more)))
		}
		byCard := stream.KeyBy(in, func(p payment) string { return p.Card })
		out := stream.Process(byCard, "cards", func(s *stream.Setup) stream.Func[payment, payment] {
			total, shops := stream.Value[int64](s, "total"), stream.MapOf[string, int64](s, "shops")
			history, seen := stream.List[payment](s, "history"), stream.OperatorList[string](s, "seen")
			brief := stream.Value[bool](s, "brief", stream.TTL(time.Nanosecond))
			return func(ctx *stream.Context[payment], p payment) error {
				total.Update(func(sum *int64) { *sum += p.Cents })
				shops.Update(p.Shop, func(sum *int64) { *sum += p.Cents })
				history.Append(p)
				seen.Append(p.Card)
				brief.Set(true)
				p.Cents, _ = total.Get()
				ctx.Emit(p)
				return nil
			}
		})
		stream.Write(out, "out", stream.ToFunc(func(p payment) error { totals[p.Card] = p.Cents; return nil }))
	}, append(options, stream.Storage(dir), stream.Parallelism(2))...))
	return Source{URL: checkpoint.JobURL(dir, "default", "job")}, totals
}

func stateOfPayments(t *testing.T) Source {
	from, _ := run(t, nil)
	return from
}

func export(t *testing.T, from Source, filter Filter) []string {
	t.Helper()
	var out strings.Builder
	testenv.Check(t, Export(t.Context(), &out, from, filter))
	return slices.Sorted(strings.Lines(out.String()))
}

func TestGetShowsEachShapeOfState(t *testing.T) {
	var out strings.Builder
	testenv.Check(t, Get(t.Context(), &out, stateOfPayments(t), Filter{}, "ann"))
	want := `{"step":"cards","state":"total","key":"ann","value":2400}
{"step":"cards","state":"shops","key":"ann","mapKey":"bakery","value":400}
{"step":"cards","state":"shops","key":"ann","mapKey":"books","value":2000}
{"step":"cards","state":"history","key":"ann","value":{"Card":"ann","Shop":"bakery","Cents":300}}
{"step":"cards","state":"history","key":"ann","value":{"Card":"ann","Shop":"books","Cents":2000}}
{"step":"cards","state":"history","key":"ann","value":{"Card":"ann","Shop":"bakery","Cents":100}}
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

func TestExportHoldsEveryLiveRow(t *testing.T) {
	counts := map[string]int{}
	for _, text := range export(t, stateOfPayments(t), Filter{}) {
		var l line
		testenv.Check(t, json.Unmarshal([]byte(text), &l))
		if counts[l.State]++; (l.State == "seen") != (l.Task != nil && string(l.Key) == "null") {
			t.Errorf("only operator state has a task in place of a key: %s", text)
		}
	}
	if got, want := fmt.Sprint(counts), "map[history:5 seen:5 shops:4 total:3]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOpenWindowsShowTheirPaneAndTimer(t *testing.T) {
	dir := t.TempDir()
	from := Source{URL: checkpoint.JobURL(dir, "default", "job")}
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	defer stop()
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	testenv.Check(t, stream.Run(ctx, func(job *stream.Job) {
		ticks := stream.Read(job, "ticks", generator.Source(func(int64) int { return 7 }),
			stream.EventTime(func(int) time.Time { return noon }), stream.MaxDelay(time.Second), stream.RateLimit(100))
		stream.Write(ticks, "stop", stream.ToFunc(func(int) error {
			if Get(ctx, io.Discard, from, Filter{}, "7") == nil { // a checkpoint holds the window
				stop()
			}
			return nil
		}))
		byValue := stream.KeyBy(ticks, func(n int) int { return n })
		windows := stream.Reduce(byValue, "hourly", stream.Tumbling(time.Hour), func(a, b int) int { return max(a, b) })
		stream.Write(windows, "out", stream.ToFunc(func(stream.Windowed[int, int]) error { return nil }))
	}, stream.Storage(dir), stream.CheckpointInterval(20*time.Millisecond)))

	want := []string{`{"step":"hourly","state":"accumulators","key":7,"pane":"2026-01-01T13:00:00Z","value":7}` + "\n"}
	if got := export(t, from, Filter{}); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := export(t, from, Filter{Timers: true}); len(got) != 2 || !strings.Contains(got[0], `"value":"2026-01-01T12:59:59.999999999Z"`) {
		t.Errorf("with timers: %q", got)
	}
	testenv.WantError(t, Get(t.Context(), io.Discard, from, Filter{}, "seven"), `step "hourly"`)
}

func TestListCountsKeysAndFindsTheLargest(t *testing.T) {
	from := stateOfPayments(t)
	summary, err := List(t.Context(), from, ListOptions{Step: "cards", Largest: 2})
	testenv.Check(t, err)
	step := summary.Steps[0]
	var got []string
	for _, state := range step.States {
		got = append(got, fmt.Sprint(state.Name, " ", state.Counts.Keys, state.Counts.Entries))
	}
	for _, key := range step.LargestKeys {
		got = append(got, fmt.Sprint(key.State, " ", key.Entries))
	}
	slices.Sort(got[:len(step.States)])
	want := []string{"brief 0 0", "history 3 5", "seen 0 5", "shops 3 4", "total 3 3", "history 3", "history 1"}
	if !slices.Equal(got, want) || string(step.LargestKeys[0].Key) != `"ann"` {
		t.Errorf("got %q, want %q; the largest key is %s", got, want, step.LargestKeys[0].Key)
	}
	ann := keygroup.Of(keygroup.Hash([]byte("ann\x00\x01")), summary.MaxParallelism)
	if cells := skewCells(step.GroupBytes); cells[0] != "3" || !strings.HasPrefix(cells[1], fmt.Sprint(ann, " ")) {
		t.Errorf("the skew is %q, and the largest key is in group %d", cells, ann)
	}

	testenv.Check(t, os.RemoveAll(filepath.Join(from.URL, "data")))
	quick, err := List(t.Context(), from, ListOptions{Quick: true})
	if err != nil || quick.SizeBytes != summary.SizeBytes || quick.SizeBytes == 0 || !strings.Contains(quick.Problem, "is missing") {
		t.Errorf("from the manifest alone: %+v, %v", quick, err)
	}
	_, err = List(t.Context(), from, ListOptions{})
	testenv.WantError(t, err, "is missing")
}

func TestEscapesShowAsText(t *testing.T) {
	from := stateOfPayments(t)
	summary, err := List(t.Context(), from, ListOptions{Largest: 20})
	testenv.Check(t, err)
	summary.Job = hostile
	var table, document, rows bytes.Buffer
	testenv.Check(t, errors.Join(summary.WriteText(&table), summary.WriteJSON(&document), Get(t.Context(), &rows, from, Filter{State: "total"}, hostile)))
	for _, out := range []string{table.String(), document.String(), rows.String()} {
		if strings.ContainsAny(out, "\x1b\u009b\u202e") || strings.Contains(out, "2J\n") || !strings.Contains(out, "<b>") {
			t.Errorf("printed %q", out)
		}
	}
	var row struct{ Key string }
	if testenv.Check(t, json.Unmarshal(rows.Bytes(), &row)); row.Key != hostile {
		t.Errorf("the key reads back as %q", row.Key)
	}
	listed := regexp.MustCompile(`(?m)"<b>.*"$`).FindString(table.String())
	testenv.Check(t, Get(t.Context(), io.Discard, from, Filter{}, listed))
}

func TestDamageNamesTheCheckpointsToGoBackTo(t *testing.T) {
	folder := testenv.Must(checkpoint.OpenFolder(t.TempDir(), objstore.Config{}))(t)
	head := testenv.Must(folder.Claim(t.Context(), checkpoint.Claim{Retain: 2}))(t)
	for range 2 {
		testenv.Check(t, head.Commit(t.Context(), &checkpoint.Manifest{ID: head.NextID(), MaxParallelism: 1}))
	}
	dir := strings.TrimPrefix(folder.URL(), "file://")
	testenv.Check(t, os.Remove(testenv.Must(filepath.Glob(dir + "/checkpoints/1/2-*"))(t)[0]))
	_, err := List(t.Context(), Source{URL: dir}, ListOptions{})
	testenv.WantError(t, err, "is missing", "retains the checkpoints [1 2]")
}

func TestMistakesNameWhatIsThere(t *testing.T) {
	from := stateOfPayments(t)
	testenv.WantError(t, Export(t.Context(), io.Discard, from, Filter{Step: "crads"}), `"cards"`)
	testenv.WantError(t, Export(t.Context(), io.Discard, from, Filter{State: "totl"}), `"total"`)
	testenv.WantError(t, Get(t.Context(), io.Discard, from, Filter{}, "nobody"), "nothing for the key nobody")
	testenv.WantError(t, Get(t.Context(), io.Discard, from, Filter{Step: "payments"}, "ann"), "no keyed state")
	testenv.WantError(t, Export(t.Context(), io.Discard, Source{URL: from.URL, Checkpoint: 99}, Filter{}), "does not hold checkpoint 99")

	dest := filepath.Join(t.TempDir(), "dest")
	_, err := Copy(t.Context(), Source{URL: from.URL + "-typo"}, Destination{URL: dest})
	testenv.WantError(t, err, "holds no savepoint")
	_, err = Copy(t.Context(), from, Destination{URL: dest, MaxParallelism: 1 << 20})
	testenv.WantError(t, err, "must lie between")
	if _, err := os.Stat(dest); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a refused copy touched its destination: %v", err)
	}
}

func TestCopiesKeepTheStateAndRestore(t *testing.T) {
	bucket := testenv.MinIO(t)
	bucket.Setenv(t)
	from := stateOfPayments(t)
	want := export(t, from, Filter{})
	groups := keygroup.DefaultCount
	for _, to := range []Destination{
		{URL: bucket.URL + "/plain", Storage: bucket.Config},
		{URL: bucket.URL + "/regrouped", Storage: bucket.Config, MaxParallelism: 7},
		{URL: t.TempDir(), Compact: true},
	} {
		saved, err := Copy(t.Context(), from, to)
		testenv.Check(t, err)
		from, groups = Source{URL: to.URL, Storage: to.Storage}, cmp.Or(to.MaxParallelism, groups)
		if got := export(t, from, Filter{Expired: to.Compact}); !slices.Equal(got, want) || saved.MaxParallelism != groups {
			t.Errorf("%s has %d key groups and holds %q", to.URL, saved.MaxParallelism, got)
		}
		more := []payment{{"ann", "books", 1}, {"bob", "books", 1}}
		if _, totals := run(t, more, stream.FromSavepoint(to.URL), stream.MaxParallelism(groups)); totals["ann"] != 2401 || totals["bob"] != 51 {
			t.Errorf("restored from %s, the totals are %v", to.URL, totals)
		}
	}
}

func TestReportsOfCopyAndDelete(t *testing.T) {
	from, to := stateOfPayments(t), Destination{URL: t.TempDir(), ID: "mine"}
	report := func(saved *checkpoint.Manifest, failure error) string {
		t.Helper()
		path := filepath.Join(t.TempDir(), "report")
		if err := Report(path, saved, failure); !errors.Is(err, failure) {
			t.Errorf("got %v, want %v", err, failure)
		}
		text, err := os.ReadFile(path)
		testenv.Check(t, err)
		return string(text)
	}
	saved, err := Copy(t.Context(), from, to)
	testenv.Check(t, err)
	if got := report(nil, Delete(t.Context(), from.URL, from.Storage, "")); !strings.HasPrefix(got, `{"error":"`+from.URL+" is a job's folder") {
		t.Errorf("deleting a job: %s", got)
	}
	testenv.Check(t, os.RemoveAll(from.URL))
	if got, want := report(Copy(t.Context(), from, to)), fmt.Sprintf(`{"checkpointID":%d,"sizeBytes":%d}`, saved.ID, saved.Size()); got != want {
		t.Errorf("the same copy again: got %s, want %s", got, want)
	}
	got := report(nil, Delete(t.Context(), to.URL, to.Storage, to.ID))
	if left, err := os.ReadDir(to.URL); got != "{}" || len(left) > 0 || err != nil {
		t.Errorf("deleting the savepoint: %s, which leaves %v, %v", got, left, err)
	}
}
