//go:build reference

package reference

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
)

const nestedJob = `apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata: {name: nested}
spec:
  pipeline:
    sources: [{name: events, file: {path: events.jsonl}}]
    steps:
      - {name: bought, filter: 'event.type != "view"'}
      - name: flat
        map:
          set: {user: user.id, country: user.address.country, sku: item.sku, price: item.price, os: device.os}
          keep: [user, country, sku, price, os]
    sinks: [{name: out, stdout: {}}]
`

// BenchmarkNestedFields runs a filter and five nested fields over records of 300 bytes, as a whole process.
func BenchmarkNestedFields(b *testing.B) {
	const records = 1_000_000
	dir := b.TempDir()
	testenv.Check(b, os.WriteFile(filepath.Join(dir, "job.yaml"), []byte(nestedJob), 0o600))
	passing := writeNestedEvents(b, filepath.Join(dir, "events.jsonl"), records)
	start(b, dir, "job.yaml").finish(b) // This builds the binary and fills the page cache.
	var cpu time.Duration
	for b.Loop() {
		r := start(b, dir, "job.yaml").finish(b)
		if rows := bytes.Count(r.stdout.Bytes(), []byte("\n")); rows != passing {
			b.Fatalf("wrote %d rows, want %d", rows, passing)
		}
		cpu += r.ProcessState.UserTime() + r.ProcessState.SystemTime()
	}
	b.ReportMetric(float64(b.N*records)/cpu.Seconds(), "records/cpu-s")
}

// writeNestedEvents returns how many of them pass the filter, which is three in four.
func writeNestedEvents(b *testing.B, path string, count int) (passing int) {
	f := testenv.Must(os.Create(path))(b)
	out, random := bufio.NewWriter(f), rand.New(rand.NewPCG(1, 2))
	for i := range count {
		kind := []string{"view", "click", "cart", "buy"}[random.IntN(4)]
		if kind != "view" {
			passing++
		}
		fmt.Fprintf(out, `{"id":%d,"time":"2026-01-01T00:00:00Z","event":{"type":%q,"page":"/shop/%d"},`+
			`"user":{"id":%d,"name":"user %[4]d","address":{"city":"Springfield","country":"C%d"}},`+
			`"item":{"sku":"SKU-%d","price":%d.%02d,"tags":["new","sale"]},`+
			`"device":{"os":"linux","browser":"firefox","mobile":false}}`+"\n",
			i, kind, random.IntN(1000), random.IntN(100_000), random.IntN(50), random.IntN(10_000), random.IntN(500), random.IntN(100))
	}
	testenv.Check(b, errors.Join(out.Flush(), f.Close()))
	return passing
}
