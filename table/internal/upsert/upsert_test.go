package upsert

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirstream/weir/connectors/generator"
	"github.com/weirstream/weir/connectors/stdout"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

const keys = 4

func recordOf(key, value int) row.Value {
	return new(row.Builder).Of([]string{"k", "v"}, []row.Value{row.OfInt(int64(key)), row.OfInt(int64(value))})
}

func read[T any](job *stream.Job) stream.Stream[T] {
	return stream.Read(job, "in", generator.Source(func(int64) (none T) { return none }))
}

// interleave mixes the lanes at random, and keeps the order within each.
func interleave[T any](random *rand.Rand, lanes [][]T) (mixed []T) {
	for {
		lanes = slices.DeleteFunc(lanes, func(lane []T) bool { return len(lane) == 0 })
		if len(lanes) == 0 {
			return mixed
		}
		lane := &lanes[random.IntN(len(lanes))]
		mixed, *lane = append(mixed, (*lane)[0]), (*lane)[1:]
	}
}

// multiset applies changes, and fails if one removes what is not there.
type multiset map[string]int

func (m multiset) apply(t *testing.T, changes []row.Row) {
	t.Helper()
	for _, r := range changes {
		text := r.Values[0].Text()
		m[text] += int(r.Change.Sign())
		if m[text] < 0 {
			t.Fatalf("%s was removed before it was added", text)
		} else if m[text] == 0 {
			delete(m, text)
		}
	}
}

// partitions returns random partitions of changes, and the table that they make when merged by their timestamps.
// With opaque message keys, a tombstone does not say which row it means.
func partitions(random *rand.Rand, opaque bool) ([][]Change, multiset) {
	lanes := make([][]Change, 3)
	for i := range 24 {
		lane, key := random.IntN(len(lanes)), random.IntN(keys)
		c := Change{
			Key: row.KeyOf(row.OfInt(int64(key))), Record: recordOf(key, i%3), Time: eventtime.None,
			Version: Version{Source: "in", Part: fmt.Sprint(lane), Timestamp: int64(i), Offset: int64(i)},
		}
		isDelete := random.IntN(3) == 0
		if isDelete || opaque {
			c.Message = fmt.Sprint("message ", key)
		}
		if isDelete {
			c.Record = row.Value{}
		} else {
			c.Version.Timestamp -= random.Int64N(5) // A producer's clock may go back.
		}
		if opaque {
			c.Version.Timestamp = int64(i)
		}
		lanes[lane] = append(lanes[lane], c)
	}
	want := multiset{}
	for key := range keys {
		var merged []Change
		for _, lane := range lanes {
			latest := eventtime.None
			for _, c := range lane {
				if c.Key == row.KeyOf(row.OfInt(int64(key))) {
					latest = max(latest, c.Version.Timestamp)
					c.Version.Timestamp = latest
					merged = append(merged, c)
				}
			}
		}
		slices.SortStableFunc(merged, func(a, b Change) int { return cmp.Compare(a.Version.Timestamp, b.Version.Timestamp) })
		if len(merged) > 0 && !merged[len(merged)-1].Record.IsNull() {
			want[merged[len(merged)-1].Record.Text()] = 1
		}
	}
	for _, lane := range lanes {
		for i, c := range lane {
			if opaque && c.Record.IsNull() {
				lane[i].Key = ""
			}
		}
	}
	return lanes, want
}

func TestATableIsTheSameHoweverItsPartitionsInterleave(t *testing.T) {
	source := plan.NewSource(&plan.KafkaInput{}, nil)
	source.Table = &plan.Table{Key: []string{"k"}}
	var withHistory bool
	define := func(job *stream.Job) {
		stream.Write(ToMultiset(plan.NewNode("in", "", source), read[Change](job), withHistory), "out", stdout.Sink[row.Row]())
	}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		withHistory = seed%3 == 0
		lanes, want := partitions(random, seed%2 == 0)
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			h, got := streamtest.New(t, define, streamtest.Parallelism(2)), multiset{}
			for i, c := range interleave(random, lanes) {
				streamtest.Push(h, "in", c)
				if i == 10 && seed < 10 {
					h.Rescale(3)
				}
			}
			got.apply(t, streamtest.Take[row.Row](h, "out"))
			if !maps.Equal(got, want) {
				t.Errorf("the table is %v, want %v", got, want)
			}
		})
	}
}

// edits changes a table at random, in which a key has up to that many rows.
func edits(random *rand.Rand, rows map[int][]int, perKey int) (changes []row.Row) {
	for range random.IntN(12) {
		key, value := random.IntN(keys), random.IntN(3)
		if held := rows[key]; len(held) == perKey || len(held) > 0 && random.IntN(2) == 0 {
			at := random.IntN(len(held))
			changes = append(changes, row.Row{Values: []row.Value{recordOf(key, held[at])}, Change: row.Delete})
			rows[key] = slices.Delete(held, at, at+1)
		} else {
			changes = append(changes, row.Row{Values: []row.Value{recordOf(key, value)}})
			rows[key] = append(held, value)
		}
	}
	return changes
}

