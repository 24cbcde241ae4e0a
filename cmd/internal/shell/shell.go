// Package shell runs SQL statements one at a time, from a terminal or from a script. Nothing outlives it.
//
// A Shell belongs to one goroutine.
package shell

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/iceberg"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/printable"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/sql"
	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table"
	"github.com/weirstream/weir/worker"
	"github.com/weirstream/weir/worker/launch"
)

// Results that wait for a checkpoint should show soon.
const checkpointInterval = time.Second

// Shell has the tables and views that its statements have made.
type Shell struct {
	session     *sql.Session
	out, errOut io.Writer
	// size is that of the terminal that out is. Where it is nil, queries print JSON Lines on standard output.
	size func() (columns, lines int)
	// said has the warnings that have been shown.
	said []string
}

// New returns a shell without tables. size is nil unless out is a terminal.
func New(out, errOut io.Writer, size func() (columns, lines int)) *Shell {
	session := sql.NewSession(sql.Options{Describe: iceberg.Describe})
	return &Shell{session: session, out: out, errOut: errOut, size: size}
}

// RunScript runs statements in order, each job to its end, and stops at the first mistake.
func (s *Shell) RunScript(ctx context.Context, in io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(in, syntax.MaxBytes+1))
	if err != nil {
		return err
	}
	statements, err := syntax.Parse("", string(text))
	if err != nil {
		return err
	}
	return s.runAll(ctx, statements)
}

func (s *Shell) runAll(ctx context.Context, statements []syntax.Statement) error {
	for _, statement := range statements {
		if err := s.run(ctx, statement); err != nil || ctx.Err() != nil {
			return err
		}
	}
	return nil
}

func (s *Shell) run(ctx context.Context, statement syntax.Statement) error {
	answer, err := s.session.Execute(statement)
	if err != nil {
		return err
	}
	job, err := s.session.Job()
	if err != nil {
		return err
	}
	running, warnings, err := sql.RunningOf(s.session.Settings(), false)
	if err != nil && job != nil {
		return err
	}
	s.warn(append(s.session.Warnings(), warnings...))
	if job != nil {
		return s.runJob(ctx, job, running)
	}
	if _, explains := statement.Command.(*syntax.Explain); explains {
		_, err = fmt.Fprintln(s.out, printable.Text(answer.Rows[0][0]))
		return err
	}
	if answer == nil {
		return nil
	}
	return writeLines(s.out, grid(answer.Columns, answer.Rows))
}

func (s *Shell) warn(warnings []string) {
	for _, text := range warnings {
		if !slices.Contains(s.said, text) {
			s.said = append(s.said, text)
			_, _ = fmt.Fprintln(s.errOut, "warning:", printable.Text(text))
		}
	}
}

func (s *Shell) runJob(ctx context.Context, job *sql.Job, running sql.Running) (err error) {
	var warnings []string
	var warned sync.Mutex
	defer func() { s.warn(warnings) }() // Earlier they would land inside the table.
	run := worker.Local{
		Job: jobconfig.Config{Name: "shell"}, Parallelism: max(running.Parallelism, 1), Storage: objstore.FromEnv(),
		Warn: func(w warning.Warning) {
			warned.Lock()
			defer warned.Unlock()
			warnings = append(warnings, w.Message)
		},
	}
	run.Job.Checkpoint.Interval = cmp.Or(running.CheckpointInterval, checkpointInterval)
	run.Logger, err = launch.NewLogger(slog.LevelError)
	if err != nil {
		return err
	}
	var shown *result
	if s.size != nil && len(job.Results) == 1 {
		shown = capture(job, s.session.Zone())
	}
	run.Graph, err = table.Graph(job.Plan)
	if err != nil {
		return err
	}
	if shown != nil {
		defer shown.keepDrawing(s.out, s.size)()
	}
	_, err = worker.RunLocal(ctx, run)
	return err
}
