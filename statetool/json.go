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
	w.safe = appendEscaped(w.safe[:0], p)
	_, err := w.out.Write(w.safe)
	return len(p), err
}

func appendEscaped(dst, value []byte) []byte {
	for _, r := range string(value) {
		if r > '~' && printable.Line(string(r)) != string(r) {
			dst = fmt.Appendf(dst, `\u%04x`, r)
		} else {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}
