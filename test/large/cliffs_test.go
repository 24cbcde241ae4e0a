//go:build large

package large_test

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"

	"github.com/weirstream/weir/internal/testenv"
)

var weirBinary = flag.String("weir", "", "the command that runs YAML cases, in place of a build of this tree")

const (
	mebibyte = 1 << 20
	// fewRecords is how many of its largest records a process may hold beyond the rest of its bound.
	fewRecords    = 4
	cliffPatience = 20 * time.Minute
)

// A cliff is a job that once took far more time or memory than its input called for. It is one archive in
// testdata/cliffs, which starts with these settings in YAML. It holds job.yaml or a Go job's main.go, and perhaps
// setup.sh, which makes the input and is not measured. In all its files, {{size}} stands for the size.
type cliff struct {
	// Size is that of the smaller run. The larger has ten times as much.
	Size int `json:"size"`
	// BudgetMiB repeats the job's state budget.
	BudgetMiB     int64 `json:"budgetMiB"`
	LargestRecord int64 `json:"largestRecord"`
	Parallelism   int64 `json:"parallelism"`

	files []txtar.File
}

// bound is the peak of resident memory that the manual promises. A local run has the budget of all its workers.
func (c cliff) bound() int64 {
	budget := c.BudgetMiB * mebibyte * c.Parallelism
	return budget + budget/4 + 128*mebibyte + fewRecords*c.LargestRecord
}

// BenchmarkCliffs runs each case as a process at two sizes. Memory should stay within
// the bound, and ten times the size should take at most fifteen times the CPU.
func BenchmarkCliffs(b *testing.B) {
	for _, path := range testenv.Must(filepath.Glob("testdata/cliffs/*.txtar"))(b) {
		b.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(b *testing.B) {
			archive := testenv.Must(txtar.ParseFile(path))(b)
			c := cliff{Parallelism: 1, files: archive.Files}
			testenv.Check(b, yaml.UnmarshalStrict(archive.Comment, &c))
			smallCPU, smallPeak := c.run(b, c.Size)
			largeCPU, largePeak := c.run(b, 10*c.Size)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(smallCPU.Seconds(), "CPU-s/1x")
			b.ReportMetric(largeCPU.Seconds(), "CPU-s/10x")
			b.ReportMetric(float64(largeCPU)/float64(smallCPU), "CPU-ratio")
			b.ReportMetric(float64(smallPeak)/mebibyte, "MiB-peak/1x")
			b.ReportMetric(float64(largePeak)/mebibyte, "MiB-peak/10x")
			b.ReportMetric(float64(c.bound())/mebibyte, "MiB-bound")
		})
	}
}

func (c cliff) run(b *testing.B, size int) (cpu time.Duration, peak int64) {
	dir := b.TempDir()
	defer func() { testenv.Check(b, os.RemoveAll(dir)) }() // the next run needs the room
	var job []string
	for _, file := range c.files {
		text := bytes.ReplaceAll(file.Data, []byte("{{size}}"), []byte(strconv.Itoa(size)))
		testenv.Check(b, os.WriteFile(filepath.Join(dir, file.Name), text, 0o644))
	}
	for _, file := range c.files {
		switch file.Name {
		case "setup.sh":
			execute(b, dir, "sh", "-e", file.Name)
		case "job.yaml":
			job = []string{weirCommand(b), "run", file.Name}
		case "main.go":
			job = []string{filepath.Join(dir, "job")}
			execute(b, ".", "go", "build", "-o", job[0], filepath.Join(dir, file.Name))
		}
	}
	if job == nil {
		b.Fatal("the case has neither job.yaml nor main.go")
	}
	ended := execute(b, dir, append(job, "--quiet", "--storage=state", fmt.Sprint("--parallelism=", c.Parallelism))...)
	const maxRSSUnit = 1024 // on Linux
	return ended.UserTime() + ended.SystemTime(), ended.SysUsage().(*syscall.Rusage).Maxrss * maxRSSUnit
}

func weirCommand(b *testing.B) string {
	if *weirBinary != "" {
		return *weirBinary
	}
	return testenv.Build(b, "github.com/weirstream/weir/cmd/weir")
}

func execute(b *testing.B, dir string, words ...string) *os.ProcessState {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.Context(), cliffPatience)
	defer cancel()
	var complaints strings.Builder
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir, cmd.Stderr = dir, &complaints
	if err := cmd.Run(); err != nil {
		b.Fatalf("%v: %v\n%s", words, cmp.Or(ctx.Err(), err), &complaints)
	}
	return cmd.ProcessState
}
