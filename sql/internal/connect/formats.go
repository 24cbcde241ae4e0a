package connect

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/weirstream/weir/sql/internal/format"
	"github.com/weirstream/weir/table/types"
)

const jsonKeys = `ignore-parse-errors timestamp-format.standard map-null-key.mode map-null-key.literal
	encode.decimal-as-plain-number encode.ignore-null-fields `

var formatKeys = map[string]string{
	"json":          jsonKeys + "fail-on-missing-field decode.json-parser.enabled",
	"debezium-json": jsonKeys + "schema-include",
	"csv": `field-delimiter disable-quote-character quote-character allow-comments ignore-parse-errors
		array-element-delimiter escape-character null-literal write-bigdecimal-in-scientific-notation allow-formulas`,
	"raw": "charset endianness",
}

// formatName returns the name that the option `format` has, and the options of that format.
func (o options) formatName() (string, options) {
	o.required("format")
	others := maps.Keys(codedNames)
	if o.prefix == "" && o.connectorName() == "filesystem" {
		others = maps.Keys(wholeFormats)
	}
	name := o.oneOf("format", append([]string{"json", "csv", "raw", "debezium-json"}, slices.Sorted(others)...)...)
	return name, o.under(name + ".")
}

// addFormat adds the option `format`, and those of the format that it names.
func (v vocabulary) addFormat(o options) {
	name, own := o.formatName()
	v.add(applied, o.prefix, "format")
	v.add(applied, own.prefix, formatKeys[name])
	if coded, found := codedNames[name]; found {
		v.addCoded(coded, own)
	}
}

// format returns the format for rows with those fields.
func (o options) format(fields types.Schema) format.Format {
	name, own := o.formatName()
	if coded, found := codedNames[name]; found {
		return own.coded(coded)
	}
	switch name {
	case "json":
		return own.json()
	case "debezium-json":
		return format.Debezium{JSON: own.json(), Wrapped: own.flag("schema-include"), Keyed: len(o.PrimaryKey) > 0}
	case "csv":
		for _, f := range fields {
			if !format.CSVHolds(f.Type) {
				o.fail("format", "is csv, which cannot hold the %v of the column %s", f.Type, f.Name)
			}
		}
		return own.csv()
	default:
		if len(fields) != 1 || !format.RawHolds(fields[0].Type) {
			o.fail("format", "is raw, which holds one column of text, bytes, a boolean, an integer or a float, not (%v)", fields)
		}
		own.oneOf("charset", "UTF-8", "UTF8")
		return format.Raw{LittleEndian: own.oneOf("endianness", "big-endian", "little-endian") == "little-endian"}
	}
}

func (o options) json() format.JSON {
	j := format.JSON{
		IgnoreErrors: o.flag("ignore-parse-errors"), FailOnMissingField: o.flag("fail-on-missing-field"),
		OmitNulls: o.flag("encode.ignore-null-fields"),
	}
	j.ISO = o.oneOf("timestamp-format.standard", "SQL", "ISO-8601") == "ISO-8601"
	j.PlainDecimals = o.flag("encode.decimal-as-plain-number")
	if j.IgnoreErrors && j.FailOnMissingField {
		o.fail("fail-on-missing-field", "cannot be set together with '%signore-parse-errors'", o.prefix)
	}
	switch o.oneOf("map-null-key.mode", "FAIL", "DROP", "LITERAL") {
	case "DROP":
		j.DropNullKeys = true
	case "LITERAL":
		literal := o.text("map-null-key.literal", "null")
		j.NullKey = &literal
	}
	return j
}

func (o options) csv() format.CSV {
	c := format.CSV{
		Separator: o.character("field-delimiter", ','), Quote: o.character("quote-character", '"'),
		Escape: o.character("escape-character", 0), Within: o.text("array-element-delimiter", ";"),
		IgnoreErrors: o.flag("ignore-parse-errors"), AllowComments: o.flag("allow-comments"),
		AllowFormulas: o.flag("allow-formulas"),
	}
	c.PlainDecimals = o.oneOf("write-bigdecimal-in-scientific-notation", "true", "false") == "false"
	if option, found := o.find("null-literal"); found {
		c.Null = &option.Value
	}
	if o.flag("disable-quote-character") {
		c.Quote = 0
	}
	switch {
	case c.Within == "":
		o.fail("array-element-delimiter", "cannot be empty")
	case c.Separator == c.Quote || c.Separator == c.Escape:
		o.fail("field-delimiter", "must differ from the characters that quote and escape")
	}
	return c
}

// character also takes an escape, such as \t or \u0001.
func (o options) character(key string, otherwise byte) byte {
	if !o.has(key) {
		return otherwise
	}
	text := o.text(key, "")
	if unescaped, err := strconv.Unquote(`"` + text + `"`); err == nil {
		text = unescaped
	}
	if len(text) != 1 || text[0] > unicode.MaxASCII || strings.ContainsAny(text, "\x00\r\n") {
		o.fail(key, "must be one ASCII character other than a line break")
	}
	return text[0]
}
