package file_test

import (
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/stream/streamtest"
)

type options = []file.SourceOption

// readCSV returns a file's rows as JSON, or its first fault.
func readCSV(f folder, content string, opts options) string {
	f.put("a.csv", content)
	values, rejected, err := streamtest.ReadAll(f.Context(), f.asText("a.csv", opts...))
	if err != nil {
		return err.Error()
	}
	if len(rejected) > 0 {
		return rejected[0].Origin + ": " + rejected[0].Error
	}
	for i := range values {
		_, values[i], _ = strings.Cut(values[i], ": ")
	}
	return strings.Join(values, "")
}

func TestOneTableAsPeopleSaveIt(t *testing.T) {
	const want = `{"name":"Zoë","zip":"00501","sum":1.5}{"name":"Bo","zip":null,"sum":-2}`
	f := onDisk(t)
	for content, opts := range map[string]options{
		"name,zip,sum\nZoë,00501,1.5\nBo,,-2":                                       nil,
		"\uFEFFname,zip,sum\r\nZoë,00501,1.5\r\nBo,,-2\r\n\r\n":                     nil,
		"name,zip,sum\rZoë,00501,1.5\rBo,,-2\r":                                     nil,
		"name;zip;sum\nZoë;00501;1.5\nBo;;-2\n":                                     nil,
		"name\tzip\tsum\nZoë\t00501\t1.5\nBo\t\t-2\n":                               nil,
		"name|zip|sum\nZoë|00501|1.5\nBo||-2\n":                                     nil,
		"sep=:\nname:zip:sum\nZoë:00501:1.5\nBo::-2\n":                              nil,
		"\n,,\nname,zip,sum\n,,\nZoë,00501,1.5\n  \nBo,,-2\n,,\n":                   nil,
		"name , zip , sum \n Zoë , \"00501\" , 1.5\nBo, , -2\n":                     nil,
		"\"name\",\"zip\",\"sum\"\n\"Zoë\",\"00501\",\"1.5\"\n\"Bo\",\"\",\"-2\"":   nil,
		"name,zip,sum,\nZoë,00501,1.5,\nBo,,-2\n":                                   nil,
		"name,zip,sum\nZoë,00501,1.5,\nBo,,-2,\n":                                   nil,
		"name;zip;sum\nZoë;00501;1,5\nBo;;-2\n":                                     {file.Decimal(',')},
		"name,zip,sum\nZoë,00501,1.5\nBo,NA,-2\n":                                   {file.Nulls("NA")},
		"The \"best\" sums\n\"as of today\n\nname,zip,sum\nZoë,00501,1.5\nBo,,-2\n": {file.SkipLines(2)},
		"Zoë,00501,1.5\nBo,,-2\n":                                                   {file.Columns("name", "zip", "sum")},
		"name,zip,sum\nZo\xeb,00501,1.5\nBo,,-2\n":                                  {file.Encoding("windows-1252")},
	} {
		if got := readCSV(f, content, opts); got != want {
			t.Errorf("%q gives %s", content, got)
		}
	}
}

func TestOddTablesGiveTheRightRowsOrNameTheCause(t *testing.T) {
	f := onDisk(t)
	for content, want := range map[string]string{
		",a,a,a_2\n0,1,2,3\n":                             `{"column1":0,"a":1,"a_3":2,"a_2":3}`,
		"size,note\n5\" pipe,\"a,\r\nb\"\n":               `{"size":"5\" pipe","note":"a,\r\nb"}`,
		"id,tags\n1,a|b|c\n2,d|e|f\n":                     `{"id":1,"tags":"a|b|c"}{"id":2,"tags":"d|e|f"}`,
		"country,2019,2020\nPeru,1,2\n":                   `{"country":"Peru","2019":1,"2020":2}`,
		"Sales\n\na;b\n1;2\n":                             `line 1: "Sales" looks like a title above the header on line 3; set skipLines to 2`,
		"Made,today,\nBy,me,\na,b,c\n1,2,3\n":             "set skipLines to 2",
		"Rows,2,\na,b,c\n1,2,3\n":                         "set skipLines to 1",
		"Who,,What,\na,b,c,d\n1,2,3,4\n":                  "set skipLines to 1",
		"1,2\n3,4\n":                                      "seems to have no header",
		"a,b\n1,2\n1,2,3\n":                               "a.csv line 3: the header has 2 cells, but this row has 3",
		"name,city\nAl,Rome\nBo,Paris,Texas\nCy,Oslo\n":   "a.csv line 3: the header has 2 cells",
		"name,city\nAl,Rome\nCy,Oslo\nBo,Paris,Texas\n":   "a.csv line 4: the header has 2 cells",
		"a,b\n\"x\ny\",2\n1\n":                            "a.csv line 4: the header has 2 cells, but this row has 1",
		"a,b\n1,2\na,b\n":                                 "line 3: the row repeats the header",
		"a,b\n1,\"open\n2,3\n":                            "line 2: a quote opens a cell and is never closed",
		"a,b\n1,\"say \"hi\"\"\n":                         "line 2: cell 2 goes on after its closing quote",
		"a;b\n1;2,5\n":                                    `line 2: column "b" holds "2,5", whose comma may mark decimals`,
		"a,b\n1,caf\xe9\n":                                "line 2: the text is not UTF-8",
		"a\x00,\x00b\x00\n\x001\x00,\x002\x00":            "line 1: the text is not UTF-8",
		"a,b\n1,\"" + strings.Repeat("x\n", 9<<20) + "\"": "line 2: a quote opens a cell and is not closed within",
	} {
		if got := readCSV(f, content, nil); !strings.Contains(got, want) {
			t.Errorf("%.60q gives %.200s, want %s", content, got, want)
		}
	}
	for _, content := range []string{"", "\n\n", "a,b\n"} {
		if got := readCSV(f, content, nil); got != "" {
			t.Errorf("%q gives %s, want nothing", content, got)
		}
	}
}

