package capture_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
)

var (
	snapshotRows    = flag.Int("snapshot-rows", 10_000_000, "the size of the table that is copied")
	transactionRows = flag.Int("transaction-rows", 1_000_000, "how many rows one transaction updates")
)

const (
	budgetMiB = 256 // the default
	boundMiB  = budgetMiB + budgetMiB/4 + 128
)

func (b bank) runSample(t testing.TB, dir string) *process {
	sample := string(testenv.Must(os.ReadFile(samples + "regions.yaml"))(t))
	return run(t, dir, "job.yaml", sample, "--var=db="+b.URL)
}

// measure waits until the job has the query's result, and reports what that took.
func (b bank) measure(bench *testing.B, dir string, rows int) {
	want := b.Rows(bench, theQuery)
	testenv.Build(bench, weir)
	bench.ResetTimer()
	job := b.runSample(bench, dir)
	job.until("it has the result", 30*time.Minute, func() bool { return slices.Equal(b.Rows(bench, theResult), want) })
	bench.StopTimer()
	job.stop()
	const kibibytesPerMiB = 1024
	ended := job.cmd.ProcessState
	cpu := (ended.UserTime() + ended.SystemTime()).Seconds()
	bench.ReportMetric(cpu, "CPU-s")
	bench.ReportMetric(float64(rows)/cpu, "rows/CPU-s")
	bench.ReportMetric(float64(ended.SysUsage().(*syscall.Rusage).Maxrss)/kibibytesPerMiB, "MiB-peak")
	bench.ReportMetric(boundMiB, "MiB-bound")
	if said := job.read("stderr"); strings.Contains(said, "timed out") {
		bench.Error(said)
	}
}

// BenchmarkSnapshot runs the sample, a join and an aggregate, from its start to its first result.
func BenchmarkSnapshot(b *testing.B) {
	newBank(b, testenv.OwnPostgres(b), *snapshotRows).measure(b, b.TempDir(), *snapshotRows)
}

// BenchmarkTransaction has the sample resume, and catch up with one transaction that updates every account.
func BenchmarkTransaction(b *testing.B) {
	bank, dir := newBank(b, testenv.OwnPostgres(b), *transactionRows), b.TempDir()
	job := bank.runSample(b, dir)
	job.until("it has copied the tables", 30*time.Minute, func() bool { return bank.Rows(b, theTotal)[0] == bank.total() })
	job.stop()
	bank.Exec(b, fmt.Sprint("UPDATE accounts SET balance = balance + id % ", opening))
	bank.measure(b, dir, *transactionRows)
}
