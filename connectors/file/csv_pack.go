package file

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/weirstream/weir/internal/spreadsheet"
)

const (
	// maxFoundColumns bounds a header that the records decide. Further members go, as JSON, in otherColumn.
	maxFoundColumns = 1000
	otherColumn     = "_other"
)

// packCSV reads the staged file twice if the records decide the columns.
func packCSV(dst io.Writer, staged func() io.Reader) error {
	p := csvPacker{at: map[string]int{}}
	lines := stagedLines(staged())
	hasLine := lines.Scan()
	if !hasLine {
		return cmp.Or(lines.Err(), io.ErrUnexpectedEOF)
	}
	if err := json.Unmarshal(lines.Bytes(), &p.csvLayout); err != nil {
		return err
	}
	for i, name := range p.Members {
		p.at[name] = i
	}
	if len(p.Members) == 0 {
		for lines.Scan() {
			p.findColumns(lines.Bytes())
		}
		if err := lines.Err(); err != nil {
			return err
		}
		lines = stagedLines(staged())
		lines.Scan()
	}
	_, err := dst.Write(p.header())
	for err == nil && lines.Scan() {
		_, err = dst.Write(p.row(lines.Bytes()))
	}
	return cmp.Or(err, lines.Err())
}

func stagedLines(r io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 32<<10), math.MaxInt)
	// A read that fails must not make a record of half a line.
	lines.Split(func(data []byte, _ bool) (int, []byte, error) { return bufio.ScanLines(data, false) })
	return lines
}

type csvPacker struct {
	csvLayout
	// at has each member's column. If overflows is set, the last column takes the other members.
	at        map[string]int
	overflows bool
	cells     [][]byte
	line      []byte
}

func (p *csvPacker) findColumns(object []byte) {
	for quoted := range members(object) {
		name := unquoted(quoted)
		switch _, known := p.at[string(name)]; {
		case known:
		case len(p.Titles) < maxFoundColumns:
			p.at[string(name)], p.Titles = len(p.Titles), append(p.Titles, string(name))
		default:
			p.overflows = true
		}
	}
}

func (p *csvPacker) header() []byte {
	if p.overflows || len(p.Titles) == 0 {
		p.Titles = append(p.Titles, otherColumn)
	}
	p.cells = make([][]byte, len(p.Titles))
	for i, title := range p.Titles {
		p.cells[i], _ = json.Marshal(title) // text always encodes
	}
	return p.join()
}

func (p *csvPacker) row(object []byte) []byte {
	clear(p.cells)
	var others [][]byte
	for name, value := range members(object) {
		if at, known := p.at[string(unquoted(name))]; known {
			p.cells[at] = value
		} else if p.overflows {
			others = append(others, slices.Concat(name, []byte(":"), value))
		}
	}
	if others != nil {
		p.cells[len(p.cells)-1] = slices.Concat([]byte("{"), bytes.Join(others, []byte(",")), []byte("}"))
	}
	return p.join()
}

// join makes a line of the cells, which are JSON values.
func (p *csvPacker) join() []byte {
	p.line = p.line[:0]
	for i, cell := range p.cells {
		if i > 0 {
			p.line = append(p.line, p.Separator)
		}
		switch {
		case cell == nil || string(cell) == "null":
		case cell[0] != '"':
			p.appendCell(string(cell))
		case p.AllowFormulas:
			p.appendCell(string(unquoted(cell)))
		default:
			p.appendCell(spreadsheet.Defuse(string(unquoted(cell))))
		}
	}
	if len(p.line) == 0 {
		p.appendCell("") // readers skip a blank line
	}
	p.line = append(p.line, '\n')
	return p.line
}

// appendCell also quotes the separators of other countries, at which a spreadsheet might start a new cell.
func (p *csvPacker) appendCell(text string) {
	isSpecial := strings.ContainsAny(text, "\",;\t\r\n") || strings.IndexByte(text, p.Separator) >= 0
	if text != "" && !isSpecial && strings.TrimSpace(text) == text {
		p.line = append(p.line, text...)
		return
	}
	p.line = append(append(append(p.line, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

// unquoted returns the text of a valid JSON string.
func unquoted(quoted []byte) []byte {
	if !bytes.Contains(quoted, []byte(`\`)) {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	_ = json.Unmarshal(quoted, &text) // it was checked when it was staged
	return []byte(text)
}

// members yields the quoted names and the values of a valid JSON object, in order, which encoding/json does not keep.
func members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		var name []byte
		depth, start, inText := 0, 1, false
		for i := 1; i < len(object); i++ {
			switch c := object[i]; {
			case c == '\\':
				i++
			case c == '"':
				inText = !inText
			case inText:
			case c == '{' || c == '[':
				depth++
			case depth > 0:
				if c == '}' || c == ']' {
					depth--
				}
			case c == ':':
				name, start = bytes.TrimSpace(object[start:i]), i+1
			case (c == ',' || c == '}') && name != nil:
				if !yield(name, bytes.TrimSpace(object[start:i])) {
					return
				}
				start = i + 1
			}
		}
	}
}
