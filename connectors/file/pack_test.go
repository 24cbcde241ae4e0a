package file_test

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

// asIs takes each record for the JSON that it spells.
var asIs = file.Encoder[string]{JSON: func(dst []byte, v string) ([]byte, error) { return append(dst, v...), nil }}

func (f folder) contents() (all []string) {
	names, _ := f.files()
	for _, name := range names {
		content, _, err := f.Load(f.Context(), name)
		f.check(err)
		all = append(all, string(content))
	}
	return all
}

func TestCSVOutput(t *testing.T) {
	for name, tc := range map[string]struct {
		option  file.SinkOption
		records []string
		want    string
	}{
		"columns are all that occur": {file.CSV, []string{`{"b":1,"a":"x"}`, `{}`, `{ "c" : {"d":[1,"}\""]}, "b":null }`},
			"b,a,c\n1,x,\n,,\n,,\"{\"\"d\"\":[1,\"\"}\\\"\"\"\"]}\"\n"},
		"formulas are defused": {file.CSV, []string{`{"=h":"=1+1","a":" @x","b":"-5","c":-5,"d":"-","e":"x;=1","f":"\t+cmd"}`},
			"'=h,a,b,c,d,e,f\n'=1+1,' @x,-5,-5,-,\"x;=1\",\"'\t+cmd\"\n"},
		"unless they are allowed": {file.CSVOutput{AllowFormulas: true}, []string{`{"a":"=1+1"}`}, "a\n=1+1\n"},
		"columns may be chosen": {file.CSVOutput{Columns: []string{"b", "a"}, Separator: '|'},
			[]string{`{"a":"1|\n2","b":"","c":3}`}, "b|a\n\"\"|\"1|\n2\"\n"},
		"no row is a blank line": {file.CSV, []string{`{"a":null}`}, "a\n\"\"\n"},
	} {
		t.Run(name, func(t *testing.T) {
			o := onDisk(t).output(asIs, tc.option)
			o.check(o.commit(o.prepare(o.writer(attempt(1)), false, tc.records...).Ready))
			if got := o.contents(); !slices.Equal(got, []string{tc.want}) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestAStructIsWrittenAsItIsReadFromCSV(t *testing.T) {
	type trip struct {
		Zone string  `csv:"Pickup Zone" json:"zone,omitempty"`
		Fare float64 `json:"fare"`
	}
	f, want := onDisk(t), []trip{{"", 1.5}, {`a, "b"`, 2}}
	sink := file.Sink[trip](f.URL(), file.CSV, file.Gzip)
	w := testenv.Must(sink.Open(t.Context(), stream.SinkTask{Attempt: attempt(1)}))(t)
	defer w.Close()
	for _, v := range want {
		f.check(w.Write(v, time.Time{}))
	}
	f.check(sink.(stream.Committer).Commit(t.Context(), testenv.Must(w.Prepare(stream.Barrier{}))(t).Ready))
	got, bad, err := streamtest.ReadAll(t.Context(), file.Source[trip](f.URL()+"/*.csv.gz"))
	if !slices.Equal(got, want) || len(bad) > 0 || err != nil {
		t.Errorf("got %v, %v, %v", got, bad, err)
	}
}

func TestAPackedFileGrowsAcrossCheckpoints(t *testing.T) {
	onDiskAndS3(t, func(f folder) {
		o := f.output(asIs, file.CSV, file.Roll(0, time.Hour))
		w := o.writer(attempt(1))
		o.prepare(w, false, `{"n":1}`)
		restorable := o.prepare(w, false, `{"n":2}`)
		o.check(o.commit(restorable.Ready))
		// The attempt packs the file with one more record, and dies before that checkpoint is complete.
		o.prepare(w, true, `{"n":3}`)
		if got := o.contents(); got != nil {
			f.Fatalf("%q is visible too soon", got)
		}
		o.restore(restorable, attempt(2))
		o.restore(restorable, attempt(3))
		if _, staged := f.files(); !slices.Equal(o.contents(), []string{"n\n1\n2\n"}) || staged != nil {
			f.Errorf("got %q, and %q is left", o.contents(), staged)
		}
	})
}

func TestPackedFilesHoldEachRecordOnceAfterAnyFailures(t *testing.T) {
	onDiskAndS3(t, func(f folder) {
		r, o := rand.New(rand.NewPCG(1, 2)), f.output(asIs, file.CSV, file.Roll(100, time.Hour))
		var (
			number           uint64 = 1
			w                       = o.writer(attempt(number))
			written, covered int
			ready            [][]byte
			completed        stream.Prepared
		)
		for step := 60; step >= 0; step-- {
			var records []string
			for range r.IntN(5) {
				records, written = append(records, fmt.Sprintf(`{"n":%d}`, written)), written+1
			}
			prepared := o.prepare(w, step == 0, records...)
			ready = append(ready, prepared.Ready...)
			if step == 0 || r.IntN(3) > 0 {
				completed, covered = stream.Prepared{Ready: ready, Open: prepared.Open}, written
				if step == 0 || r.IntN(4) > 0 {
					o.check(o.commit(ready))
					ready = nil
				}
			}
			if step > 0 && r.IntN(5) == 0 {
				number++
				o.restore(completed, attempt(number))
				w, written, ready = o.writer(attempt(number)), covered, nil
			}
		}
		got := slices.DeleteFunc(strings.Fields(strings.Join(o.contents(), "")), func(cell string) bool { return cell == "n" })
		slices.Sort(got)
		if _, staged := f.files(); len(got) != written || len(slices.Compact(got)) != written || staged != nil {
			f.Errorf("got %q of %d records, and %q is left", got, written, staged)
		}
	})
}

func TestAJobThatStartsFromACopyPacksTheOpenFile(t *testing.T) {
	o := onDisk(t).output(asIs, file.CSV, file.Roll(0, time.Hour))
	open := o.prepare(o.writer(attempt(1)), false, `{"n":1}`).Open
	heir := onDisk(t).output(file.Encoder[string]{})
	for range 2 {
		o.check(heir.sink.(stream.Inheritor).Inherit(t.Context(), stream.Attempt{JobUID: "heir", Step: "out", Number: 1}, open))
	}
	if names, _ := heir.files(); !slices.Equal(heir.contents(), []string{"n\n1\n"}) || path.Ext(names[0]) != ".csv" {
		t.Errorf("got %q in %q", heir.contents(), names)
	}
}
