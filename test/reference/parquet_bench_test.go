//go:build reference

package reference

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
)

func (r *run) cpu() time.Duration { return r.ProcessState.UserTime() + r.ProcessState.SystemTime() }

// BenchmarkThreeOfTwentyColumns filters the same rows, which DuckDB has written as Parquet and as JSON, by three columns.
func BenchmarkThreeOfTwentyColumns(b *testing.B) {
	const rows = 2_000_000
	kinds := [][2]string{
		{"BIGINT", "(hash(i, %d) %% 1000000)::BIGINT"}, {"STRING", "'name-' || hash(i, %d) %% 5000"},
		{"DOUBLE", "hash(i, %d) %% 100000 / 100"}, {"STRING", "md5((i + %d)::VARCHAR)[:12]"},
	}
	var columns, values []string
	for i := range 20 {
		kind := kinds[i%len(kinds)]
		columns, values = append(columns, fmt.Sprintf("column%d %s", i, kind[0])), append(values, fmt.Sprintf(kind[1]+" AS column%[1]d", i))
	}
	dir := b.TempDir()
	const filter = "column0 < 20000 AND column9 <> 'name-1' AND column18 < 10"
	passing := duckDB(b, dir, `CREATE TABLE t AS SELECT %s FROM range(%d) r(i); COPY t TO parquet (FORMAT parquet);
		COPY t TO json (FORMAT json); SELECT count(*) FROM t WHERE %s`, strings.Join(values, ", "), rows, filter)
	jobs := map[string]func(format string) string{
		"job.sql": func(format string) string {
			return fileTable(format, strings.Join(columns, ", "), format, "") + "SELECT column0 FROM " + format + " WHERE " + filter
		},
		"job.yaml": func(format string) string {
			return fmt.Sprintf(`sources: [{name: in, file: {path: %s, format: %[1]s}}], sinks: [{name: out, stdout: {}}],
				steps: [{name: few, filter: "%s"}, {name: one, map: {keep: [column0]}}]`,
				format, strings.NewReplacer("AND", "&&", "<>", "!=").Replace(filter))
		},
	}
	for name, job := range jobs {
		b.Run(name, func(b *testing.B) {
			cpu := map[string]time.Duration{}
			for b.Loop() {
				for _, format := range []string{"json", "parquet"} {
					r := runText(b, dir, name, job(format))
					if got := fmt.Sprint(strings.Count(r.stdout.String(), "\n")); got != passing {
						b.Fatalf("%s gave %s rows, want %s", format, got, passing)
					}
					cpu[format] += r.cpu()
				}
			}
			b.ReportMetric(float64(b.N*rows)/cpu["json"].Seconds(), "json-rows/cpu-s")
			b.ReportMetric(float64(b.N*rows)/cpu["parquet"].Seconds(), "parquet-rows/cpu-s")
			b.ReportMetric(cpu["json"].Seconds()/cpu["parquet"].Seconds(), "times-as-fast")
		})
	}
}

// BenchmarkAThousandPartitions writes rows of 300 bytes to each partition in turn. The job has no state,
// so its memory bound is 128 MiB.
func BenchmarkAThousandPartitions(b *testing.B) {
	for _, rows := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			var peak int64
			for b.Loop() {
				dir := b.TempDir()
				r := runText(b, dir, "job.yaml", fmt.Sprintf(`
					sources: [{name: in, generator: {count: %d, fields: {n: random(1000000), text: 'repeat(string(index + 1000000), 40)'}}}],
					sinks: [{name: out, file: {path: out, format: Parquet, partitionBy: [{name: p, value: index %% 1000}]}}]`, rows),
					"--storage=state", "--checkpoint-interval=5s", "--parallelism=1")
				files := testenv.Must(filepath.Glob(dir + "/out/*/*.parquet"))(b)
				if got := duckDB(b, dir, "SELECT count(*), count(DISTINCT index) FROM 'out/*/*.parquet'"); got != fmt.Sprint(rows, "|", rows) {
					b.Fatalf("the files hold %s rows", got)
				}
				peak = max(peak, r.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
				b.ReportMetric(float64(len(files)), "files")
				b.ReportMetric(float64(rows)/r.cpu().Seconds(), "rows/cpu-s")
			}
			b.ReportMetric(float64(peak)/1024, "peak-MiB")
		})
	}
}
