package file_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

func TestAPathIsAFileAFolderOrAGlob(t *testing.T) {
	onDiskAndS3(t, func(f folder) {
		for _, name := range []string{
			"a.jsonl", "b.CSV", "in/c.json", "in/deep/d.ndjson", "in/_SUCCESS", "in/.weir/x/0.1", "in2/e.jsonl", "copy [2]/f[1].jsonl", "_old/g.jsonl",
		} {
			f.put(name, "{}\n")
		}
		for path, want := range map[string]string{
			"a.jsonl":             "a.jsonl",
			"in":                  "in/c.json in/deep/d.ndjson",
			"in/":                 "in/c.json in/deep/d.ndjson",
			"":                    "a.jsonl b.CSV copy [2]/f[1].jsonl in/c.json in/deep/d.ndjson in2/e.jsonl",
			"*.jsonl":             "a.jsonl",
			"**/*.jsonl":          "a.jsonl copy [2]/f[1].jsonl in2/e.jsonl",
			"in*":                 "in/c.json in/deep/d.ndjson in2/e.jsonl",
			"*/?.json":            "in/c.json",
			"_*":                  "_old/g.jsonl",
			"copy [2]":            "copy [2]/f[1].jsonl",
			"copy [2]/f[1].jsonl": "copy [2]/f[1].jsonl",
		} {
			var got []string
			for _, split := range f.discover(f.asText(path)) {
				got = append(got, strings.TrimPrefix(split.Name, f.URL()+"/"))
			}
			if strings.Join(got, " ") != want {
				f.Errorf("%q lists %q, want %q", path, got, want)
			}
		}
		for path, want := range map[string]string{
			"missing.jsonl": "missing.jsonl does not exist", "*.tsv": "no file matches",
		} {
			_, err := f.asText(path).Discover(f.Context(), stream.Discovery{First: true})
			testenv.WantError(f, err, want)
		}
	})
}

func TestEveryRecordComesOnceWithItsLineWhateverTheSplitsAndRestarts(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	json, csv := "", "id,text\n"
	var jsonWant, csvWant []string
	for i, jsonLine, csvLine := 0, 1, 2; i < 300; i, jsonLine, csvLine = i+1, jsonLine+1, csvLine+1 {
		end, text := []string{"\n", "\r\n", "\r"}[random.IntN(3)], strings.Repeat("é", random.IntN(40))+"x"
		if i%100 == 50 {
			text = strings.Repeat("long", 700)
		}
		record := fmt.Sprintf(`{"id":%d,"text":"%s"}`, i, text)
		json, jsonWant = json+record+end, append(jsonWant, fmt.Sprintf("line %d: %s", jsonLine, record))
		// The quoted cell's second line would pass for a row.
		csv += fmt.Sprintf("%d,\"%s\n7,\"\"q\"%s", i, text, end)
		csvWant = append(csvWant, fmt.Sprintf(`line %d: {"id":%d,"text":"%s\n7,\"q"}`, csvLine, i, text))
		if csvLine++; i%7 == 0 {
			json, jsonLine = json+" \n", jsonLine+1
		}
	}
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	onDiskAndS3(t, func(f folder) {
		for name, content := range map[string]string{
			"plain.jsonl": json, "plain.csv": csv, "a.jsonl.gz": gzipped(json), "a.CSV.GZ": gzipped(csv), "a.json.zst": zstded(json),
			"bom.csv": "\uFEFF" + csv, "wide.jsonl": testenv.Must(utf16.String(json))(f),
		} {
			f.put(name, content)
			source, want := f.asText(name, file.SplitSize(1024)), slices.Clone(jsonWant)
			if strings.Contains(strings.ToLower(name), "csv") {
				want = slices.Clone(csvWant)
			}
			for i := range want {
				want[i] = name + " " + want[i]
			}
			if splits := len(f.discover(source)); splits > 10 != strings.HasPrefix(name, "plain") {
				f.Errorf("%s has %d splits", name, splits)
			}
			if got := f.readRestarting(source, 13); !slices.Equal(got, want) {
				f.Errorf("%s: got %d records, want %d with the same text:\n%.600q", name, len(got), len(want), got)
			}
		}
	})
}

func TestSplitEdgesMayFallAnywhereInALineEnd(t *testing.T) {
	f := onDisk(t)
	for _, end := range []string{"\n", "\r\n", "\r"} {
		for size := 1020; size < 1028; size++ {
			first := strings.Repeat("1", size)
			f.put("a.jsonl", first+end+"2"+end+end+"4")
			want := []string{"a.jsonl line 1: " + first, "a.jsonl line 2: 2", "a.jsonl line 4: 4"}
			if got := f.readRestarting(f.asText("a.jsonl", file.SplitSize(1024)), 1); !slices.Equal(got, want) {
				t.Errorf("%q after %d bytes: got %.20q", end, size, got)
			}
		}
	}
}

