package statetool

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/connectors/generator"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

// BenchmarkExport runs `weir state export` as a whole process, over two sizes of state, to show that its memory is flat.
// It needs Linux, and 3 GB of disk.
func BenchmarkExport(b *testing.B) {
	weir := testenv.Build(b, "github.com/weirstream/weir/cmd/weir")
	for _, keys := range []int64{250_000, 1_000_000} {
		b.Run(fmt.Sprint(keys/1000, "MB"), func(b *testing.B) {
			from := kilobytePerKey(b, keys)
			var peak, cpu float64
			for b.Loop() {
				export := exec.CommandContext(b.Context(), weir, "state", "export", from.URL)
				export.Stderr = os.Stderr
				lines := bufio.NewScanner(testenv.Must(export.StdoutPipe())(b))
				testenv.Check(b, export.Start())
				var rows int64
				for lines.Scan() {
					// The rows that are left do not fit into the pipe, so the process is still there.
					if rows++; rows == keys-500 {
						peak = max(peak, peakMiB(b, export.Process))
					}
				}
				if err := export.Wait(); err != nil || rows != keys {
					b.Fatalf("the export ended with %v after %d of %d rows", err, rows, keys)
				}
				cpu += (export.ProcessState.UserTime() + export.ProcessState.SystemTime()).Seconds()
			}
			b.ReportMetric(float64(testenv.Must(List(b.Context(), from, ListOptions{Quick: true}))(b).SizeBytes)/(1<<20), "state-MiB")
			b.ReportMetric(peak, "peak-MiB")
			b.ReportMetric(cpu/float64(b.N), "cpu-s/op")
		})
	}
}

// kilobytePerKey stores 1,000 bytes that do not compress for each key.
func kilobytePerKey(b *testing.B, keys int64) Source {
	dir := b.TempDir()
	testenv.Check(b, stream.Run(b.Context(), func(job *stream.Job) {
		numbers := stream.Read(job, "numbers", generator.Source(func(n int64) int64 { return n }, generator.Count(keys)))
		none := stream.Process(stream.KeyBy(numbers, func(n int64) int64 { return n }), "fill", func(s *stream.Setup) stream.Func[int64, int] {
			noise := stream.Value[[]byte](s, "noise")
			return func(_ *stream.Context[int], n int64) error {
				var value []byte
				for random := rand.NewPCG(uint64(n), 0); len(value) < 1000; {
					value = binary.LittleEndian.AppendUint64(value, random.Uint64())
				}
				noise.Set(value)
				return nil
			}
		})
		stream.Write(none, "out", stream.ToFunc(func(int) error { return nil }))
	}, stream.Storage(dir), stream.Parallelism(2)))
	return Source{URL: checkpoint.JobURL(dir, "default", "job")}
}

// peakMiB asks a live process, because the peak that its exit reports starts from its parent's.
func peakMiB(b *testing.B, process *os.Process) float64 {
	status := testenv.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid)))(b)
	kibibytes := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]
	return testenv.Must(strconv.ParseFloat(string(kibibytes), 64))(b) / 1024
}
