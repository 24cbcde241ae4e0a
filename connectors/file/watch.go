package file

import (
	"os"
	"slices"
	"time"
)

const (
	// settleTime is how long a watched local file must have been left alone to count as complete.
	settleTime = time.Second
	// A source that watches manyFiles local files or more, and finds their folders unchanged,
	// looks at the files themselves only after restPerFile for each.
	manyFiles   = 1000
	restPerFile = time.Millisecond
)

// watcher is what a watching source keeps between the listings of one attempt.
type watcher struct {
	// unsettled holds the version of each file that the last listing left for later.
	unsettled map[string]string
	// While folders have these modification times, no listing is needed before restUntil.
	folders   map[string]time.Time
	restUntil time.Time
}

// complete leaves out the files that may still be being written, or whose earlier content is being read.
func (w *watcher) complete(files []history, first bool, now time.Time) []history {
	before := w.unsettled
	w.unsettled = map[string]string{}
	return slices.DeleteFunc(files, func(h history) bool {
		f, age := h.file.Info, now.Sub(h.file.Modified)
		steadyInFuture := age < 0 && before[f.Name] == version(f)
		isOldEnough := age >= settleTime || steadyInFuture
		settled := first || !isLocal(f.Name) || isOldEnough
		waits := !settled || h.unfinished
		if waits {
			w.unsettled[f.Name] = version(f)
		}
		return waits || f.Size == 0
	})
}

// rest spares the next listings, if this one was long and has left nothing for later.
func (w *watcher) rest(l listing, began time.Time) {
	if len(l.files) < manyFiles || len(l.folders) == 0 || len(w.unsettled) > 0 {
		return
	}
	for _, modified := range l.folders {
		if began.Sub(modified) < 2*settleTime {
			return // a coarse clock could give the next change the same time
		}
	}
	w.folders, w.restUntil = l.folders, began.Add(time.Duration(len(l.files))*restPerFile)
}

func (w *watcher) rests(now time.Time) bool {
	if !now.Before(w.restUntil) {
		return false
	}
	for name, modified := range w.folders {
		if info, err := os.Stat(name); err != nil || !info.ModTime().Equal(modified) {
			w.restUntil = time.Time{}
			return false
		}
	}
	return true
}