func TestAChangedFileIsNeverMisread(t *testing.T) {
	onDiskAndS3(t, func(f folder) {
		f.put("a.jsonl", "1\n2\nbad\n")
		source := f.asText("a.jsonl")
		split := f.discover(source)[0]
		testenv.Must(readOnce(f, source, &split, 2))(f)
		stored := split

		f.put("a.jsonl", "1\n2\n3\n4\n5\n")
		if chunk, err := readOnce(f, source, &split, 9); !errors.Is(err, io.EOF) || len(chunk.Values) != 3 || chunk.Values[0] != "a.jsonl line 3: 3" {
			f.Errorf("after a correction behind the position, got %q, %v", chunk.Values, err)
		}
		for _, content := range []string{"0\n1\n2\n3\n4\n5\n", "1\n"} {
			f.put("a.jsonl", content)
			_, err := source.Open(f.Context(), stored)
			testenv.WantError(f, err, "has changed within the 2 lines")
		}
		f.check(f.Delete(f.Context(), "a.jsonl"))
		_, err := source.Open(f.Context(), stored)
		testenv.WantError(f, err, "a.jsonl: the file is gone")

		f.put("big.jsonl", strings.Repeat("1\n", 2000))
		source = f.asText("big.jsonl", file.SplitSize(1024))
		splits := f.discover(source)
		r := testenv.Must(source.Open(f.Context(), splits[0]))(f)
		defer r.Close()
		f.put("big.jsonl", strings.Repeat("22\n", 2000))
		_, err = source.Open(f.Context(), splits[1])
		testenv.WantError(f, err, "has changed since")
		_, err = streamtest.Read(f.Context(), r, 9999)
		testenv.WantError(f, err, "changed while it was being read")
	})
}

func TestAFileThatEndsEarlyIsAnErrorEvenIfItIsThenGone(t *testing.T) {
	f := onDisk(t)
	f.put("a.jsonl", strings.Repeat("1\n", 90_000))
	source := f.asText("a.jsonl")
	r := testenv.Must(source.Open(t.Context(), f.discover(source)[0]))(t)
	defer r.Close()
	f.check(errors.Join(os.Truncate(f.URL()+"/a.jsonl", 100_000), f.Delete(t.Context(), "a.jsonl")))
	_, err := streamtest.Read(t.Context(), r, 99_999)
	testenv.WantError(f, err, "only 100000 of its 180000 bytes")
}

func TestFaultsInJSONLinesNameTheirCause(t *testing.T) {
	f := onDisk(t)
	for content, want := range map[string]string{
		"{\"a\":1}\n\n{\"a\":\n":      "a.jsonl line 3: unexpected end",
		"\x00\x00\n{\"a\":1}":         "a.jsonl line 1: invalid character",
		"[1,2]":                       "JSON array",
		"{\n  \"a\": 1\n}":            "pretty-printed",
		"{\"a\":1},\n":                "no comma",
		"// made today\n{}":           "no comments",
		"{\"a\":1,\"b\":\"caf\xe9\"}": "not UTF-8",
	} {
		f.put("a.jsonl", content)
		_, rejected, err := streamtest.ReadAll(t.Context(), file.Source[struct{ A int }](f.URL()))
		if err != nil || len(rejected) == 0 || !strings.Contains(rejected[0].Origin+": "+rejected[0].Error, want) {
			t.Errorf("%q: got %+v, %v, want %q", content, rejected, err, want)
		}
	}
}

func TestARecordPastTheLimitIsRejectedAndTheNextIsRead(t *testing.T) {
	f := onDisk(t)
	f.put("a.jsonl", strings.Repeat("9", 17<<20)+"\n2\n")
	source := f.asText("a.jsonl")
	split := f.discover(source)[0]
	if bad := testenv.Must(readOnce(t, source, &split, 1))(t).Rejected; len(bad) != 1 || !strings.Contains(bad[0].Error, "limit of 16 MiB") {
		t.Fatalf("rejected %.200v", bad)
	}
	if chunk, _ := readOnce(t, source, &split, 9); !slices.Equal(chunk.Values, []string{"a.jsonl line 2: 2"}) {
		t.Fatalf("then got %.40q", chunk.Values)
	}
}

