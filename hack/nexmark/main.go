// Command nexmark runs the Nexmark queries on Weir and on Flink, checks that their results
// agree, and prints a Markdown table. `make bench` runs it from the root of the repository.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Both sides aim at the same number of checkpoints. A run that misses the range is repeated.
const (
	fewestCheckpoints = 3
	wantedCheckpoints = 5
	mostCheckpoints   = 8
)

type bench struct {
	events, seed int64
	memory       string
	tries        int
	reuseFlink   bool
	history      *history
}

func main() {
	log.SetFlags(0)
	if err := compare(); err != nil {
		log.Fatal("bench: ", err)
	}
}

func compare() (err error) {
	var b bench
	queries := flag.String("queries", "q4,q5,q8,q9,q11,q18,q19,q20", "queries to run")
	peers := flag.String("peers", "sql,datastream,heap", "which of Flink's versions to run: sql and datastream on RocksDB, and heap")
	historyFile := flag.String("history", "bin/bench.json", "`file` that remembers earlier runs")
	flag.Int64Var(&b.events, "events", 4_000_000, "number of events")
	flag.Int64Var(&b.seed, "seed", 1, "seed of the generator")
	flag.StringVar(&b.memory, "memory", "256m", "state budget of each side, such as 32m or 1g")
	flag.IntVar(&b.tries, "tries", 3, "most runs of one side to get about five checkpoints")
	flag.BoolVar(&b.reuseFlink, "reuse-flink", false, "take Flink's results from the history where it has them")
	flag.Parse()

	engines := []engine{weir}
	for name := range strings.FieldsFuncSeq(*peers, isComma) {
		i := slices.IndexFunc(flinks, func(e engine) bool { return e.name == name })
		if i < 0 {
			return fmt.Errorf("-peers names %q, and takes sql, datastream and heap", name)
		}
		engines = append(engines, flinks[i])
	}
	if b.history, err = loadHistory(*historyFile); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	t := table{engines: engines}
	for query := range strings.FieldsFuncSeq(*queries, isComma) {
		results := make([]result, len(engines))
		for i, e := range engines {
			if results[i], err = b.measure(ctx, e, query); err != nil {
				return fmt.Errorf("%s on %s: %w", query, e.title, err)
			}
		}
		if err := t.add(query, results); err != nil {
			return err
		}
	}
	fmt.Printf("Thousands of events per CPU-second, with the number of checkpoints in brackets; %d events, %s for state.\n\n%s", b.events, b.memory, t)
	return nil
}

func isComma(r rune) bool { return r == ',' }

// measure runs a query with the interval that gives about five checkpoints, as far as the last run tells.
func (b bench) measure(ctx context.Context, e engine, query string) (result, error) {
	key := fmt.Sprintf("%s %s events=%d seed=%d memory=%s", e.name, query, b.events, b.seed, b.memory)
	last, known := b.history.runs[key]
	if known && b.reuseFlink && e.name != weir.name && last.checkpointedEnough() {
		return last, nil
	}
	if !known {
		last.Running = time.Duration(b.events) * e.guess
	}
	for try := 1; ; try++ {
		interval := max(last.Running/wantedCheckpoints, 10*time.Millisecond).Round(time.Millisecond)
		var err error
		if last, err = e.run(ctx, job{query, b.events, b.seed, b.memory, interval}); err != nil {
			return last, err
		}
		log.Printf("%s on %s: %.0f events per CPU-second, %d checkpoints at %v, %d MiB", query, e.title, last.Rate, last.Checkpoints, interval, last.PeakMiB)
		if err := b.history.remember(key, last); err != nil || last.checkpointedEnough() || try >= b.tries {
			return last, err
		}
	}
}
