//go:build iceberg

package iceberg

import (
	"fmt"
	"syscall"
	"testing"
)

// BenchmarkPartitions reports the CPU time and the peak memory of a job that appends a million rows.
func BenchmarkPartitions(b *testing.B) {
	for _, partitions := range []int{1, 1000} {
		b.Run(fmt.Sprint(partitions), func(b *testing.B) {
			for b.Loop() {
				d := newLake(b).desk()
				d.write("job.sql", useLake+fmt.Sprintf(`
					CREATE TABLE lake.<namespace>.t (id BIGINT, part INT, text STRING) PARTITIONED BY (part);
					CREATE TABLE rows_in (id BIGINT, part INT, text STRING) WITH ('connector' = 'datagen',
					  'number-of-rows' = '1000000', 'rows-per-second' = '100000000',
					  'fields.part.min' = '1', 'fields.part.max' = '%d', 'fields.text.length' = '100');
					INSERT INTO lake.<namespace>.t SELECT * FROM rows_in`, partitions))
				cmd := d.command("run", "job.sql", "--parallelism", "2", "--checkpoint-interval", "1h")
				if err := cmd.Run(); err != nil {
					b.Fatal(err, cmd.Stdout)
				}
				state := cmd.ProcessState
				b.ReportMetric((state.UserTime() + state.SystemTime()).Seconds(), "cpu-s")
				b.ReportMetric(float64(state.SysUsage().(*syscall.Rusage).Maxrss>>10), "peak-MiB")
				b.ReportMetric(float64(len(d.files("data/*/*"))), "files")
			}
		})
	}
}
