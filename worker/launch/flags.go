package launch

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/weirstream/weir/internal/jobconfig"
)

// Flags are the settings of a local run that override the job's own. Zero values override nothing.
type Flags struct {
	Parallelism        int
	Storage            string
	Fresh              bool
	FromSavepoint      string
	FromCheckpoint     uint64
	TakeOver           bool
	DropState          []string
	ResetWatermarks    bool
	AcceptDestinations bool
	CheckpointInterval time.Duration
	ProgressDeadline   time.Duration
	Quiet              bool
	Against            string
	UI                 bool
	UIPort             int
}

// Register adds the flags to a set.
func (f *Flags) Register(set *flag.FlagSet) {
	set.Func("parallelism", "run as `N` workers, in place of the job's own number", func(text string) error {
		if _, err := fmt.Sscanln(text, &f.Parallelism); err != nil || f.Parallelism < 1 {
			return errors.New("use a whole number from 1 up")
		}
		return nil
	})
	set.StringVar(&f.Storage, "storage", "", "keep checkpoints in this folder, or s3://, az://, gs:// or hdfs:// `URL`, and resume from them")
	set.BoolVar(&f.Fresh, "fresh", false, "start over, discarding the checkpoints in --storage; output that was already written stays, and is written again")
	set.StringVar(&f.FromSavepoint, "from-savepoint", "", "start from the savepoint or job folder at this `URL`; the same again resumes, unless --fresh")
	set.Uint64Var(&f.FromCheckpoint, "from-checkpoint", 0, "go back to the retained checkpoint with this `ID`, which repeats later output")
	set.BoolVar(&f.TakeOver, "take-over", false, "claim a --storage folder that a job in a cluster owns")
	set.Func("drop-state", "leave the stored state of this `step` behind if it no longer fits; may be repeated", func(text string) error {
		f.DropState = append(f.DropState, strings.Split(text, ",")...)
		return nil
	})
	set.BoolVar(&f.ResetWatermarks, "reset-watermarks", false,
		"forget the stored watermarks and keep all other state, after a wrong event time has moved them")
	set.BoolVar(&f.AcceptDestinations, "accept-destinations", false,
		"go on although a sink's database table is ahead of the restored state or behind it, which repeats or omits rows")
	set.DurationVar(&f.CheckpointInterval, "checkpoint-interval", 0, "the `time` between checkpoints, in place of the job's own")
	set.DurationVar(&f.ProgressDeadline, "progress-deadline", 0,
		"fail, and name what holds the job up, after this `time` without a checkpoint")
	set.StringVar(&f.Against, "against", "", AgainstUsage)
	set.BoolVar(&f.Quiet, "quiet", false, "print no progress and no summary")
	set.BoolVar(&f.UI, "ui", false, "serve a read-only dashboard of the job on 127.0.0.1")
	set.IntVar(&f.UIPort, "ui-port", 0, "serve the dashboard on this `port`, in place of any free one; implies --ui")
}

// Apply returns the job as the flags want it. Where it is stored and what it restores come from the flags alone.
func (f *Flags) Apply(job jobconfig.Config) (jobconfig.Config, error) {
	switch {
	case f.FromSavepoint != "" && f.FromCheckpoint != 0:
		return job, errors.New("--from-savepoint and --from-checkpoint each say where to start; give only one")
	case f.FromCheckpoint != 0 && f.Storage == "":
		return job, errors.New("--from-checkpoint needs the --storage that holds it")
	case f.CheckpointInterval < 0:
		return job, errors.New("--checkpoint-interval must be positive")
	case f.ProgressDeadline < 0:
		return job, errors.New("--progress-deadline must be positive")
	}
	job.Checkpoint.ProgressDeadline = cmp.Or(f.ProgressDeadline, job.Checkpoint.ProgressDeadline)
	job.Checkpoint.Interval = cmp.Or(f.CheckpointInterval, job.Checkpoint.Interval)
	job.Restore = jobconfig.Restore{
		Empty: f.Fresh && f.FromSavepoint == "" && f.FromCheckpoint == 0, Checkpoint: f.FromCheckpoint,
		Now: f.Fresh, IfChanged: true, TakeOver: f.TakeOver,
		DropState: append(f.DropState, job.Restore.DropState...),

		ResetWatermarks: job.Restore.ResetWatermarks, ResetWatermarksNow: f.ResetWatermarks,
		AcceptDestinations: job.Restore.AcceptDestinations || f.AcceptDestinations,
	}
	var err error
	job.Restore.URL, err = absolute(f.FromSavepoint)
	if err != nil {
		return job, err
	}
	job.Checkpoint.URL, err = absolute(f.Storage)
	return job, err
}

func absolute(location string) (string, error) {
	if location == "" || strings.Contains(location, "://") {
		return location, nil
	}
	return filepath.Abs(location)
}
