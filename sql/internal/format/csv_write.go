package format

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/weirstream/weir/internal/spreadsheet"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// Flink quotes all text that is longer than this, without looking at it.
const longestUnquoted = 24

// Append implements [Format].
func (c CSV) Append(dst []byte, fields types.Schema, values []row.Value, _ row.Change) ([]byte, error) {
	if dst == nil {
		dst = []byte{} // A row of one null is an empty message, and no tombstone.
	}
	for i, f := range fields {
		if i > 0 {
			dst = append(dst, c.Separator)
		}
		v := values[i]
		isAllDigits := f.Type.Kind.IsInteger() && v.Kind() == row.Int && v.Int() >= 0
		if isAllDigits && !unicode.IsDigit(rune(c.Separator)) {
			dst = strconv.AppendInt(dst, v.Int(), 10)
			continue
		}
		cell, bare := c.cell(v, f.Type)
		if bare && strings.IndexByte(cell, c.Separator) < 0 {
			dst = append(dst, cell...)
		} else {
			dst = c.appendText(dst, cell)
		}
	}
	return dst, nil
}

func (c CSV) cell(v row.Value, t types.Type) (text string, bare bool) {
	switch {
	case v.IsNull() && c.Null != nil:
		return *c.Null, true
	case v.IsNull():
		return "", true
	case t.Kind == types.Array || t.Kind == types.Row:
		var texts []string
		for i, part := range Values(slices.Collect(v.Elements()), v) {
			text, _ := c.cell(part, t.Fields[i%len(t.Fields)].Type)
			texts = append(texts, text)
		}
		return strings.Join(texts, c.Within), false
	case t.Kind == types.String:
		return c.defused(v.Text()), false
	}
	return c.spell(v, t)
}

// defused keeps a spreadsheet from running text. Without quotes, a cell may also start within it.
func (c CSV) defused(text string) string {
	if c.AllowFormulas {
		return text
	}
	if c.Quote != 0 {
		return spreadsheet.Defuse(text)
	}
	var cells strings.Builder
	for text != "" {
		end := strings.IndexAny(text, string(rune(c.Separator))+"\r\n") + 1
		cell := text[:cmp.Or(end, len(text))]
		content := strings.TrimRight(cell, string(rune(c.Separator))+"\r\n")
		cells.WriteString(spreadsheet.Defuse(content) + cell[len(content):])
		text = text[len(cell):]
	}
	return cells.String()
}

func (c CSV) appendText(dst []byte, text string) []byte {
	isSpecial := func(r rune) bool { return r <= rune(max(c.Separator, c.Quote, '\r')) || r == rune(c.Escape) }
	if c.Quote == 0 || len(text) <= longestUnquoted && !strings.ContainsFunc(text, isSpecial) {
		return append(dst, text...)
	}
	dst = append(dst, c.Quote)
	if strings.IndexByte(text, c.Quote) < 0 && strings.IndexByte(text, c.Escape) < 0 {
		return append(append(dst, text...), c.Quote)
	}
	for _, next := range []byte(text) {
		if next == c.Quote || next == c.Escape && c.Escape != 0 {
			dst = append(dst, next)
		}
		dst = append(dst, next)
	}
	return append(dst, c.Quote)
}
