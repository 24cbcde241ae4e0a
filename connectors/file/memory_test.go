package file_test

import (
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

func liveMiB() int {
	runtime.GC()
	runtime.GC() // empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc >> 20)
}

func TestAnOpenSplitKeepsNoLargeRecord(t *testing.T) {
	f := onDisk(t)
	record := `{"a":"` + strings.Repeat("x", 2<<20) + `"}`
	f.put("a.jsonl", strings.Repeat(record+"\n", 3))
	f.put("b.json", "["+strings.Repeat(record+",", 3)+"{}]")
	source := file.SourceWith(f.URL(), file.Decoder[string]{JSON: func([]byte, connectors.Origin) (string, error) { return "", nil }})
	before := liveMiB()
	for _, split := range f.discover(source) {
		for range 16 {
			r := testenv.Must(source.Open(t.Context(), split))(t)
			t.Cleanup(func() { f.check(r.Close()) })
			testenv.Must(streamtest.Read(t.Context(), r, 1))(t)
		}
	}
	if held := liveMiB() - before; held > 8 {
		t.Errorf("32 open splits hold %d MiB", held)
	}
}

func TestWritersShareOneBuffer(t *testing.T) {
	byFirstLetter := file.Partition[string]{Name: "p", Value: func(v string, _ time.Time) (string, error) { return v[:1], nil }}
	o := onDisk(t).output(file.Encoder[string]{PartitionBy: []file.Partition[string]{byFirstLetter}})
	var writers []stream.Writer[string]
	for range 8 {
		writers = append(writers, o.writer(attempt(1)))
	}
	before := liveMiB()
	for i := range 8 * 80 {
		o.check(writers[i%8].Write(strconv.Itoa(i%3)+strings.Repeat("x", 100_000), time.Time{}))
	}
	if held := liveMiB() - before; held > 24 {
		t.Errorf("8 writers hold %d MiB", held)
	}
	for _, w := range writers {
		o.check(o.commit(o.prepare(w, false).Ready))
	}
	if got := len(o.consume()); got != 8*80 {
		t.Errorf("%d records are written", got)
	}
}
