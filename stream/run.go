package stream

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/worker"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/launch"
)

// Main is all that a job's main function needs, and does not return.
//
// In a cluster it serves as a worker; the StreamJob then holds the settings, and options have no
// effect. Elsewhere it runs the job by itself and takes the flags of `weir run`, which override the
// options. It parses the flag package's command line, so a job's own flags are declared before Main
// and read inside define. define may be called more than once, and must describe the same job each time.
func Main(define func(*Job), options ...RunOption) {
	program := filepath.Base(os.Args[0])
	settings := newSettings(program, options)
	var flags launch.Flags
	own := flag.NewFlagSet(program, flag.ContinueOnError)
	flags.Register(own)
	own.VisitAll(func(f *flag.Flag) {
		if flag.Lookup(f.Name) == nil { // the job's own flag of that name wins
			flag.Var(f.Value, f.Name, f.Usage)
		}
	})
	flag.Parse()

	ctx, stop := launch.UntilSignal(context.Background())
	var err error
	if os.Getenv(control.EnvWorker) != "" {
		err = launch.Serve(ctx, func(jobconfig.Config) (*graph.Graph, error) { return compile(define) })
	} else {
		flags.Storage = cmp.Or(flags.Storage, settings.flags.Storage)
		if flags.FromCheckpoint == 0 {
			flags.FromSavepoint = cmp.Or(flags.FromSavepoint, settings.flags.FromSavepoint)
		}
		settings.flags = flags
		err = settings.run(ctx, define)
	}
	stop()
	launch.Exit(program, err)
}

// Run runs a job in this process until its input ends, and prints nothing. If ctx ends first, the
// job takes a checkpoint and stops, leaving open windows in state, and Run returns nil.
//
// While it runs it sets Go's memory limit by the memory budget, unless GOMEMLIMIT is set.
func Run(ctx context.Context, define func(*Job), options ...RunOption) error {
	settings := newSettings("job", options)
	settings.flags.Quiet = true
	return settings.run(ctx, define)
}

// A RunOption changes how a job runs outside a cluster.
type RunOption func(*runSettings)

type runSettings struct {
	local    worker.Local
	flags    launch.Flags
	mistakes []error
}

func newSettings(name string, options []RunOption) *runSettings {
	settings := &runSettings{local: worker.Local{Job: jobconfig.Config{Name: name}}}
	for _, option := range options {
		option(settings)
	}
	return settings
}

func (s *runSettings) run(ctx context.Context, define func(*Job)) (err error) {
	if err := errors.Join(s.mistakes...); err != nil {
		return err
	}
	s.local.Graph, err = compile(define)
	if err != nil {
		return err
	}
	return launch.Run(ctx, s.local, s.flags)
}

func (s *runSettings) require(holds bool, format string, args ...any) {
	if !holds {
		s.mistakes = append(s.mistakes, fmt.Errorf(format, args...))
	}
}

// Name names the job's folder in storage, which is <storage>/default/<name>.
// The default is the program's file name for [Main], and "job" for [Run].
func Name(name string) RunOption {
	return func(s *runSettings) {
		s.require(validName.MatchString(name), "the job's name %q is not valid; %s", name, nameRule)
		s.local.Job.Name = name
	}
}

// Parallelism sets the number of workers, each with one task per step and its own memory budget. The default is 1.
func Parallelism(workers int) RunOption {
	return func(s *runSettings) {
		s.require(workers > 0, "the parallelism is %d, but must be at least 1", workers)
		s.local.Parallelism = workers
	}
}

// MaxParallelism sets the number of key groups, which stored state fixes for good. The default is 720.
func MaxParallelism(groups int) RunOption {
	return func(s *runSettings) {
		s.require(groups > 0 && groups <= keygroup.MaxCount, "maxParallelism is %d, but must lie between 1 and %d", groups, keygroup.MaxCount)
		s.local.Job.MaxParallelism = groups
	}
}

// Storage keeps checkpoints in a folder, or at a file://, s3:// or memory:// URL, and resumes from them.
// By default nothing is kept. S3 is reached as the AWS_* environment variables say.
func Storage(url string) RunOption { return func(s *runSettings) { s.flags.Storage = url } }

// FromSavepoint starts from a savepoint, or from another job's folder, in place of what [Storage] holds.
// A later run with the same two resumes from its own checkpoints.
func FromSavepoint(url string) RunOption { return func(s *runSettings) { s.flags.FromSavepoint = url } }

// CheckpointInterval sets the time between checkpoints, which is also how long
// exactly-once output waits to be seen. The default is 10 s.
func CheckpointInterval(interval time.Duration) RunOption {
	return func(s *runSettings) {
		s.require(interval > 0, "the checkpoint interval is %v, but must be positive", interval)
		s.local.Job.Checkpoint.Interval = interval
	}
}

// Memory sets each worker's budget for state, in bytes. What does not fit goes to local disk. The default is 256 MiB.
func Memory(bytes int64) RunOption {
	return func(s *runSettings) {
		s.require(bytes > 0, "the memory budget is %d bytes, but must be positive", bytes)
		s.local.Job.State.MemoryBytes = bytes
	}
}

// HeapBackend keeps all state in memory, whatever the budget.
func HeapBackend() RunOption {
	return func(s *runSettings) { s.local.Job.State.Backend = jobconfig.Heap }
}
