package shell

import (
	"io"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/weirstream/weir/internal/printable"
)

// grid returns the lines of a table.
func grid(header []string, rows [][]string) []string {
	rows = append([][]string{header}, rows...)
	widths := make([]int, len(header))
	for _, cells := range rows {
		for i, cell := range cells {
			widths[i] = max(widths[i], widthOf(printable.Line(cell)))
		}
	}
	var lines []string
	for n, cells := range rows {
		padded, rules := make([]string, len(cells)), make([]string, len(cells))
		for i, cell := range cells {
			cell = printable.Line(cell)
			padded[i], rules[i] = cell+strings.Repeat(" ", widths[i]-widthOf(cell)), strings.Repeat("-", widths[i])
		}
		lines = append(lines, strings.TrimRight(strings.Join(padded, " | "), " "))
		if n == 0 {
			lines = append(lines, strings.Join(rules, "-+-"))
		}
	}
	return lines
}

func widthOf(text string) (columns int) {
	for _, r := range text {
		columns += runeWidth(r)
	}
	return columns
}

func runeWidth(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.In(r, unicode.Mn, unicode.Cf):
		return 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}

// cut ends a line with an ellipsis where it would be wider than that.
func cut(line string, columns int) string {
	if widthOf(line) <= columns {
		return line
	}
	for at, r := range line {
		columns -= runeWidth(r)
		if columns < 1 {
			return line[:at] + "…"
		}
	}
	return line
}

func writeLines(out io.Writer, lines []string) error {
	_, err := io.WriteString(out, strings.Join(lines, "\n")+"\n")
	return err
}
