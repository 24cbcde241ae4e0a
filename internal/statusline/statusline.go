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
	defer mu.Unlock()
	if shown {
		_, _ = os.Stderr.WriteString(erase)
		shown = false
	}
	return w.File.Write(p)
}
