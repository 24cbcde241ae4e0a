package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/weirstream/weir/hack/nexmark/internal/events"
)

// compareCores runs each query with one task on one core, and with two tasks on two.
func compareCores(ctx context.Context, flags *flag.FlagSet, args []string) error {
	stream := events.Stream{Seed: 1, PerSecond: eventsPerSecond}
	queries := flags.String("queries", "q1,q5,q17,q19", "queries to run; those of the default have the auction as key")
	flags.Int64Var(&stream.Count, "events", 1_000_000, "number of events")
	weirCommand := weirFlag(flags)
	if err := flags.Parse(args); err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "nexmark-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)

	lines := [][]string{{"Query", "One core", "Two cores", "Two ÷ one"}}
	for _, suffix := range []string{"", ", half on one key"} {
		stream.OneHotAuction = suffix != ""
		d, err := newDataset(folder, stream)
		if err != nil {
			return err
		}
		source, err := d.writeEvents()
		if err != nil {
			return err
		}
		for _, query := range commaList(*queries) {
			var rates [2]float64
			for i := range rates {
				rates[i], err = rateOnCores(ctx, *weirCommand, d, source, query, i+1)
				if err != nil {
					return err
				}
			}
			one, two := rates[0], rates[1]
			lines = append(lines, []string{query + suffix, thousands(one), thousands(two), times(two / one)})
		}
	}
	fmt.Printf("Thousands of events a second; %d events.\n\n%s", stream.Count, markdown(lines))
	return nil
}

func rateOnCores(ctx context.Context, weirCommand string, d dataset, source, query string, cores int) (float64, error) {
	script, err := d.timedScript(source, query)
	if err != nil {
		return 0, err
	}
	pinned := runner{"taskset", "--cpu-list", fmt.Sprint("0-", cores-1), weirCommand, "run", script}
	r, err := pinned.with("--parallelism", strconv.Itoa(cores)).time(ctx, d.Count, time.Second)
	return float64(d.Count) / r.Running.Seconds(), err
}
