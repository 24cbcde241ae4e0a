package postgres_test

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/connectors/generator"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

type order struct {
	ID       int64
	Customer int32
	Placed   time.Time
	Total    float64
	Note     string
}

var longNote = strings.Repeat("lorem ipsum ", 10)

func orderAt(i int64) order {
	return order{i, int32(i % 9973), time.Unix(1767225600+i, 0).UTC(), float64(i%100_000) / 100, longNote[:40+i%41]}
}

// BenchmarkSinkBesideCopy loads b.N rows of about 100 bytes by one COPY of text that is ready, and then
// by a whole job, into the same kind of table. It reports the job's rate as a share of the COPY's.
func BenchmarkSinkBesideCopy(b *testing.B) {
	db := testenv.OwnPostgres(b, "fsync = on", "max_wal_size = 8GB").NewDatabase(b)
	for _, tc := range []struct {
		name, index string
		key         []string
	}{{"append", "", nil}, {"append-indexed", "PRIMARY KEY", nil}, {"upsert", "PRIMARY KEY", []string{"id"}}} {
		b.Run(tc.name, func(b *testing.B) {
			var text []byte
			for i := range int64(b.N) {
				o := orderAt(i)
				text = fmt.Appendf(text, "%d\t%d\t%s\t%v\t%s\n", o.ID, o.Customer, o.Placed.Format(time.RFC3339), o.Total, o.Note)
			}
			measure := func(load func()) (seconds, serverSeconds float64) {
				db.Exec(b, "DROP TABLE IF EXISTS orders; CREATE TABLE orders (id bigint "+tc.index+
					", customer int, placed timestamptz, total numeric(10, 2), note text); CHECKPOINT")
				serverBefore, start := sessionSeconds(b, db), time.Now()
				load()
				seconds, serverSeconds = time.Since(start).Seconds(), sessionSeconds(b, db)-serverBefore
				if got := db.Rows(b, "SELECT count(*) FROM orders")[0]; got != strconv.Itoa(b.N) {
					b.Fatalf("the table has %s rows, want %d", got, b.N)
				}
				return seconds, serverSeconds
			}
			copySeconds, copyServer := measure(func() {
				conn := db.Connect(b)
				defer conn.Close()
				testenv.Must(conn.CopyFrom(b.Context(), bytes.NewReader(text), "COPY orders FROM STDIN"))(b)
			})
			jobSeconds, jobServer := measure(func() {
				testenv.Check(b, stream.Run(b.Context(), func(job *stream.Job) {
					orders := stream.Read(job, "orders", generator.Source(orderAt, generator.Count(int64(b.N))))
					stream.Write(orders, "out", sinkTo[order](db, "orders", tc.key...))
				}, stream.Storage(b.TempDir()), stream.CheckpointInterval(time.Second)))
			})
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(b.N)/copySeconds, "copy-rows/s")
			b.ReportMetric(float64(b.N)/jobSeconds, "sink-rows/s")
			b.ReportMetric(copySeconds/jobSeconds, "share")
			b.ReportMetric(copyServer/jobServer, "share-by-server-CPU")
		})
	}
}

// sessionSeconds returns the CPU time of the server's sessions that have ended. It needs Linux.
func sessionSeconds(b *testing.B, db testenv.Database) float64 {
	const ticksPerSecond, childUser, childSystem = 100, 15, 16
	pid := db.Rows(b, `SELECT split_part(pg_read_file('postmaster.pid'), E'\n', 1), pg_sleep(0.3)`)[0]
	stat := strings.Fields(string(testenv.Must(os.ReadFile("/proc/" + strings.TrimSuffix(pid, "|") + "/stat"))(b)))
	ticks := testenv.Must(strconv.Atoi(stat[childUser]))(b) + testenv.Must(strconv.Atoi(stat[childSystem]))(b)
	return float64(ticks) / ticksPerSecond
}
