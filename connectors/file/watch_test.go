package file_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/stream"
)

// A watch does for a source of numbers what a job does, and keeps what a checkpoint would.
type watch struct {
	folder
	source   stream.Source[int]
	splits   map[string]stream.Split
	finished map[string]bool
	state    []byte
	warned   []string
	clock    time.Time
}

func (f folder) watch(path string) *watch {
	w := &watch{folder: f, splits: map[string]stream.Split{}, finished: map[string]bool{}, clock: time.Now().Add(-24 * time.Hour)}
	w.restart(path)
	f.Cleanup(warning.Open(func(given warning.Warning) { w.warned = append(w.warned, given.Reason) }).Close)
	return w
}

func (w *watch) restart(path string) {
	w.source = file.Source[int](path, file.Watch(time.Second), file.SplitSize(1024), w.s3)
}

// deliver writes a file that has settled, and is newer than all before it.
func (w *watch) deliver(name, content string) {
	w.Helper()
	if strings.HasPrefix(w.URL(), "s3://") {
		w.put(name, content)
		return
	}
	w.clock = w.clock.Add(time.Second)
	name = w.URL() + "/" + name
	w.check(os.MkdirAll(name[:strings.LastIndex(name, "/")], 0o700))
	w.check(errors.Join(os.WriteFile(name, []byte(content), 0o600), os.Chtimes(name, time.Time{}, w.clock)))
}

func (w *watch) list() {
	w.Helper()
	listing := testenv.Must(w.source.Discover(w.Context(), stream.Discovery{
		State: w.state,
		Splits: func(yield func(stream.Split, bool) bool) {
			for name, split := range w.splits {
				if !yield(split, w.finished[name]) {
					return
				}
			}
		},
	}))(w)
	for _, name := range listing.Forget {
		if w.finished[name] {
			delete(w.splits, name)
			delete(w.finished, name)
		}
	}
	for _, split := range listing.Splits {
		if _, known := w.splits[split.Name]; known {
			w.Errorf("the split %s is listed again", split.Name)
		}
		w.splits[split.Name] = split
	}
	if listing.State != nil {
		w.state = listing.State
	}
}

// read takes up to limit records from each unfinished split. A bad one shows as its error.
func (w *watch) read(limit int) (records []string) {
	w.Helper()
	for _, name := range slices.Sorted(maps.Keys(w.splits)) {
		if w.finished[name] {
			continue
		}
		split := w.splits[name]
		chunk, err := readOnce(w, w.source, &split, limit)
		w.splits[name], w.finished[name] = split, errors.Is(err, io.EOF)
		if !w.finished[name] {
			w.check(err)
		}
		for _, v := range chunk.Values {
			records = append(records, fmt.Sprint(v))
		}
		for _, bad := range chunk.Rejected {
			records = append(records, bad.Error)
		}
	}
	return records
}

// want lists and reads until nothing is left.
func (w *watch) want(records string, warnings ...string) {
	w.Helper()
	var got []string
	for range 3 {
		w.list()
		got = append(got, w.read(1<<20)...)
	}
	if strings.Join(got, " ") != records || !slices.Equal(w.warned, warnings) {
		w.Errorf("read %.200q with the warnings %q, want %.200q with %q", strings.Join(got, " "), w.warned, records, warnings)
	}
	w.warned = nil
}

func TestAWatchedFileIsKnownByWhatItHolds(t *testing.T) {
	big := strings.Repeat("7\n", 2000)
	for name, tc := range map[string]struct {
		file, content string
		pack          func(string) string
	}{
		"plain":     {"a.jsonl", "7\n", strings.Clone},
		"in pieces": {"a.jsonl", big, strings.Clone},
		"gzip":      {"a.jsonl.gz", big, gzipped},
		"marked":    {"a.jsonl", "7\n", func(text string) string { return "\uFEFF" + text }},
	} {
		t.Run(name, func(t *testing.T) {
			f := onDisk(t)
			w := f.watch(f.URL())
			deliver := func(content string) { w.deliver(tc.file, tc.pack(content)) }
			all := func(content string) string { return strings.Join(strings.Fields(content), " ") }
			deliver(tc.content)
			w.want(all(tc.content))
			deliver(tc.content)
			w.want("", "FileTouched")
			deliver(tc.content + "8\n")
			w.want("8", "FileGrown")

			f.check(f.Delete(t.Context(), tc.file))
			w.want("")
			deliver(tc.content + "8\n")
			w.want("", "FileTouched")

			w.restart(f.URL())
			other := "1" + tc.content[1:] + "8\n"
			deliver(other)
			w.want(all(other), "FileReplaced")
			deliver("2")
			w.want("2", "FileReplaced")
			deliver("22\n")
			w.want("22", "FileReplaced")
			if len(w.splits) != 1 {
				t.Errorf("%d splits are remembered of one small file", len(w.splits))
			}
		})
	}
}

func TestANameMayBeUsedAgain(t *testing.T) {
	onDiskAndS3(t, func(f folder) {
		w := f.watch(f.URL())
		w.deliver("a.jsonl", "1\n")
		w.want("1")
		w.deliver("a.jsonl", "1\n2\n")
		w.want("2", "FileGrown")
		w.deliver("a.jsonl", "33\n")
		w.want("33", "FileReplaced")
	})
}