func TestWatchTakesEachFileOnceItIsComplete(t *testing.T) {
	f := onDisk(t)
	source := f.asText("in", file.Watch(time.Minute))
	known := map[string]bool{}
	list := func(first bool, want int) {
		t.Helper()
		listing := testenv.Must(source.Discover(t.Context(), stream.Discovery{First: first, Known: func(name string) bool { return known[name] }}))(t)
		if len(listing.Splits) != want || listing.Again != time.Minute {
			t.Fatalf("got %+v, want %d splits", listing, want)
		}
		for _, split := range listing.Splits {
			known[split.Name] = true
		}
	}
	write := func(content string, modified time.Duration) {
		f.put("in/a.jsonl", content)
		f.check(os.Chtimes(f.URL()+"/in/a.jsonl", time.Time{}, time.Now().Add(modified)))
	}
	list(true, 0)
	write("", -time.Hour)
	list(false, 0)
	write("1", time.Hour) // however slow the test, this is not old
	list(false, 0)
	write("12\n", -time.Hour)
	list(false, 1)
	list(false, 0)
}

func TestARetryableErrorMakesNoBadRecord(t *testing.T) {
	f := onDisk(t)
	f.put("a.jsonl", "1\n2\n")
	calls := 0
	source := file.SourceWith(f.URL(), file.Decoder[string]{JSON: func(line []byte, _ connectors.Origin) (string, error) {
		if calls++; calls == 1 {
			return "", stream.Retryable(io.EOF)
		}
		return string(line), nil
	}})
	if values, rejected, err := streamtest.ReadAll(t.Context(), source); !slices.Equal(values, []string{"1", "2"}) {
		t.Errorf("got %q, %v, %v", values, rejected, err)
	}
}

func TestBacklogIsEstimatedFromTheRecordsRead(t *testing.T) {
	f := onDisk(t)
	f.put("a.jsonl", strings.Repeat("123\n", 1000))
	source := f.asText("a.jsonl")
	if chunk := testenv.Must(readOnce(t, source, &f.discover(source)[0], 100))(t); chunk.Backlog != 900 || chunk.Progress != 400 {
		t.Fatalf("backlog %d and progress %d, want 900 and 400", chunk.Backlog, chunk.Progress)
	}
}

func TestMistakesAreRefusedWithoutIO(t *testing.T) {
	none := func(int, time.Time) (string, error) { return "", nil }
	by := func(names ...string) (enc file.Encoder[int]) {
		for _, name := range names {
			enc.PartitionBy = append(enc.PartitionBy, file.Partition[int]{Name: name, Value: none})
		}
		return enc
	}
	for want, connector := range map[string]any{
		"path is empty":      file.Source[int](""),
		`format is "xml"`:    file.Source[int]("a", file.Format("xml")),
		"longer than zero":   file.Source[int]("a", file.Watch(0)),
		"are for CSV":        file.Source[int]("a.jsonl", file.Separator(';')),
		`separator is '"'`:   file.Source[int]("a.csv", file.Separator('"')),
		`"ebcdic" is not`:    file.Source[int]("a.csv", file.Encoding("ebcdic")),
		"not start with s3":  file.Source[int]("a.csv", file.S3{Region: "here"}),
		"connectors/gcs":     file.Sink[int]("gs://bucket/out"),
		"AZURE_KEY is no":    file.Sink[int]("az://container/out", file.Variables{"AZURE_KEY": "a"}),
		"is a glob":          file.Sink[int]("out/*.jsonl"),
		`compression is "x"`: file.Sink[int]("out", file.Compression("x")),
		"cannot be negative": file.Sink[int]("out", file.Roll(-1, 0)),
		`name "../x" must`:   file.SinkWith("out", by("../x")),
		`names "dt" twice`:   file.SinkWith("out", by("dt", "dt")),
	} {
		if err := connector.(interface{ Validate() error }).Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// BenchmarkPlainLines measures the source's own share of a job: all but the decoding.
func BenchmarkPlainLines(b *testing.B) {
	const count = 100_000
	path := b.TempDir() + "/a.jsonl"
	line := `{"text":"é` + strings.Repeat("x", 416) + "\"}\n"
	if err := os.WriteFile(path, []byte(strings.Repeat(line, count)), 0o600); err != nil {
		b.Fatal(err)
	}
	source := file.SourceWith(path, file.Decoder[bool]{JSON: func([]byte, connectors.Origin) (bool, error) { return true, nil }})
	b.ReportAllocs()
	for b.Loop() {
		if values, _, err := streamtest.ReadAll(b.Context(), source); err != nil || len(values) != count {
			b.Fatal(len(values), err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/record")
}
