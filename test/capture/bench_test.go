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

func sampleJob(t testing.TB) string {
	return string(testenv.Must(os.ReadFile(samples + "regions.yaml"))(t))
}

// summingJob has the sample's result without its join, as long as no branch has moved to another region.
const summingJob = `
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata: {name: regions}
spec:
  variables: [{name: db, value: ""}]
  pipeline:
    sources: [{name: accounts, postgres: {url: "${db}", table: accounts}}]
    steps:
      - {name: placed, map: {set: {region: '"region " + string(branch % 7)'}}}
      - {name: totals, aggregate: {key: [region], fields: {total: sum(balance), accounts: count()}}}
    sinks: [{name: out, postgres: {url: "${db}", table: regions}, primaryKey: [region]}]`

func (b bank) runJob(t testing.TB, dir, text string) *process {
	return run(t, dir, "job.yaml", text, "--var=db="+b.URL)
}

// measure waits until the job has the query's result, and reports what that took.
func (b bank) measure(bench *testing.B, dir, text string, rows int) {
	want := b.Rows(bench, theQuery)
	testenv.Build(bench, weir)
	bench.ResetTimer()
	job := b.runJob(bench, dir, text)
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

// BenchmarkSnapshot runs a job from its start to its first result.
func BenchmarkSnapshot(b *testing.B) {
	for name, text := range map[string]string{"summed": summingJob, "joined": sampleJob(b)} {
		b.Run(name, func(b *testing.B) {
			newBank(b, testenv.OwnPostgres(b), *snapshotRows).measure(b, b.TempDir(), text, *snapshotRows)
		})
	}
}

// BenchmarkTransaction has the sample resume, and catch up with one transaction that updates every account.
func BenchmarkTransaction(b *testing.B) {
	bank, dir := newBank(b, testenv.OwnPostgres(b), *transactionRows), b.TempDir()
	job := bank.runJob(b, dir, sampleJob(b))
	job.until("it has copied the tables", 30*time.Minute, func() bool { return bank.Rows(b, theTotal)[0] == bank.total() })
	job.stop()
	bank.Exec(b, fmt.Sprint("UPDATE accounts SET balance = balance + id % ", opening))
	bank.measure(b, dir, sampleJob(b), *transactionRows)
}
