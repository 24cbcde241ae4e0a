// Package statusline keeps a line of progress at the bottom of a terminal that results and
// messages also go to. It is safe for concurrent use.
package statusline

import (
	"os"
	"sync"
)

const erase = "\r\x1b[K"

var (
	mu    sync.Mutex
	shown bool
)

// Show draws text on standard error, which must be a terminal wider than the text, in place of the last.
func Show(text string) {
	mu.Lock()
	defer mu.Unlock()
	_, _ = os.Stderr.WriteString(erase + text) // progress is not worth an error
	shown = true
}

// Writer writes to a standard stream, each write whole and on a line that is clear of progress.
type Writer struct{ File *os.File }

func (w Writer) Write(p []byte) (int, error) {
	mu.Lock()
	if shown {
		_, _ = os.Stderr.WriteString(erase)
		shown = false
	}
	if w.File == os.Stdout && streamsAreApart() {
		mu.Unlock() // a reader that has stalled must not silence the message that says so
	} else {
		defer mu.Unlock()
	}
	return w.File.Write(p)
}

// streamsAreApart reports whether standard output goes elsewhere than standard error.
var streamsAreApart = sync.OnceValue(func() bool {
	out, outErr := os.Stdout.Stat()
	messages, messagesErr := os.Stderr.Stat()
	return outErr == nil && messagesErr == nil && !os.SameFile(out, messages)
})
