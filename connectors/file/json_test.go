package file_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/stream/streamtest"
)

func TestAnArrayIsReadByElementWhateverTheRestarts(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var records []map[string]any
	for i := range 300 {
		text := strings.Repeat(`"}],\`, random.IntN(200))
		if i == 100 {
			text = strings.Repeat(`\`, 100_000)
		}
		records = append(records, map[string]any{"id": float64(i), "list": []any{map[string]any{"text": text}, nil}})
	}
	line, pretty := string(testenv.Must(json.Marshal(records))(t)), string(testenv.Must(json.MarshalIndent(records, "", " "))(t))
	onDiskAndS3(t, func(f folder) {
		for name, tc := range map[string]struct{ content, second string }{
			"line.json":   {line, "element 2"},
			"pretty.json": {pretty + "\n", "line 11"},
			"bom.json":    {"\uFEFF\r\n" + strings.ReplaceAll(pretty, "\n", "\r\n"), "line 12"},
			"a.json.gz":   {gzipped(line), "element 2"},
		} {
			f.put(name, tc.content)
			values := f.readRestarting(f.asText(name, file.SplitSize(1024)), 41)
			got := make([]map[string]any, len(values))
			for i, v := range values {
				_, element, _ := strings.Cut(v, ": ")
				f.check(json.Unmarshal([]byte(element), &got[i]))
			}
			if !reflect.DeepEqual(got, records) || !strings.HasPrefix(values[1], name+" "+tc.second+":") {
				f.Errorf("%s: got %d records, the second being %.60q", name, len(got), values[1])
			}
		}
	})
}

func TestOddArraysGiveTheirRecordsAndNameTheRest(t *testing.T) {
	f := onDisk(t)
	huge := `{"b":"` + strings.Repeat("x", 17<<20) + `"}`
	for content, want := range map[string]struct{ values, bad string }{
		"[]":                                {"[]", ""},
		" [\n]\n":                           {"[]", ""},
		`[{"a":1},]`:                        {"[{1}]", ""},
		`[{"a":1}][{"a":2}]`:                {"[{1} {2}]", ""},
		`[{"a":1}, "x,]", {"a":2}]`:         {"[{1} {2}]", "a.json element 2: json: cannot unmarshal string"},
		`[{"a":1},` + huge + `,{"a":2}]`:    {"[{1} {2}]", "a.json element 2: the record is longer than the limit"},
		`[{"a":1},{"a":`:                    {"[{1}]", "element 2: the JSON array is broken: the file ends before"},
		`[{"a":1}`:                          {"[{1}]", "the file ends before its closing bracket"},
		`[{"a":1}] and more`:                {"[{1}]", "text follows its closing bracket"},
		"[{\"a\":1},\n{\"a:2},\n{\"a\":3}]": {"[{1}]", "line 2: the JSON array is broken: a string is not closed"},
	} {
		f.put("a.json", content)
		values, rejected, err := streamtest.ReadAll(t.Context(), file.Source[struct{ A int }](f.URL()))
		var bad string
		for _, r := range rejected {
			bad += r.Origin + ": " + r.Error
		}
		if err != nil || fmt.Sprint(values) != want.values || len(rejected) != min(1, len(want.bad)) || !strings.Contains(bad, want.bad) {
			t.Errorf("%.40q gives %v, %q, %v, want %v", content, values, bad, err, want)
		}
	}
}

func TestLinesThatAreArraysStayLines(t *testing.T) {
	f := onDisk(t)
	f.put("one.json", `[{"a":1},{"a":2}]`)
	if lists, _, err := streamtest.ReadAll(t.Context(), file.Source[[]struct{ A int }](f.URL())); fmt.Sprint(lists) != "[[{1} {2}]]" {
		t.Errorf("got %v, %v", lists, err)
	}
	for _, content := range []string{"[{},{}]\n[{}]\n", "[1,2,3]\n[4]", "[12:00] up\n[12:01] down"} {
		f.put("two.json", content)
		if got := f.readRestarting(f.asText("two.json"), 1); len(got) != 2 {
			t.Errorf("%q gives %q", content, got)
		}
	}
}

func TestPythonsNonFiniteNumbersAreNull(t *testing.T) {
	var warned []string
	defer warning.Open(func(w warning.Warning) { warned = append(warned, w.Message) }).Close()
	const record = `{"a": NaN, "b": [Infinity, -Infinity, -1], "c": "\"NaN"}`
	f := onDisk(t)
	f.put("a.jsonl", "{}\n"+record+"\n{\"a\": NaNa}\n")
	f.put("b.json", "["+record+"]")
	values, rejected, err := streamtest.ReadAll(t.Context(), file.Source[map[string]any](f.URL()))
	want := map[string]any{"a": nil, "b": []any{nil, nil, -1.0}, "c": `"NaN`}
	if err != nil || !reflect.DeepEqual(values, []map[string]any{{}, want, want}) || len(rejected) != 1 {
		t.Errorf("got %v, %v, %v", values, rejected, err)
	}
	if len(warned) != 1 || !strings.Contains(warned[0], "a.jsonl line 2") {
		t.Errorf("the warnings are %q", warned)
	}
}

func TestOneBadFileIsOneBadRecord(t *testing.T) {
	packed, long := gzipped(strings.Repeat("{}\n", 99)), zstded(strings.Repeat("{}\n", 99))
	onDiskAndS3(t, func(f folder) {
		f.put("empty.jsonl.gz", "")
		f.put("good.jsonl", "1\n")
		for _, tc := range []struct{ name, content, want string }{
			{"a.jsonl.gz", packed[:len(packed)-9], "cut short, damaged, or not compressed with gzip"},
			{"a.jsonl.gz", packed[:len(packed)-8] + "00000000", "invalid checksum"},
			{"a.jsonl.gz", packed[:1], "cut short"},
			{"a.csv.gz", "a,b\n1,2\n3,4\n", "not compressed with gzip"},
			{"a.jsonl.zst", long[:len(long)-5], "cut short, damaged, or not compressed with zstd"},
			{"a.jsonl", packed, "set compression to Gzip"},
			{"a.csv", long, "set compression to Zstd"},
			{"a.csv", "PK\x03\x04\x14\x00", "is a zip archive or an Excel workbook"},
			{"a.jsonl", strings.Repeat("\x89PNG\r\n\x1a\n\x00", 500), "not UTF-8 text"},
			{"README.md", strings.Repeat("hello\n", 500), "does not say what it holds"},
			{"a.csv", strings.Repeat("1,2\n", 500), "seems to have no header"},
			{"a.csv", "a,\"b\n1,2\n", "never closed"},
		} {
			f.put(tc.name, tc.content)
			values, rejected, err := streamtest.ReadAll(f.Context(), f.asText("", file.SplitSize(1024)))
			named := len(rejected) == 1 && rejected[0].Origin == f.URL()+"/"+tc.name && strings.Contains(rejected[0].Error, tc.want)
			if err != nil || !named || !slices.Equal(values, []string{"good.jsonl line 1: 1"}) {
				f.Errorf("%s with %.20q: got %.80q, %.200v, %v, want %q", tc.name, tc.content, values, rejected, err, tc.want)
			}
			f.check(f.Delete(f.Context(), tc.name))
		}
	})
}

func TestCompressionOverridesTheName(t *testing.T) {
	f := onDisk(t)
	for _, tc := range []struct {
		name, content string
		compression   file.Compression
	}{{"delivery", gzipped("1\n"), file.Gzip}, {"a.jsonl.gz", zstded("1\n"), file.Zstd}, {"b.gz", "1\n", file.Uncompressed}} {
		f.put(tc.name, tc.content)
		if got := f.readRestarting(f.asText(tc.name, file.JSONLines, tc.compression), 9); !slices.Equal(got, []string{tc.name + " line 1: 1"}) {
			t.Errorf("%s gives %q", tc.name, got)
		}
	}
}
