package main

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	weir   = engine{name: "weir", title: "Weir", guess: 500 * time.Nanosecond, run: runGoJob}
	flinks = []engine{
		{
			name: "sql", title: "Flink SQL, RocksDB", isFlink: true, onRocksDB: true,
			guess: 8 * time.Microsecond, run: flinkRunner("--api", "sql"),
		},
		{
			name: "datastream", title: "Flink DataStream, RocksDB", isFlink: true, onRocksDB: true,
			guess: 5 * time.Microsecond, run: flinkRunner("--api", "datastream"),
		},
		{
			name: "heap", title: "Flink DataStream, heap", isFlink: true,
			guess: 2 * time.Microsecond, run: flinkRunner("--api", "datastream", "--backend", "heap"),
		},
	}
)

// compareGo runs the jobs of examples/nexmark beside Flink's versions of them.
func compareGo(ctx context.Context, flags *flag.FlagSet, args []string) error {
	b := bench{events: 4_000_000}
	queries := flags.String("queries", "q4,q5,q8,q9,q11,q18,q19,q20", "queries to run")
	peers := flags.String("peers", "sql,datastream,heap",
		"which of Flink's versions to run: sql and datastream on RocksDB, and heap")
	flags.StringVar(&b.memory, "memory", "256m", "state budget of each side, such as 32m or 1g")
	if err := b.parseFlags(flags, args); err != nil {
		return err
	}
	t := table{engines: []engine{weir}}
	for _, name := range commaList(*peers) {
		i := slices.IndexFunc(flinks, func(e engine) bool { return e.name == name })
		if i < 0 {
			return fmt.Errorf("-peers names %q, and takes sql, datastream and heap", name)
		}
		t.engines = append(t.engines, flinks[i])
	}
	for _, query := range commaList(*queries) {
		results, err := b.measureAll(ctx, t.engines, query)
		if err != nil {
			return err
		}
		if err := t.addIfSame(query, results); err != nil {
			return err
		}
	}
	fmt.Printf("%s\n\n%s", b.caption(), t)
	return nil
}

// flags returns those that both sides spell alike.
func (j job) flags() []string {
	return []string{
		"--query", j.query, "--events", strconv.FormatInt(j.events, 10), "--seed", strconv.FormatInt(j.seed, 10),
		"--memory", j.memory, "--checkpoint-interval", fmt.Sprintf("%dms", j.interval.Milliseconds()),
	}
}

func runGoJob(ctx context.Context, j job) (result, error) {
	began := time.Now()
	r, stderr, err := execute(ctx, nil, "bin/nexmark", j.flags())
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
		args := slices.Concat([]string{"Main"}, j.flags(), flags)
		r, _, err := execute(ctx, []string{"TMPDIR=" + scratch}, flinkScript, args)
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
	cmd := command(ctx, name, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), &errs
	line, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(line, &r)
	}
	if err != nil {
		return r, "", fmt.Errorf("%s: %w\n%s", cmd, err, &errs)
	}
	return r, errs.String(), nil
}
