package launch

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/term"

	"github.com/weirstream/weir/internal/dashboard"
	"github.com/weirstream/weir/worker"
)

// runWithDashboard serves the dashboard while the job runs, and until an open page has seen how it ended. Where a
// person is watching, it goes on serving a job that has finished, which may have taken less time than opening a browser.
func runWithDashboard(ctx context.Context, run worker.Local, flags Flags) (err error) {
	source := dashboard.NewLocal(run.Job, run.Parallelism, dashboard.Script{Text: run.Script, Plan: run.Plan})
	server, err := dashboard.Start(ctx, source, flags.UIPort)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	_, _ = fmt.Fprintln(os.Stderr, "The dashboard is at", server.URL)

	err = runWithProgress(ctx, observed(run, source.Observe), flags)
	source.End(err)
	if err == nil && ctx.Err() == nil && term.IsTerminal(int(os.Stderr.Fd())) {
		_, _ = fmt.Fprintln(os.Stderr, "The dashboard stays until Ctrl-C.")
		<-ctx.Done()
	}
	source.AwaitPage()
	return err
}
