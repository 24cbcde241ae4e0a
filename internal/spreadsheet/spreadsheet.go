// Package spreadsheet keeps text from being run by a program that opens a CSV file.
package spreadsheet

import (
	"strconv"
	"strings"
)

// Defuse puts an apostrophe before text that a spreadsheet would take for a formula.
// A number such as -5, and a sign that stands alone, are harmless and stay as they are.
func Defuse(text string) string {
	start := strings.TrimLeft(text, " \t\r\n")
	if len(start) < 2 || strings.IndexByte("=+-@", start[0]) < 0 {
		return text
	}
	if _, err := strconv.ParseFloat(start, 64); err == nil && !strings.ContainsAny(start, "xX_") {
		return text
	}
	return "'" + text
}
