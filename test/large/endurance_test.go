//go:build large

package large_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/test/internal/rig"
	"github.com/weirstream/weir/test/internal/workload"
)

// The job checks every value that it reads, so finishing is the proof of right results.
func BenchmarkDiskBound(b *testing.B) {
	for _, latency := range latencies {
		b.Run(fmt.Sprintf("s3+%v", latency), func(b *testing.B) {
			keys := *smallMB * 1e6 / workload.BulkValueBytes
			j := &bench{b: b, bucket: testenv.MinIO(b), bulk: workload.Bulk{Keys: keys, Records: keys + keys/20, WriteEvery: 10}}
			j.Rig = rig.New(b, j.bucket, workload.Spec{Bulk: &j.bulk})
			defer j.close()
			j.Patience, j.Job.Checkpoint.Interval = 20*time.Minute, 2*time.Second
			j.Job.State.DiskBytes, j.Job.State.MemoryBytes = *smallMB*1e6/4, 64<<20
			j.Storage.Latency.Store(int64(latency))
			j.Grow(1)
			j.Deploy()
			var most int64
			j.must(j.Await("the job finishes", func(phase control.Phase, _ control.LeadStatus) bool {
				most = max(most, diskUse(j.Workers[0].Dir))
				return phase == control.Finished
			}))
			b.ReportMetric(float64(j.Job.State.DiskBytes)/1e6, "MB-bound")
			b.ReportMetric(float64(most)/1e6, "MB-peak-disk")
		})
	}
}

// diskUse counts each file once, however many links it has. Files come and go meanwhile, so errors mean nothing.
func diskUse(dir string) (total int64) {
	seen := map[uint64]bool{}
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil {
			if stat, ok := info.Sys().(*syscall.Stat_t); ok && !seen[stat.Ino] {
				seen[stat.Ino], total = true, total+stat.Blocks*512
			}
		}
		return nil
	})
	return total
}

func BenchmarkFiftyRescales(b *testing.B) {
	for _, latency := range latencies {
		b.Run(fmt.Sprintf("s3+%v", latency), func(b *testing.B) {
			j := load(b, *smallMB, func(r *rig.Rig) { r.Job.Checkpoint.Interval = 2 * time.Second })
			defer j.close()
			j.Storage.Latency.Store(int64(latency))
			readRate := func() float64 {
				j.bulk.WriteEvery, j.bulk.Rate = 0, 0
				j.rescale(2, true)
				j.Reap()
				j.must(j.Await("the hot tier is warm", func(control.Phase, control.LeadStatus) bool { return j.processed() > 5*j.bulk.Keys }))
				return j.rate(10 * time.Second)
			}
			b.ReportMetric(readRate(), "reads/s-before")

			j.bulk.WriteEvery, j.bulk.Rate = 10, steadyRate
			random := rand.New(rand.NewPCG(1, 0))
			for range 50 {
				j.rescale((len(j.Workers)+random.IntN(4))%5+1, random.IntN(4) > 0)
				j.Reap()
				j.must(j.Await("records flow", func(control.Phase, control.LeadStatus) bool { return j.processed() > 1000 }))
			}

			b.ReportMetric(readRate(), "reads/s-after")
			b.ReportMetric(float64(j.bucketBytes())/float64(*smallMB*1e6), "bucket/live")
		})
	}
}