func TestQuoteIsASetting(t *testing.T) {
	f := onDisk(t)
	for _, tc := range []struct {
		quote         rune
		content, want string
	}{
		{0, "a\tb\n1\t\"open\n2\t7\"\n3\t\"Best\" one\n", `{"a":1,"b":"\"open"}{"a":2,"b":"7\""}{"a":3,"b":"\"Best\" one"}`},
		{0, "\"a,b\n\x00,\"\"\n", `{"\"a":"\u0000","b":"\"\""}`},
		{'\'', "a,b\n'it''s,\nso',\"x\n", `{"a":"it's,\nso","b":"\"x"}`},
		{'"', "a\tb\n1\t\"open\n", `set quote to ""`},
		{'x', "a\n", `quote is 'x'`},
	} {
		if got := readCSV(f, tc.content, options{file.Quote(tc.quote)}); !strings.Contains(got, tc.want) {
			t.Errorf("%q gives %s, want %s", tc.content, got, tc.want)
		}
	}
}

func TestCellsAreWhatTheySpell(t *testing.T) {
	f := onDisk(t)
	for _, tc := range []struct {
		opts  options
		cells map[string]string
	}{
		{nil, map[string]string{
			"0": "0", "-7": "-7", "+7": "7", ".5": "0.5", "-.5": "-0.5", "1.50": "1.50", "1.6E+00": "1.6E+00", "TRUE": "true", "false": "false",
			"9007199254740993": "9007199254740993", "18446744073709551615": "18446744073709551615", "-9223372036854775808": "-9223372036854775808",
			"18446744073709551616": `"18446744073709551616"`, "007": `"007"`, "+14155550100": `"+14155550100"`, "1e999": `"1e999"`, "1e": `"1e"`,
			"NaN": `"NaN"`, "NA": `"NA"`, "0x1F": `"0x1F"`, "1_000": `"1_000"`, "1.2.3": `"1.2.3"`, "1,2,3": `"1,2,3"`, "-": `"-"`, "<&>": `"<&>"`,
		}},
		{options{file.Decimal(',')}, map[string]string{"1.234,5": "1234.5", "1.234": "1234", "0,25": "0.25", "31.01.2024": `"31.01.2024"`}},
		{options{file.Decimal('.')}, map[string]string{"1,234.5": "1234.5", "1,234": "1234", "1,2": `"1,2"`}},
		{options{file.TextColumns("v")}, map[string]string{"12E3": `"12E3"`, "1,5": `"1,5"`, "true": `"true"`}},
	} {
		for cell, want := range tc.cells {
			if got := readCSV(f, "v\n\""+cell+"\"\n", tc.opts); got != `{"v":`+want+"}" {
				t.Errorf("%s gives %s, want %s", cell, got, want)
			}
		}
	}
}

func TestStructsAreFilledByColumnName(t *testing.T) {
	type Place struct{ Zip string }
	type trip struct {
		Place
		PickupTime time.Time
		Riders     int8    `json:"passengers"`
		Total      float64 `csv:"Cost Total $" json:"total"`
		Tip        *float64
		Paid       bool
		From       netip.Addr
		Note       string `csv:",omitempty"`
	}
	const header = "zip,pickup_time,Passengers,Cost Total $,tip,paid,from,extra\n"
	f := onDisk(t)
	f.put("a.csv", header+"10001,2019-03-23 20:21:09,2.0,12.95,,TRUE,127.0.0.1,x\n1,,300,,,,,\n1,,1.5,,,,,\n")
	got, rejected, err := streamtest.ReadAll(t.Context(), file.Source[trip](f.URL()))
	want := []trip{{Place{"10001"}, time.Date(2019, 3, 23, 20, 21, 9, 0, time.UTC), 2, 12.95, nil, true, netip.MustParseAddr("127.0.0.1"), ""}}
	if err != nil || !reflect.DeepEqual(got, want) || len(rejected) != 2 || !strings.Contains(rejected[0].Error, `"Passengers" holds "300", which is no int8`) {
		t.Errorf("got %+v, %+v, %v", got, rejected, err)
	}
	_, rejected, err = streamtest.ReadAll(t.Context(), file.Source[*struct{ Fare int }](f.URL()))
	if len(rejected) != 1 || !strings.Contains(rejected[0].Error, "no column fits the field Fare") {
		t.Errorf("got %+v, %v", rejected, err)
	}
	if rows, _, err := streamtest.ReadAll(t.Context(), file.Source[map[string]any](f.URL())); err != nil || rows[0]["Cost Total $"] != 12.95 {
		t.Errorf("got %v, %v", rows, err)
	}
}
