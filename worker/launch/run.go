package launch

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/printable"
	"github.com/weirstream/weir/internal/redact"
	"github.com/weirstream/weir/internal/statusline"
	"github.com/weirstream/weir/worker"
)

// Run runs a job in this process as the flags say, and tells of it on standard error.
// When ctx ends, the job checkpoints and stops.
func Run(ctx context.Context, run worker.Local, flags Flags) (err error) {
	run.Job, err = flags.Apply(run.Job)
	if err != nil {
		return err
	}
	if flags.Against != "" {
		return CheckAgainst(ctx, run, flags.Against)
	}
	run.Logger, err = NewLogger(slog.LevelWarn)
	if err != nil {
		return err
	}
	if run.Logger.Enabled(ctx, slog.LevelWarn) {
		run.Warn = sayWarning
	}
	run.Parallelism, run.Storage = cmp.Or(flags.Parallelism, run.Parallelism, 1), objstore.FromEnv()
	if flags.UI || flags.UIPort != 0 {
		return runWithDashboard(ctx, run, flags)
	}
	return runWithProgress(ctx, run, flags)
}

func runWithProgress(ctx context.Context, run worker.Local, flags Flags) error {
	if flags.Quiet {
		_, err := worker.RunLocal(ctx, run)
		return err
	}

	p := newProgress(os.Stderr, flags.Storage != "")
	ended := explainSlowStop(ctx)
	last, err := worker.RunLocal(ctx, observed(run, p.observe))
	ended()
	if err != nil {
		p.clear()
		failure := last.Failure
		storageFailed := failure != nil && failure.Reason == control.ReasonStorage
		if p.kept && !p.began.IsZero() && storageFailed {
			return fmt.Errorf("%w. Once that is mended, run again with the same --storage to resume from the last checkpoint", err)
		}
		return err
	}
	p.summarize(last)
	return nil
}

// observed returns run with one more observer.
func observed(run worker.Local, observe func(control.Status)) worker.Local {
	earlier := run.Observe
	run.Observe = func(status control.Status) {
		observe(status)
		if earlier != nil {
			earlier(status)
		}
	}
	return run
}

// Exit ends the process, with the error as plain text if there is one.
func Exit(program string, err error) {
	if err == nil {
		os.Exit(0)
	}
	_, _ = fmt.Fprintf(statusline.Writer{File: os.Stderr}, "%s: %s\n", program, printable.Text(redact.Text(err.Error())))
	os.Exit(1)
}

// explainSlowStop says what the job waits for if it still runs a while after ctx has ended.
func explainSlowStop(ctx context.Context) (ended func()) {
	const patience = 3 * time.Second
	done := make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		select {
		case <-done:
		case <-time.After(patience):
			fmt.Fprintln(statusline.Writer{File: os.Stderr},
				"Stopping once the steps have finished what they are doing. A second Ctrl-C ends the job at once.")
		}
	})
	return func() {
		cancel()
		close(done)
	}
}
