package endpoints

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/pipeline/internal/row"
)

// Spreadsheets export a date without a format as its day number. These are the years 1954 to 2064.
const firstSerialDay, lastSerialDay = 20_000, 60_000

// csvColumns is what a decoder has worked out from the last header that it saw.
type csvColumns struct {
	header []string
	// names has the field that each column becomes, and selected the indexes of those to keep.
	names    []string
	selected []int
	problem  error
	object   []byte
}

func (d *decoding) cells(cells file.Row, origin connectors.Origin) (_ row.Row, err error) {
	dec := d.decoders.Get().(*decoder)
	defer d.decoders.Put(dec)
	c := &dec.csv
	if !slices.Equal(c.header, cells.Header) {
		*c = newCSVColumns(cells.Header, d.fields)
		d.spellingChecked.Do(func() { d.warnOfSlips(c.names, origin.String()) })
	}
	if c.problem != nil {
		return row.Row{}, c.problem
	}
	c.object = append(c.object[:0], '{')
	for n, i := range c.selected {
		if n > 0 {
			c.object = append(c.object, ',')
		}
		if c.object, err = cells.AppendCell(append(row.OfString(c.names[i]).AppendJSON(c.object), ':'), i); err != nil {
			return row.Row{}, err
		}
	}
	c.object = append(c.object, '}')
	r, err := d.timed(dec.Decode(c.object, origin))
	if err == nil && d.guessesFormat {
		if v := r.Get(d.timeField); v.IsNumber() && v.Float() >= firstSerialDay && v.Float() < lastSerialDay {
			err = fmt.Errorf("the event time in %q is %s, which looks like a spreadsheet's day number; "+
				"export the column as text such as 2019-03-23 20:21:09, or set eventTime.format to EpochSeconds", d.timeField, v.Text())
		}
	}
	return r, err
}

// newCSVColumns gives a field that the job reads, and that no column has, the column
// that spells it another way: "Pickup Zone" for pickup_zone. It would otherwise be null in every row.
func newCSVColumns(header []string, fields row.Selection) csvColumns {
	c := csvColumns{header: header, names: slices.Clone(header)}
	read := fields.Names()
	for _, name := range read {
		if slices.Contains(header, name) || letters(name) == "" {
			continue
		}
		for i, column := range c.names {
			if letters(column) != letters(name) || slices.Contains(read, column) {
				continue
			}
			if other := slices.Index(c.names, name); other >= 0 {
				c.problem = fmt.Errorf("the job reads %q, which could be the column %q or %q; spell it as the header does", name, header[other], column)
			}
			c.names[i] = name
		}
	}
	for i, name := range c.names {
		if fields.Has(name) {
			c.selected = append(c.selected, i)
		}
	}
	return c
}

// letters returns a name in lower case and without what separates its words.
func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