func sinkJob(mode plan.SinkMode) func(*stream.Job) {
	record := expr.Column(plan.RecordSchema(nil), 0)
	sink := &plan.Sink{Connector: plan.Stdout{}, Record: record}
	if mode >= plan.LastWins {
		sink.Key = plan.Columns{{Name: "k", Expr: expr.Field(record, "k")}}
	}
	n := plan.NewNode("out", "", sink, plan.Input{From: plan.NewNode("in", "", plan.NewSource(&plan.FileInput{}, nil))})
	sink.Mode = mode
	return func(job *stream.Job) {
		w := operator.Wiring{Node: n, In: []operator.Rows{read[row.Row](job)}}
		stream.Write(ForSink(w, sink), "out", stdout.Sink[row.Row]())
	}
}

func TestASinkIsRightAtEveryCheckpoint(t *testing.T) {
	for name, tc := range map[string]struct {
		mode    plan.SinkMode
		perKey  int
		swapped bool
		// keepsState says that something outlasts a checkpoint.
		keepsState bool
	}{
		"net changes":   {plan.NetChanges, 3, true, false},
		"count changes": {plan.CountChanges, 3, true, true},
		"last wins":     {plan.LastWins, 1, false, false},
		"net by key":    {plan.NetByKey, 1, true, false},
		"keep rows":     {plan.KeepRows, 3, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			h := streamtest.New(t, sinkJob(tc.mode), streamtest.Parallelism(2))
			rows, written, shown := map[int][]int{}, multiset{}, map[int]int{}
			for round := range 40 {
				changes := edits(random, rows, tc.perKey)
				if tc.swapped {
					random.Shuffle(len(changes), func(i, j int) { changes[i], changes[j] = changes[j], changes[i] })
				}
				streamtest.Push(h, "in", changes...)
				if round%10 == 9 {
					h.Rescale(1 + round/10)
				} else {
					h.Snapshot()
				}
				if out := streamtest.Take[row.Row](h, "out"); tc.mode < plan.LastWins {
					written.apply(t, out)
					checkAllRows(t, written, rows)
				} else {
					checkUpserts(t, out, shown, rows)
					checkTouched(t, tc.mode, changes, out)
				}
				if entries := h.Entries("out.changes"); !tc.keepsState && entries > 0 {
					t.Fatalf("%d entries outlast a checkpoint", entries)
				}
			}
		})
	}
}

func checkAllRows(t *testing.T, written multiset, rows map[int][]int) {
	t.Helper()
	want := multiset{}
	for key, values := range rows {
		for _, value := range values {
			want[recordOf(key, value).Text()]++
		}
	}
	if !maps.Equal(written, want) {
		t.Fatalf("the output adds up to %v, want %v", written, want)
	}
}

func keyIn(r row.Row) int { return int(r.Values[0].Member("k").Int()) }

func checkUpserts(t *testing.T, out []row.Row, shown map[int]int, rows map[int][]int) {
	t.Helper()
	for _, r := range out {
		shown[keyIn(r)] = int(r.Values[0].Member("v").Int())
		if r.Change.Removes() {
			delete(shown, keyIn(r))
		}
	}
	for key := range keys {
		value, isShown := shown[key]
		if isShown != (len(rows[key]) > 0) || isShown && !slices.Contains(rows[key], value) {
			t.Fatalf("the destination has %v, but the table has %v", shown, rows)
		}
	}
}

func checkTouched(t *testing.T, mode plan.SinkMode, changes, out []row.Row) {
	t.Helper()
	times := map[int]int{}
	for _, r := range out {
		times[keyIn(r)]++
	}
	for _, r := range changes {
		if n := times[keyIn(r)]; n > 1 || n == 0 && mode != plan.NetByKey {
			t.Fatalf("the key %d was touched, and written %d times", keyIn(r), n)
		}
	}
}

func TestASinkFallsBackOnTheLatestRowThatSurvives(t *testing.T) {
	h := streamtest.New(t, sinkJob(plan.KeepRows))
	for _, step := range []struct {
		change row.Change
		value  int
		want   string
	}{
		{row.Insert, 2, `+U {"k":0,"v":2}`},
		{row.Insert, 3, `+U {"k":0,"v":3}`},
		{row.Insert, 1, `+U {"k":0,"v":1}`},
		{row.Delete, 1, `+U {"k":0,"v":3}`},
		{row.Delete, 2, `+U {"k":0,"v":3}`},
		{row.Delete, 3, `-D {"k":0,"v":3}`},
	} {
		streamtest.Push(h, "in", row.Row{Values: []row.Value{recordOf(0, step.value)}, Change: step.change})
		h.Snapshot()
		out := streamtest.Take[row.Row](h, "out")
		if len(out) != 1 || fmt.Sprint(out[0].Change, " ", out[0].Values[0].Text()) != step.want {
			t.Fatalf("%v of %d wrote %v, want %s", step.change, step.value, out, step.want)
		}
	}
	if entries := h.Entries("out.changes"); entries > 0 {
		t.Errorf("an empty table keeps %d entries", entries)
	}
}
