package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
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
	measured, err := r.with("--storage", storage, "--checkpoint-interval", interval.String()).run(ctx, events)
	measured.Checkpoints = lastCheckpoint(storage)
	return measured, err
}

func (r runner) with(args ...string) runner { return slices.Concat(r, args) }

// run returns a job's cost, and the rows and the digest of the table that it prints.
// It fails unless the job has read all events.
func (r runner) run(ctx context.Context, events int64) (result, error) {
	// A pipe would make the job wait for its reader.
	printed, err := os.CreateTemp("", "nexmark-")
	if err != nil {
		return result{}, err
	}
	defer os.Remove(printed.Name())
	defer printed.Close()

	var said bytes.Buffer
	cmd := command(ctx, r[0], r[1:]...)
	cmd.Stdout, cmd.Stderr = printed, &said
	began := time.Now()
	err = cmd.Run()
	running := time.Since(began)
	if err == nil && recordsRead(said.String()) < events {
		err = errors.New("it did not read all events")
	}
	if err != nil {
		return result{}, fmt.Errorf("%s: %w\n%s", cmd, err, &said)
	}

	measured, err := digestFile(printed.Name())
	cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	measured.Rate, measured.Running = float64(events)/cpu.Seconds(), running
	measured.PeakMiB = int(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss / 1024)
	return measured, err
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
