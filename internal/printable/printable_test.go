package printable

import "testing"

func TestControlCharactersAreSpelledOut(t *testing.T) {
	for name, tc := range map[string]struct{ in, text, line string }{
		"plain text stays":     {"Zürich 東京 'a'", "Zürich 東京 'a'", "Zürich 東京 'a'"},
		"an escape":            {"\x1b[2J", `\x1b[2J`, `\x1b[2J`},
		"an eight-bit escape":  {"\u009b2J", `\u009b2J`, `\u009b2J`},
		"a byte that is one":   {"\x9b2J", "\ufffd2J", "\ufffd2J"},
		"a change of order":    {"a\u202eb", `a\u202eb`, `a\u202eb`},
		"newline, tab, return": {"a\nb\tc\r", "a\nb\tc\\r", `a\nb\tc\r`},
	} {
		if text, line := Text(tc.in), Line(tc.in); text != tc.text || line != tc.line {
			t.Errorf("%s: got %q and %q, want %q and %q", name, text, line, tc.text, tc.line)
		}
	}
}
