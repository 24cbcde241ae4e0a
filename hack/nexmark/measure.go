package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"time"
)

// Both sides aim at the same number of checkpoints. A run that misses the range is repeated.
const (
	fewestCheckpoints = 3
	wantedCheckpoints = 5
	mostCheckpoints   = 8
)

type job struct {
	query        string
	events, seed int64
	memory       string
	interval     time.Duration
}

// A result is a run's result line, and what was seen of the run from outside.
type result struct {
	Rows    int64   `json:"rows"`
	Digest  string  `json:"digest"`
	Rate    float64 `json:"events_per_cpu_s"`
	PeakMiB int     `json:"peak_rss_mb"`
	// Compiling is the CPU time of Java's compiler, where Rate leaves that out.
	Compiling float64 `json:"compiling_s,omitempty"`

	Checkpoints int `json:"checkpoints"`
	// Running leaves out the time before the job started, in which no checkpoint can happen.
	Running time.Duration `json:"running"`
	// Load is the machine's load average over the minute before the run ended.
	Load float64 `json:"load,omitempty"`
}

func (r result) checkpointedEnough() bool {
	return fewestCheckpoints <= r.Checkpoints && r.Checkpoints <= mostCheckpoints
}

type engine struct {
	name, title        string
	isFlink, onRocksDB bool
	// guess is the time per event that sets the interval of a first run.
	guess time.Duration
	run   func(context.Context, job) (result, error)
}

// A bench measures engines side by side.
type bench struct {
	events, seed int64
	memory       string
	tries        int
	reuseFlink   bool
	history      *history
}

// parseFlags adds the flags that all comparisons with Flink have.
func (b *bench) parseFlags(flags *flag.FlagSet, args []string) (err error) {
	historyFile := flags.String("history", "bin/bench.json", "`file` that remembers earlier runs")
	flags.Int64Var(&b.events, "events", b.events, "number of events")
	flags.Int64Var(&b.seed, "seed", 1, "seed of the generator")
	flags.IntVar(&b.tries, "tries", 3, "most runs of one side to get about five checkpoints")
	flags.BoolVar(&b.reuseFlink, "reuse-flink", false, "take Flink's results from the history where it has them")
	if err := flags.Parse(args); err != nil {
		return err
	}
	b.history, err = loadHistory(*historyFile)
	return err
}

// measure runs a query with the interval that gives about five checkpoints, as far as the last run tells.
func (b bench) measure(ctx context.Context, e engine, query string) (result, error) {
	key := fmt.Sprintf("%s %s events=%d seed=%d memory=%s", e.name, query, b.events, b.seed, b.memory)
	last, known := b.history.runs[key]
	if known && b.reuseFlink && e.isFlink {
		return last, nil
	}
	if !known {
		last.Running = time.Duration(b.events) * e.guess
	}
	for try := 1; ; try++ {
		interval := max(last.Running/wantedCheckpoints, 10*time.Millisecond).Round(time.Millisecond)
		var err error
		last, err = e.run(ctx, job{query, b.events, b.seed, b.memory, interval})
		if err != nil {
			return last, fmt.Errorf("%s on %s: %w", query, e.title, err)
		}
		last.Load, err = loadAverage()
		if err != nil {
			return last, err
		}
		log.Printf("%s on %s: %.0f events per CPU-second, %d checkpoints, %d MiB, load %.1f",
			query, e.title, last.Rate, last.Checkpoints, last.PeakMiB, last.Load)
		if err := b.history.remember(key, last); err != nil || last.checkpointedEnough() || try >= b.tries {
			return last, err
		}
	}
}

func (b bench) measureAll(ctx context.Context, engines []engine, query string) ([]result, error) {
	var results []result
	for _, e := range engines {
		r, err := b.measure(ctx, e, query)
		if err != nil {
			return nil, err
		}
		results = append(results, r)
	}
	return results, nil
}

func (b bench) caption() string {
	return fmt.Sprintf("Thousands of events per CPU-second, with the number of checkpoints in brackets; "+
		"%d events, %s for state.", b.events, b.memory)
}

func loadAverage() (load float64, err error) {
	text, err := os.ReadFile("/proc/loadavg")
	if err == nil {
		_, err = fmt.Sscan(string(text), &load)
	}
	return load, err
}
