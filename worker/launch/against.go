package launch

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/printable"
	"github.com/weirstream/weir/worker"
	"github.com/weirstream/weir/worker/graph"
)

// AgainstUsage describes the flag that leads to [CheckAgainst].
const AgainstUsage = "only check that the job can take over the state in the savepoint or job folder at this `URL`"

// CheckAgainst makes the check that precedes an upgrade, and writes nothing.
// It prints what becomes of the state of each step.
func CheckAgainst(ctx context.Context, run worker.Local, url string) error {
	folder, err := checkpoint.OpenFolder(url, objstore.FromEnv())
	if err != nil {
		return err
	}
	stored, err := folder.Latest(ctx)
	if err != nil {
		return err
	}
	job := run.Job.WithDefaults()
	var report strings.Builder
	for _, verdict := range run.Graph.Review(job, stored, false) {
		fmt.Fprintln(&report, printable.Text(verdict.String()))
	}
	restorable, err := run.Graph.Restorable(job, stored, false)
	if err != nil {
		_, _ = os.Stdout.WriteString(report.String()) // The refusal matters more.
		return err
	}
	if err := folder.CheckFiles(ctx, restorable); err != nil {
		return err
	}
	verdict := fmt.Sprintf("The job can take over checkpoint %d of %s", stored.ID, folder.URL())
	if dropped := graph.Dropped(stored, restorable); dropped != "" {
		verdict += ", dropping the state of " + dropped
	}
	_, err = fmt.Fprintln(os.Stdout, report.String()+printable.Text(verdict+"."))
	return err
}
