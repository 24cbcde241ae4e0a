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

func (o output) inherit(p stream.Prepared) error {
	heir := stream.Attempt{JobUID: "heir", Step: "out", Number: 1}
	return o.sink.(stream.Inheritor).Inherit(o.Context(), heir, p.Open)
}

// rolling returns a sink with a file that is open at a checkpoint, in two segments.
func (f folder) rolling() (output, stream.Writer[string], stream.Prepared) {
	o := f.output(file.Encoder[string]{}, file.Gzip, file.Roll(1<<20, time.Hour))
	w := o.writer(attempt(1))
	o.prepare(w, false, "a")
	return o, w, o.prepare(w, false, "b")
}

func TestAnHeirCommitsOpenOutputOnceAndNoMoreThanItsCheckpointCovers(t *testing.T) {
	onDiskAndS3(t, func(f folder) {
		o, w, covered := f.rolling()
		o.prepare(w, false, "c")
		f.check(o.inherit(covered))
		f.wantOutput("a", "b")
		f.check(o.inherit(covered))
		f.wantOutput()
	})
}

func TestAnHeirLeavesARunningJobsFileAlone(t *testing.T) {
	onDiskAndS3(t, func(f folder) {
		o, w, covered := f.rolling()
		heir := output{f, file.Sink[string](f.URL()+"/heir", f.s3)}
		f.check(heir.inherit(covered))
		if copies, _ := f.files(); len(copies) != 1 || path.Dir(copies[0]) != "heir" {
			f.Errorf("the output is %q, want one file of the heir's", copies)
		}
		f.wantOutput("a", "b")
		f.check(o.commit(o.prepare(w, true, "c").Ready))
		f.wantOutput("a", "b", "c")
	})
}

func TestAnHeirInTheSameFolderCostsARunningJobNothing(t *testing.T) {
	onDiskAndS3(t, func(f folder) {
		o, w, covered := f.rolling()
		f.check(o.inherit(covered))
		f.check(o.commit(o.prepare(w, true, "c").Ready))
		if got := f.consume(); !slices.Contains(got, "c") {
			f.Errorf("the output is %q", got)
		}
	})
}

func TestAnHeirSkipsWhatTheJobHasCommitted(t *testing.T) {
	for name, commit := range map[string]func(output, stream.Writer[string], stream.Prepared){
		"by resuming": func(o output, _ stream.Writer[string], p stream.Prepared) { o.restore(p, attempt(2)) },
		"by running on": func(o output, w stream.Writer[string], _ stream.Prepared) {
			o.check(o.commit(o.prepare(w, true).Ready))
		},
	} {
		t.Run(name, func(t *testing.T) {
			onDiskAndS3(t, func(f folder) {
				o, w, covered := f.rolling()
				commit(o, w, covered)
				f.wantOutput("a", "b")
				f.check(o.inherit(covered))
				f.wantOutput()
			})
		})
	}
}

func TestAnHeirSaysWhenOpenOutputIsGone(t *testing.T) {
	onDiskAndS3(t, func(f folder) {
		o, _, covered := f.rolling()
		o.restore(stream.Prepared{}, attempt(2))
		testenv.WantError(t, o.inherit(covered), "output is lost")
	})
}
