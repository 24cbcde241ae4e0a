package file_test

import (
	"path"
	"slices"
	"testing"
	"time"

	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

func (f folder) wantMarked(want ...string) {
	f.Helper()
	var got []string
	for info, err := range f.List(f.Context(), "") {
		if f.check(err); path.Base(info.Name) == "_SUCCESS" {
			got = append(got, path.Dir(info.Name))
		}
	}
	if !slices.Equal(got, want) {
		f.Errorf("%q are marked, want %q", got, want)
	}
}

func TestAPartitionIsMarkedOnceEveryTaskHasPassedIt(t *testing.T) {
	hour := func(h int64) time.Time { return time.Unix(h*3600, 0) }
	onDiskAndS3(t, func(f folder) {
		o := f.output(byValue, file.Roll(0, time.Hour), file.SuccessMarker{Period: time.Hour})
		open := func(a stream.Attempt, count int) (writers []stream.Writer[string]) {
			for i := range count {
				w := testenv.Must(o.sink.Open(f.Context(), stream.SinkTask{Attempt: a, Index: i, Count: count}))(f)
				f.Cleanup(func() { f.check(w.Close()) })
				writers = append(writers, w)
			}
			return writers
		}
		checkpoint := func(writers []stream.Writer[string], watermarks ...time.Time) (all stream.Prepared) {
			for i, w := range writers {
				w.(stream.WatermarkListener).Watermark(watermarks[i])
				p := o.prepare(w, false)
				all.Ready, all.Open = append(all.Ready, p.Ready...), append(all.Open, p.Open...)
			}
			o.check(o.commit(all.Ready))
			return all
		}
		writers := open(attempt(1), 2)
		for _, w := range writers {
			f.check(w.Write("0", hour(0)))
			f.check(w.Write("1", hour(1)))
		}
		checkpoint(writers, hour(1), time.Time{})
		checkpoint(writers, hour(1), hour(1).Add(-2))
		f.wantMarked()
		f.wantOutput("0")
		last := checkpoint(writers, hour(1), hour(1).Add(-1))
		f.wantMarked("v=0")
		f.wantOutput("0")

		// The next attempt has another size, and writes nothing to the partition that it must mark.
		o.restore(last, attempt(2))
		f.wantMarked("v=0")
		f.wantOutput("1", "1")
		writers = open(attempt(2), 1)
		checkpoint(writers, hour(2))
		f.wantMarked("v=0", "v=1")

		f.check(f.Delete(f.Context(), "v=0/_SUCCESS", "v=1/_SUCCESS"))
		f.check(writers[0].Write("0", hour(0)))
		checkpoint(writers, hour(2))
		f.wantMarked("v=0")
		f.wantOutput("0")
		if _, staged := f.files(); staged != nil {
			f.Errorf("%q is left", staged)
		}
	})
}
