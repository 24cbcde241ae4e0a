package statetool

import (
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/weirstream/weir/internal/printable"
)

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(&jsonWriter{out: w})
	encoder.SetEscapeHTML(false)
	return encoder
}

// A jsonWriter escapes the control characters that JSON allows inside its strings, but a
// terminal would obey. It takes whole values, as an encoder writes them, and keeps their meaning.
type jsonWriter struct {
	out  io.Writer
	safe []byte
}

func (w *jsonWriter) Write(p []byte) (int, error) {
	w.safe = w.safe[:0]
	for _, r := range string(p) {
		if r > '~' && printable.Line(string(r)) != string(r) {
			w.safe = fmt.Appendf(w.safe, `\u%04x`, r)
		} else {
			w.safe = utf8.AppendRune(w.safe, r)
		}
	}
	_, err := w.out.Write(w.safe)
	return len(p), err
}