func TestAFileThatIsReplacedOrRemovedHalfReadStopsNoOther(t *testing.T) {
	f := onDisk(t)
	w := f.watch(f.URL())
	w.deliver("a.jsonl", "1\n2\n")
	w.deliver("b.jsonl", "3\n4\n")
	w.list()
	w.read(1)
	w.deliver("a.jsonl", "5\n6\n")
	f.check(f.Delete(t.Context(), "b.jsonl"))
	w.list()
	got := w.read(9)
	if len(got) != 2 || !strings.Contains(got[0], "has changed within the 1 lines") || !strings.Contains(got[1], "is gone") {
		t.Errorf("got %q", got)
	}
	w.deliver("b.jsonl", "3\n4\n")
	w.list()
	if got := w.read(9); !slices.Equal(got, []string{"5", "6", "4"}) {
		t.Errorf("then got %q", got)
	}
}

func TestARepairedFileIsReadFromWhereItBroke(t *testing.T) {
	f := onDisk(t)
	w := f.watch(f.URL())
	whole := gzipped(strings.Repeat("123456\n", 100_000))
	w.deliver("a.jsonl.gz", whole[:len(whole)/2])
	w.list()
	first := w.read(1 << 20)
	w.deliver("a.jsonl.gz", whole)
	w.list()
	if rest := w.read(1 << 20); len(first) < 2 || len(first)-1+len(rest) != 100_000 {
		t.Errorf("read %d records and a bad one, and then %d", len(first)-1, len(rest))
	}
}

func TestAFileIsTheSameUnderAnySpellingOfItsPath(t *testing.T) {
	type spelling struct{ from, path string }
	spellings := []spelling{
		{"", "data/in"}, {"", "./data/in/"}, {"", "$/data//in"}, {"", "file://$/data/in"}, {"", "link"}, {"", "$/link/"},
		{"data", "in"}, {"data/in", "."}, {"data/in/x", ".."}, {"link", "**/*.jsonl"}, {"", "data"},
	}
	for _, before := range spellings {
		for _, after := range spellings {
			t.Run(fmt.Sprint(before, after), func(t *testing.T) {
				f := onDisk(t)
				w := f.watch("")
				use := func(s spelling) {
					t.Chdir(f.URL() + "/" + s.from)
					w.restart(strings.Replace(s.path, "$", f.URL(), 1))
				}
				w.deliver("data/in/a.jsonl", "1\n")
				w.deliver("data/in/x/a.jsonl", "2\n3\n4\n")
				f.check(os.Symlink("data/in", f.URL()+"/link"))
				use(before)
				w.list()
				w.read(2)
				use(after)
				w.deliver("data/in/z.jsonl", "5\n")
				w.list()
				if got := slices.Sorted(slices.Values(w.read(9))); !slices.Equal(got, []string{"4", "5"}) {
					t.Errorf("got %q", got)
				}
				w.want("")
			})
		}
	}
}

func TestOtherFoldersAndLinks(t *testing.T) {
	f := onDisk(t)
	w := f.watch(f.URL() + "/monday")
	w.deliver("monday/a.jsonl", "1\n")
	f.check(os.Symlink("a.jsonl", f.URL()+"/monday/0-latest.jsonl"))
	w.want("1")

	f.check(os.Rename(f.URL()+"/monday", f.URL()+"/moved"))
	w.want("")
	w.restart(f.URL() + "/moved")
	w.want("")

	w.deliver("moved/b.jsonl", "2\n")
	w.want("2")
	w.deliver("tuesday/b.jsonl", "2\n")
	w.restart(f.URL() + "/tuesday")
	w.want("2")
}

func TestPositionsOfFormat1Resume(t *testing.T) {
	f := onDisk(t)
	t.Chdir(f.URL())
	w := f.watch(f.URL() + "/in")
	for name, finished := range map[string]bool{"in/a.jsonl": true, "in/b.jsonl": false} {
		w.deliver(name, map[bool]string{true: "1\n", false: "1\n2\n"}[finished])
		info := testenv.Must(os.Stat(name))(t)
		position := fmt.Appendf(nil, `{"offset":2,"lines":1,"checksum":3379549470,"direct":true,"version":"%d-%d"}`,
			info.Size(), info.ModTime().UnixNano())
		w.splits[name], w.finished[name] = stream.Split{Name: name, Position: position}, finished
	}
	w.want("2")
	w.deliver("in/a.jsonl", "1\n")
	w.want("", "FileTouched")
}

func TestFilesThatAreGoneAreForgotten(t *testing.T) {
	const count = 1200
	f := onDisk(t)
	w := f.watch(f.URL() + "/in")
	var names []string
	for i := range count {
		names = append(names, fmt.Sprintf("in/%d.jsonl", i))
		w.deliver(names[i], "1\n")
	}
	f.check(os.Chtimes(f.URL()+"/in", time.Time{}, w.clock))
	w.want(strings.TrimSpace(strings.Repeat("1 ", count)))
	w.deliver("in/new.jsonl", "2\n") // ends the rest that so many files allow
	w.want("2")

	f.check(os.Rename(f.URL()+"/in", f.URL()+"/away"))
	w.want("")
	f.check(os.Rename(f.URL()+"/away", f.URL()+"/in"))
	w.want("")

	f.check(f.Delete(t.Context(), names...))
	w.want("")
	if len(w.splits) != 101 {
		t.Errorf("%d splits are remembered, want that of one file and of the 100 newest that are gone", len(w.splits))
	}
	w.deliver(names[0], "1\n")
	w.want("1", "FileNameReused")
}
