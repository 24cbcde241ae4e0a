//go:build large

package large_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/test/internal/rig"
	"github.com/weirstream/weir/test/internal/workload"
)

var soakFor = flag.Duration("soak", 20*time.Minute, "how long the soak runs")

// BenchmarkSoak runs the ledger on the same two processes throughout, with a new attempt each minute.
// It reports the median of each resource over the second and the last quarter of the time.
func BenchmarkSoak(b *testing.B) {
	j := &bench{b: b, bucket: testenv.MinIO(b)}
	ledger := workload.Ledger{Rate: 1000, Output: j.bucket.URL + "/out"}
	j.Rig = rig.New(b, j.bucket, workload.Spec{Ledger: &ledger})
	j.Job.Checkpoint.Interval, j.Job.State.MemoryBytes = 2*time.Second, 4<<20
	j.Grow(2)
	j.Deploy()

	samples := map[string][]float64{}
	for began, n := time.Now(), 1; time.Since(began) < *soakFor; n++ {
		j.must(j.AwaitCheckpoints(1))
		if n%30 == 0 {
			j.must(j.Rescale(2, true))
		}
		for name, value := range j.resources() {
			samples[name] = append(samples[name], value)
		}
	}
	for name, values := range samples {
		quarter := len(values) / 4
		for label, part := range map[string][]float64{"early": values[quarter : 2*quarter], "late": values[3*quarter:]} {
			slices.Sort(part)
			b.ReportMetric(part[len(part)/2], name+"-"+label)
		}
	}

	j.must(j.Hold())
	ledger.Transfers, ledger.Rate = int64(soakFor.Seconds()+60)*1100, 0
	j.Run(workload.Spec{Ledger: &ledger})
	j.Deploy()
	j.must(j.AwaitPhase(control.Finished))
	books, err := ledger.ReadBooks(b.Context(), j.bucket.Config)
	j.must(err)
	j.must(books.Audit(ledger.Transfers))
}

func (j *bench) resources() map[string]float64 {
	used := map[string]float64{}
	for _, p := range j.Workers {
		handles, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p.PID()))
		j.must(err)
		used["handles"] += float64(len(handles))
		used["MiB-resident"] += j.residentMiB(p)
		used["MB-disk"] += float64(diskUse(p.Dir)) / 1e6
	}
	store, err := objstore.Open(j.Job.Checkpoint.URL, j.bucket.Config)
	j.must(err)
	for _, err := range store.List(j.b.Context(), "") {
		j.must(err)
		used["objects"]++
	}
	return used
}

func (j *bench) residentMiB(p *rig.Process) float64 {
	statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", p.PID()))
	j.must(err)
	pages, err := strconv.ParseFloat(strings.Fields(string(statm))[1], 64)
	j.must(err)
	return pages * float64(os.Getpagesize()) / (1 << 20)
}
