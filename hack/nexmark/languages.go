package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/weirstream/weir/hack/nexmark/internal/events"
)

// A version is a job in one language.
type version struct {
	language string
	runner
}

// compareLanguages runs the same jobs in SQL, in YAML and in Go, which all read one file and print the same rows.
func compareLanguages(ctx context.Context, flags *flag.FlagSet, args []string) error {
	// A YAML source has its event time in one field, so the file has one kind of event.
	stream := events.Stream{Seed: 1, PerSecond: eventsPerSecond, BidsOnly: true}
	jobs := flags.String("jobs", "q2,q22,windows,sessions", "jobs to run")
	goCommand := flags.String("go", "bin/handwritten", "the `command` with the Go jobs")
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
	d, err := newDataset(folder, stream)
	if err != nil {
		return err
	}
	source, err := d.writeEvents()
	if err != nil {
		return err
	}

	lines := [][]string{{"Job", "SQL", "YAML", "Go", "YAML's CPU ÷ SQL's", "SQL's CPU ÷ Go's"}}
	for _, name := range commaList(*jobs) {
		script, err := d.printingScript(source, name)
		if err != nil {
			return err
		}
		rates, err := ratesOf(ctx, name, d.Count, []version{
			{"SQL", runner{*weirCommand, "run", script}},
			{"YAML", runner{*weirCommand, "run", "hack/nexmark/yaml/" + name + ".yaml", "--var", "file=" + d.eventsFile()}},
			{"Go", runner{*goCommand, "--job", name, "--file", d.eventsFile()}},
		})
		if err != nil {
			return err
		}
		inSQL, inYAML, inGo := rates[0], rates[1], rates[2]
		lines = append(lines, []string{
			name, thousands(inSQL), thousands(inYAML), thousands(inGo), times(inSQL / inYAML), times(inGo / inSQL),
		})
	}
	fmt.Printf("Thousands of events per CPU-second; %d events.\n\n%s", d.Count, markdown(lines))
	return nil
}

// ratesOf times each version of a job, and fails unless they all print the same table.
func ratesOf(ctx context.Context, name string, events int64, versions []version) (rates []float64, err error) {
	var first result
	for i, v := range versions {
		r, err := v.time(ctx, events, time.Second)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			first = r
		}
		if err := sameTable(name, versions[0].language, first, v.language, r); err != nil {
			return nil, err
		}
		rates = append(rates, r.Rate)
	}
	return rates, nil
}
