package file_test

import (
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

// An output is a sink in a folder.
type output struct {
	folder
	sink stream.Sink[string]
}

func (f folder) output(enc file.Encoder[string], opts ...file.SinkOption) output {
	return output{f, file.SinkWith(f.URL(), enc, append(opts, f.s3)...)}
}

func attempt(number uint64) stream.Attempt {
	return stream.Attempt{JobUID: "uid", Step: "out", Number: number}
}

func (o output) writer(a stream.Attempt) stream.Writer[string] {
	w := testenv.Must(o.sink.Open(o.Context(), stream.SinkTask{Attempt: a}))(o)
	o.Cleanup(func() { o.check(w.Close()) })
	return w
}

func (o output) prepare(w stream.Writer[string], settle bool, values ...string) stream.Prepared {
	o.Helper()
	for _, v := range values {
		o.check(w.Write(v, time.Time{}))
	}
	return testenv.Must(w.Prepare(stream.Barrier{Settle: settle}))(o)
}

func (o output) commit(tokens [][]byte) error {
	return o.sink.(stream.Committer).Commit(o.Context(), tokens)
}

func (o output) restore(p stream.Prepared, a stream.Attempt) {
	o.Helper()
	o.check(o.commit(slices.Concat(p.Ready, p.Open)))
	o.check(o.sink.(stream.Committer).Abort(o.Context(), a))
}

// files returns the committed files, and the staged ones that hold anything.
func (f folder) files() (committed, staged []string) {
	for info, err := range f.List(f.Context(), "") {
		f.check(err)
		if strings.HasPrefix(path.Base(info.Name), "part-") {
			committed = append(committed, info.Name)
		} else if info.Size > 0 {
			staged = append(staged, info.Name)
		}
	}
	return committed, staged
}

// consume takes the committed files away, as a downstream loader does, and returns their records.
func (f folder) consume() []string {
	f.Helper()
	committed, _ := f.files()
	if len(committed) == 0 {
		return nil
	}
	values, rejected, err := streamtest.ReadAll(f.Context(), file.Source[string](f.URL(), f.s3))
	if err != nil || len(rejected) > 0 {
		f.Fatal(rejected, err)
	}
	f.check(f.Delete(f.Context(), committed...))
	slices.Sort(values)
	return values
}

func (f folder) wantOutput(want ...string) {
	f.Helper()
	if got := f.consume(); !slices.Equal(got, want) {
		f.Errorf("the output is %q, want %q", got, want)
	}
}

var byValue = file.Encoder[string]{PartitionBy: []file.Partition[string]{
	{Name: "v", Value: func(v string, _ time.Time) (string, error) { return v, nil }},
}}

func TestOutputAppearsAtItsCommitAndOnlyOnce(t *testing.T) {
	onDiskAndS3(t, func(f folder) {
		o := f.output(file.Encoder[string]{})
		w := o.writer(attempt(1))
		first, second := o.prepare(w, false, "<a>", "b"), o.prepare(w, false, "c")
		if empty := o.prepare(w, false); len(empty.Ready)+len(empty.Open)+len(first.Open) > 0 {
			f.Errorf("got tokens %q and %q", empty, first.Open)
		}
		f.wantOutput()
		f.check(o.commit(first.Ready))
		names, _ := f.files()
		if content, _, _ := f.Load(f.Context(), names[0]); string(content) != "\"<a>\"\n\"b\"\n" ||
			!regexp.MustCompile(`^part-uid-0001-0000-\w{8}-000000\.jsonl$`).MatchString(names[0]) {
			f.Errorf("%s holds %q", names[0], content)
		}
		f.wantOutput("<a>", "b")
		f.check(o.commit(slices.Concat(first.Ready, second.Ready)))
		f.wantOutput("c")
		o.restore(first, attempt(2))
		f.wantOutput()
	})
}

// The model is a job that numbers its records, with a consumer that takes files away at any time.
func TestRolledOutputIsExactThroughFailedCheckpointsAndRepeatedRestores(t *testing.T) {
	byParity := file.Encoder[string]{PartitionBy: []file.Partition[string]{
		{Name: "odd", Value: func(v string, _ time.Time) (string, error) { return strconv.Itoa(int(v[len(v)-1] % 2)), nil }},
	}}
	onDiskAndS3(t, func(f folder) {
		for seed, compression := range []file.Compression{"", file.Gzip, file.Zstd} {
			random := rand.New(rand.NewPCG(uint64(seed), 5))
			o := f.output(byParity, compression, file.Roll(40, time.Hour))
			number := uint64(100 * seed)
			w := o.writer(attempt(number))
			var got []string
			var head stream.Prepared
			var pending [][]byte
			var next, checkpointed int
			for step := range 41 {
				var values []string
				for range random.IntN(6) {
					values, next = append(values, strconv.Itoa(1000+next)), next+1
				}
				p := o.prepare(w, step == 40, values...)
				pending = append(pending, p.Ready...)
				if step == 40 || random.IntN(4) > 0 { // the checkpoint completes
					head, checkpointed = stream.Prepared{Ready: pending, Open: p.Open}, next
					if step == 40 || random.IntN(4) > 0 {
						f.check(o.commit(pending))
						pending = nil
					}
				}
				for got = append(got, f.consume()...); random.IntN(5) == 0; got = append(got, f.consume()...) {
					number++
					o.restore(head, attempt(number))
					w, next, pending = o.writer(attempt(number)), checkpointed, nil
				}
			}
			slices.Sort(got)
			if _, staged := f.files(); len(got) != next || len(slices.Compact(got)) != next || got[next-1] != strconv.Itoa(999+next) || staged != nil {
				f.Errorf("%q: want %d records once each, got %v and left %v", compression, next, got, staged)
			}
		}
	})
}

func TestFilesRollBySizeAndAge(t *testing.T) {
	f := onDisk(t)
	o := f.output(file.Encoder[string]{}, file.Roll(12, time.Hour))
	w := o.writer(attempt(1))
	if p := o.prepare(w, false, "a", "b"); p.Ready != nil || p.Open == nil {
		t.Fatalf("a file below its size gives %q", p)
	}
	f.check(o.commit(o.prepare(w, false, "c", "d").Ready))
	f.wantOutput("a", "b", "c")

	o = f.output(file.Encoder[string]{}, file.Roll(0, time.Nanosecond))
	f.check(o.commit(o.prepare(o.writer(attempt(1)), false, "e").Ready))
	f.wantOutput("e")
}

func TestGoingBackPastTheCommitOfAnOpenFileReportsNoLoss(t *testing.T) {
	onDiskAndS3(t, func(f folder) {
		o := f.output(file.Encoder[string]{}, file.Roll(0, time.Hour))
		w := o.writer(attempt(1))
		older := o.prepare(w, false, "a")
		f.check(o.commit(o.prepare(w, true, "b").Ready))
		f.wantOutput("a", "b")
		o.restore(older, attempt(2))
		f.wantOutput()
	})
}

func TestLostOutputIsLoudAndCanBeGivenUp(t *testing.T) {
	onDiskAndS3(t, func(f folder) {
		o := f.output(file.Encoder[string]{})
		p := o.prepare(o.writer(attempt(1)), false, "a")
		_, staged := f.files()
		f.put(staged[0], "cut")
		testenv.WantError(f, o.commit(p.Ready), "output is lost")
		f.check(f.Delete(f.Context(), staged...))
		err := o.commit(p.Ready)
		testenv.WantError(f, err, "output is lost")
		f.put(regexp.MustCompile(`part-\S+`).FindString(err.Error()), "")
		f.check(o.commit(p.Ready))
	})
}

func TestAbortSparesAllButThisSinksEarlierAttempts(t *testing.T) {
	onDiskAndS3(t, func(f folder) {
		o := f.output(file.Encoder[string]{})
		var spared [][]byte
		for name, a := range map[string]stream.Attempt{
			"earlier": attempt(9), "former": {JobUID: "old", Step: "out", Number: 8}, "present": attempt(10), "later": attempt(11),
			"other job": {JobUID: "uid2", Step: "out", Number: 1}, "other sink": {JobUID: "uid", Step: "out2", Number: 1},
		} {
			if p := o.prepare(o.writer(a), false, name); name != "earlier" && name != "former" {
				spared = append(spared, p.Ready...)
			}
		}
		now := attempt(10)
		now.FormerUIDs = []string{"old"}
		o.restore(stream.Prepared{}, now)
		f.check(o.commit(spared))
		f.wantOutput("later", "other job", "other sink", "present")
		if _, staged := f.files(); staged != nil {
			f.Errorf("left %q", staged)
		}
	})
}

func TestOutputIsCommittedWhereItWasStagedWhenThePathChanges(t *testing.T) {
	before, after := onDisk(t).output(file.Encoder[string]{}), onDisk(t).output(file.Encoder[string]{})
	after.restore(before.prepare(before.writer(attempt(1)), false, "a"), attempt(2))
	before.wantOutput("a")
}

func TestPartitionValuesStayInTheirFolder(t *testing.T) {
	onDiskAndS3(t, func(f folder) {
		o := f.output(byValue)
		w := o.writer(attempt(1))
		f.check(o.commit(o.prepare(w, false, "../../x", "", "#en 100%", "é\n", "..").Ready))
		got, _ := f.files()
		for i := range got {
			got[i] = path.Dir(got[i])
		}
		if want := []string{"v=%23en 100%25", "v=..%2F..%2Fx", "v=..", "v=__HIVE_DEFAULT_PARTITION__", "v=é%0A"}; !slices.Equal(got, want) {
			f.Errorf("got folders %q, want %q", got, want)
		}
		testenv.WantError(f, w.Write(strings.Repeat("/", 100), time.Time{}), "is too long")
	})
}

func TestAWriterStagesWhatExceedsItsMemory(t *testing.T) {
	onDiskAndS3(t, func(f folder) {
		o := f.output(file.Encoder[string]{PartitionBy: []file.Partition[string]{
			{Name: "v", Value: func(v string, _ time.Time) (string, error) { return v[:1], nil }},
		}})
		w := o.writer(attempt(1))
		for i := range 18 {
			f.check(w.Write(strconv.Itoa(i%3)+strings.Repeat("x", 1<<20), time.Time{}))
		}
		if _, staged := f.files(); len(staged) != 3 {
			f.Errorf("staged %q before the barrier, want a segment per partition", staged)
		}
		f.check(o.commit(o.prepare(w, false).Ready))
		if names, _ := f.files(); len(names) != 3 || len(f.consume()) != 18 {
			f.Errorf("got files %q, want three with 18 records", names)
		}
	})
}

func TestALocalFolderThatCannotBeWrittenIsRefusedBeforeAnyRecord(t *testing.T) {
	f := onDisk(t)
	f.put("taken", "a file, since permissions do not stop root")
	_, err := file.Sink[string](f.URL()+"/taken/out").Open(t.Context(), stream.SinkTask{Attempt: attempt(1)})
	testenv.WantError(f, err, "taken/out")
	testenv.WantError(f, err, "give a folder that can be written")
}

func TestWritersThatOpenTogetherLeaveNothing(t *testing.T) {
	o := onDisk(t).output(file.Encoder[string]{})
	var tasks sync.WaitGroup
	for range 64 {
		tasks.Go(func() {
			if _, err := o.sink.Open(t.Context(), stream.SinkTask{Attempt: attempt(1)}); err != nil {
				t.Error(err)
			}
		})
	}
	tasks.Wait()
	for info, err := range o.List(t.Context(), "") {
		o.check(err)
		t.Errorf("%s was left", info.Name)
	}
}
