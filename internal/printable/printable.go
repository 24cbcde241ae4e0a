// Package printable makes text from records, storage or a cluster safe to write to a terminal.
// It keeps no state.
package printable

import (
	"strconv"
	"strings"
	"unicode"
)

// Text spells out control characters other than newline and tab, so that a message cannot drive the terminal.
func Text(text string) string { return spell(text, "\n\t") }

// Line spells out newline and tab as well, so that a name cannot forge a row or a column of a table.
func Line(text string) string { return spell(text, "") }

func spell(text, spared string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) && !strings.ContainsRune(spared, r) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
