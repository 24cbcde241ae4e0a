package file

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/weirstream/weir/connectors/internal/structfields"
	"github.com/weirstream/weir/internal/wholefile"
)

// CSVOutput is an option that makes a sink write CSV, as the option [CSV] does with these settings left out.
// Each file starts with a header. A record is first encoded as a JSON object, whose members are the cells.
type CSVOutput struct {
	// Columns chooses the members and their order. By default these are a struct's fields,
	// and for any other record all the members that occur in the file.
	Columns []string
	// Separator is the ASCII character between cells. The default is a comma.
	Separator rune
	// AllowFormulas leaves text that starts with =, +, - or @ as it is. By default it gets an apostrophe in front,
	// so that a spreadsheet does not run it.
	AllowFormulas bool
}

func (o CSVOutput) applyToSink(c *sinkConfig) { c.format, c.csv = CSV, o }

const csvPacking = "csv/1"

func init() { wholefile.Register(csvPacking, packCSV) }

// A csvLayout is the line of JSON that a staged CSV file starts with. The records follow as JSON Lines.
type csvLayout struct {
	// Members is empty if the records decide. Titles has what the header calls each.
	Members       []string `json:"members,omitempty"`
	Titles        []string `json:"titles,omitempty"`
	Separator     byte     `json:"separator"`
	AllowFormulas bool     `json:"allowFormulas,omitempty"`
}

func (s *sink[T]) csvEncoding(appendJSON func([]byte, T) ([]byte, error)) *wholefile.Encoding[T] {
	separator := cmp.Or(s.csv.Separator, ',')
	layout := csvLayout{s.csv.Columns, s.csv.Columns, byte(separator), s.csv.AllowFormulas}
	if len(layout.Members) == 0 && s.encoder.JSON == nil {
		layout.Members, layout.Titles = columnsOf(reflect.TypeFor[T]())
	}
	header := func(compression string) ([]byte, error) {
		if !canSeparate(separator) {
			return nil, fmt.Errorf("the separator %q cannot stand between cells; use a comma, a semicolon, a tab or '|'", separator)
		}
		line, _ := json.Marshal(layout) // plain fields always encode
		return append(line, '\n'), Compression(compression).validate()
	}
	stage := func(dst []byte, v T) ([]byte, error) {
		staged, err := appendJSON(dst, v)
		if err != nil {
			return dst, err
		}
		if line := staged[len(dst):]; !bytes.HasPrefix(line, []byte("{")) || bytes.Contains(line, []byte("\n")) || !json.Valid(line) {
			return dst, errors.New("it is no JSON object on one line, so it has no columns; write a struct or a map")
		}
		return append(staged, '\n'), nil
	}
	return &wholefile.Encoding[T]{Format: string(CSV), Packing: csvPacking, Header: header, Append: stage}
}

func canSeparate(r rune) bool {
	if r > unicode.MaxASCII || r == '\r' || r == '\n' {
		return false
	}
	return strings.ContainsRune("\t ,;|:^~", r) || unicode.IsControl(r)
}

// columnsOf returns what encoding/json calls a struct's fields, and what their csv tags do.
func columnsOf(t reflect.Type) (members, titles []string) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]()) {
		return nil, nil
	}
	for _, f := range structfields.Of(t, "json") {
		title, _, _ := strings.Cut(f.Tag.Get("csv"), ",")
		if title != "-" && !slices.Contains(members, f.Name) {
			members, titles = append(members, f.Name), append(titles, cmp.Or(title, f.Name))
		}
	}
	return members, titles
}
