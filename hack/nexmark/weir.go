package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A runner is the start of a command line that runs a job, and takes the flags of `weir run`.
type runner []string

func weirFlag(flags *flag.FlagSet) *string {
	return flags.String("weir", "bin/weir", "the weir `command`")
}

// time runs a job to its end with checkpoints, and counts the CPU time of the whole process.
func (r runner) time(ctx context.Context, events int64, interval time.Duration) (result, error) {
	storage, err := os.MkdirTemp("", "nexmark-")
	if err != nil {
		return result{}, err
	}
	defer os.RemoveAll(storage)

	began := time.Now()
	usage, err := r.with("--storage", storage, "--checkpoint-interval", interval.String()).run(ctx, events, nil)
	if err != nil {
		return result{}, err
	}
	cpu := time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	return result{
		Rate: float64(events) / cpu.Seconds(), PeakMiB: int(usage.Maxrss / 1024),
		Running: time.Since(began), Checkpoints: lastCheckpoint(storage),
	}, nil
}

// table returns the rows and the digest of the table that a job prints.
func (r runner) table(ctx context.Context, events int64) (result, error) {
	var printed bytes.Buffer
	if _, err := r.run(ctx, events, &printed); err != nil {
		return result{}, err
	}
	return digestChanges(&printed)
}

func (r runner) with(args ...string) runner { return slices.Concat(r, args) }

// run fails unless the job has read all events.
func (r runner) run(ctx context.Context, events int64, stdout io.Writer) (*syscall.Rusage, error) {
	var said bytes.Buffer
	cmd := command(ctx, r[0], r[1:]...)
	cmd.Stdout, cmd.Stderr = stdout, &said
	err := cmd.Run()
	if err == nil && recordsRead(said.String()) < events {
		err = errors.New("it did not read all events")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, &said)
	}
	return cmd.ProcessState.SysUsage().(*syscall.Rusage), nil
}

var finished = regexp.MustCompile(`Finished after \S+ ([\d,]+) records read`)

func recordsRead(said string) (count int64) {
	if match := finished.FindStringSubmatch(said); match != nil {
		count, _ = strconv.ParseInt(strings.ReplaceAll(match[1], ",", ""), 10, 64) // it has only digits
	}
	return count
}

func lastCheckpoint(storage string) (last int) {
	manifests, _ := filepath.Glob(filepath.Join(storage, "*/*/checkpoints/*/*.json"))
	for _, manifest := range manifests {
		number, _, _ := strings.Cut(filepath.Base(manifest), "-")
		if id, err := strconv.Atoi(number); err == nil {
			last = max(last, id)
		}
	}
	return last
}
