package cli_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/connectors/parquet"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream/streamtest"
)

// lakeJob copies 12,000 numbers, a thousand to the hour.
const lakeJob = `apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata: {name: lake}
spec:
  pipeline:
    sources:
      - {name: numbers, generator: {count: 12000, interval: 3600ms}, eventTime: {field: time, maxDelay: 1m}, rateLimit: 3000}
      - {name: brake, generator: {count: 5000}, rateLimit: 1}
    sinks:
      - name: out
        from: [numbers]
        file:
          path: out
          format: Parquet
          partitionBy: [{name: hr, value: 'formatTime(eventTime(), "15")'}]
          successMarker: {period: 1h}
      - {name: ticks, from: [brake], stdout: {}}
  checkpoint: {interval: 50ms}
`

func TestMarkedPartitionsOfParquetAreWholeThroughKillsAndRescales(t *testing.T) {
	d := newDesk(t)
	markers := func() []string { return testenv.Must(filepath.Glob(d.dir + "/out/*/_SUCCESS"))(t) }
	checkMarked := func() {
		t.Helper()
		for _, marker := range markers() {
			rows, bad, err := streamtest.ReadAll(t.Context(), parquet.Source[struct{ Index, Hr int }](filepath.Dir(marker)))
			seen := map[int]bool{}
			for _, row := range rows {
				seen[row.Index] = row.Index/1000 == row.Hr
			}
			if len(rows) != 1000 || len(seen) != 1000 || slices.Contains(slices.Collect(maps.Values(seen)), false) || bad != nil || err != nil {
				t.Fatalf("%s is beside %d rows, of which %d differ: %v, %v", marker, len(rows), len(seen), bad, err)
			}
		}
	}
	d.write("lake.yaml", lakeJob)
	for _, parallelism := range []int{2, 3, 1} {
		enough := min(len(markers())+2, 12)
		r := d.start("run", "lake.yaml", "--storage=state", fmt.Sprint("--parallelism=", parallelism))
		d.await(r, "partitions were marked", func() bool { return len(markers()) >= enough })
		testenv.Check(t, r.Process.Kill())
		_ = r.wait() // It was killed.
		checkMarked()
	}
	d.write("lake.yaml", strings.NewReplacer(", rateLimit: 3000", "", ", rateLimit: 1", "").Replace(lakeJob))
	d.succeed("run", "lake.yaml", "--storage=state", "--parallelism=1")
	checkMarked()
	// Each task has a file in each partition, and a recovery may end those of a few more.
	if files := d.files("out/*/*.parquet"); len(markers()) != 12 || len(files) > 12*3*2 {
		t.Errorf("got %d markers and %d files", len(markers()), len(files))
	}
}

func TestSQLMarksPartitionsOfParquetByTheirTime(t *testing.T) {
	d := newDesk(t)
	const table = `CREATE TABLE lake (page STRING, added INT, dt STRING) PARTITIONED BY (dt) WITH (
		'connector' = 'filesystem', 'path' = 'out', 'format' = 'parquet',
		'sink.partition-commit.policy.kind' = 'success-file', 'sink.partition-commit.trigger' = 'partition-time',
		'sink.partition-commit.delay' = '1 d', 'partition.time-extractor.timestamp-formatter' = 'yyyyMMdd');`
	d.write("write.sql", table+"CREATE TABLE edits (`time` TIMESTAMP_LTZ(3), page STRING, added INT, WATERMARK FOR `time` AS `time`)"+
		` WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = 'json', 'json.timestamp-format.standard' = 'ISO-8601');`+
		"INSERT INTO lake SELECT page, added, DATE_FORMAT(`time`, 'yyyyMMdd') FROM edits;")
	d.succeed("run", "write.sql")
	if markers := d.files("out/dt=202311??/_SUCCESS"); len(markers) != 7 {
		t.Errorf("got %v", markers)
	}
	d.write("read.sql", table+"SELECT page, dt FROM lake WHERE added = 0 AND page = 'p0' AND dt < '20231116';")
	d.wantLines("the rows", d.print("", "run", "read.sql"), `{"page":"p0","dt":"20231114"}`, `{"page":"p0","dt":"20231115"}`)
}
