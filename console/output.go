package console

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/weirstream/weir/internal/printable"
)

// Format is the value of -o. The zero value is text for people.
type Format string

// Formats lists the formats for programs.
var Formats = []string{"json", "yaml"}

func (f *Format) String() string { return string(*f) }

// Type names the flag's value in help.
func (*Format) Type() string { return strings.Join(Formats, "|") }

// Set takes the flag's value.
func (f *Format) Set(text string) error {
	if !slices.Contains(Formats, text) {
		return errors.New("use " + strings.Join(Formats, " or "))
	}
	*f = Format(text)
	return nil
}

// rawControls matches what package json leaves as it is, although a terminal would obey it.
var rawControls = regexp.MustCompile(`[\x7f-\x9f]`)

func (f Format) write(out io.Writer, object runtime.Object) error {
	data, err := json.MarshalIndent(object, "", "    ")
	if err != nil {
		return err
	}
	data = rawControls.ReplaceAllFunc(data, func(char []byte) []byte { return fmt.Appendf(nil, `\u%04x`, bytes.Runes(char)[0]) })
	data = append(data, '\n')
	if f == "yaml" {
		data, err = yaml.JSONToYAML(data)
		if err != nil {
			return err
		}
	}
	_, err = out.Write(data)
	return err
}

// table is rows of cells, each of which may hold any text.
type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

func (t table) format(indent string) string {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, row := range t {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable.Line(cell)
		}
		_, _ = io.WriteString(aligned, indent+strings.Join(cells, "\t")+"\n") // a Builder cannot fail
	}
	_ = aligned.Flush()
	return text.String()
}
