package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

type job struct {
	query        string
	events, seed int64
	memory       string
	interval     time.Duration
}

// flags returns those that both sides spell alike.
func (j job) flags() []string {
	return []string{"--seed", strconv.FormatInt(j.seed, 10), "--memory", j.memory, "--checkpoint-interval", fmt.Sprintf("%dms", j.interval.Milliseconds())}
}

// A result is a run's result line, and what was seen of the run from outside.
type result struct {
	Rows    int64   `json:"rows"`
	Digest  string  `json:"digest"`
	Rate    float64 `json:"events_per_cpu_s"`
	PeakMiB int     `json:"peak_rss_mb"`

	Checkpoints int `json:"checkpoints"`
	// Running leaves out the time before the job started, in which no checkpoint can happen.
	Running time.Duration `json:"running"`
}

func (r result) checkpointedEnough() bool {
	return fewestCheckpoints <= r.Checkpoints && r.Checkpoints <= mostCheckpoints
}

type engine struct {
	name, title string
	onRocksDB   bool
	// guess is the time per event that sets the interval of a first run.
	guess time.Duration
	run   func(context.Context, job) (result, error)
}

var (
	weir   = engine{name: "weir", title: "Weir", guess: 500 * time.Nanosecond, run: runWeir}
	flinks = []engine{
		{"sql", "Flink SQL, RocksDB", true, 8 * time.Microsecond, flinkRunner("--api", "sql")},
		{"datastream", "Flink DataStream, RocksDB", true, 5 * time.Microsecond, flinkRunner("--api", "datastream")},
		{"heap", "Flink DataStream, heap", false, 2 * time.Microsecond, flinkRunner("--api", "datastream", "--backend", "heap")},
	}
)

func runWeir(ctx context.Context, j job) (result, error) {
	began := time.Now()
	r, stderr, err := execute(ctx, nil, "bin/nexmark", append(j.flags(), "--query", j.query, "--events", strconv.FormatInt(j.events, 10)))
	if err != nil {
		return r, err
	}
	r.Running = time.Since(began)
	_, count, _ := strings.Cut(stderr, "checkpoints: ")
	r.Checkpoints, err = strconv.Atoi(strings.TrimSpace(count))
	return r, err
}

// flinkRunner runs flink.sh. Flink's harness does not count its checkpoints, so their folder is watched.
func flinkRunner(flags ...string) func(context.Context, job) (result, error) {
	return func(ctx context.Context, j job) (result, error) {
		scratch, err := os.MkdirTemp("", "flink-")
		if err != nil {
			return result{}, err
		}
		defer os.RemoveAll(scratch)

		watching, stop := context.WithCancel(ctx)
		watched := make(chan result)
		go func() { watched <- watchCheckpoints(watching, scratch) }()
		args := slices.Concat([]string{j.query, strconv.FormatInt(j.events, 10)}, j.flags(), flags)
		r, _, err := execute(ctx, []string{"TMPDIR=" + scratch}, "hack/nexmark/flink.sh", args)
		stop()
		seen := <-watched
		r.Checkpoints, r.Running = seen.Checkpoints, seen.Running
		return r, err
	}
}

func watchCheckpoints(ctx context.Context, scratch string) (seen result) {
	var started time.Time
	for tick := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-tick {
		if jobs, _ := filepath.Glob(filepath.Join(scratch, "*/checkpoints/*")); len(jobs) == 0 {
			continue
		}
		if started.IsZero() {
			started = time.Now()
		}
		seen.Running = time.Since(started)
		complete, _ := filepath.Glob(filepath.Join(scratch, "*/checkpoints/*/chk-*/_metadata"))
		for _, metadata := range complete {
			if id, err := strconv.Atoi(strings.TrimPrefix(filepath.Base(filepath.Dir(metadata)), "chk-")); err == nil {
				seen.Checkpoints = max(seen.Checkpoints, id)
			}
		}
	}
	return seen
}

// execute runs a command that prints a result line.
func execute(ctx context.Context, env []string, name string, args []string) (r result, stderr string, err error) {
	var errs bytes.Buffer
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), &errs
	// A signal to the script alone would leave its JVM running.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	line, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(line, &r)
	}
	if err != nil {
		return r, "", fmt.Errorf("%s: %w\n%s", cmd, err, &errs)
	}
	return r, errs.String(), nil
}
