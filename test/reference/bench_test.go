//go:build reference

package reference

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/testenv"
)

// BenchmarkHourly runs the hourly job as a whole process, from its start to its exit,
// over the day of edits repeated on successive days in one plain file.
func BenchmarkHourly(b *testing.B) {
	for _, days := range []int{5, 50} {
		b.Run(fmt.Sprint(days, "-days"), func(b *testing.B) {
			dir := b.TempDir()
			input := repeatEdits(b, dir, days)
			job := manifest(b, dir, "hourly", func(p *v1alpha1.Pipeline) { p.Sources[0].File.Path = input })
			start(b, dir, job).finish(b) // This builds the binary and fills the page cache.
			var cpu time.Duration
			var peak int64
			for b.Loop() {
				r := start(b, dir, job).finish(b)
				if read, rows := recordsRead(b, r.stderr.String()), bytes.Count(r.stdout.Bytes(), []byte("\n")); read != int64(days*editCount) || rows != days*888 {
					b.Fatalf("read %d records and wrote %d rows for %d days", read, rows, days)
				}
				cpu += r.ProcessState.UserTime() + r.ProcessState.SystemTime()
				peak = max(peak, peakBytes(r.ProcessState))
			}
			b.ReportMetric(float64(b.N*days*editCount)/cpu.Seconds(), "edits/cpu-s")
			b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
			b.ReportMetric(float64(peak)/(1<<20), "peak-MiB")
		})
	}
}

func peakBytes(process *os.ProcessState) int64 {
	peak := process.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}

// repeatEdits goes line by line, because a child's peak memory starts from its parent's.
func repeatEdits(b *testing.B, dir string, days int) string {
	f := testenv.Must(os.Create(filepath.Join(dir, "edits.jsonl")))(b)
	out := bufio.NewWriter(f)
	for day := range days {
		date := time.Date(2015, 9, 12+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		lines := bufio.NewScanner(open(b, data(b, editsFile)))
		for lines.Scan() {
			copy(lines.Bytes()[len(`{"time":"`):], date)
			fmt.Fprintf(out, "%s\n", lines.Bytes())
		}
		if err := lines.Err(); err != nil {
			b.Fatal(err)
		}
	}
	if err := errors.Join(out.Flush(), f.Close()); err != nil {
		b.Fatal(err)
	}
	return f.Name()
}

func recordsRead(t testing.TB, summary string) int64 {
	t.Helper()
	match := regexp.MustCompile(`Finished.* ([\d,]+) records read`).FindStringSubmatch(summary)
	if match == nil {
		t.Fatalf("there is no summary in:\n%s", summary)
	}
	return testenv.Must(strconv.ParseInt(strings.ReplaceAll(match[1], ",", ""), 10, 64))(t)
}
