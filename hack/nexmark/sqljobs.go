package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/hack/nexmark/internal/events"
)

// The tables are compared on fewer events, which lie wider apart so that they still fill several windows.
const checkedEvents, checkedPerSecond = 40_000, 2000

var (
	// notOnFlink says why a query runs on Weir alone.
	notOnFlink = map[string]string{"q6": "Flink refuses OVER with a bounded frame on rows that can change"}
	// notCompared says why a query is timed although its tables may differ.
	notCompared = map[string]string{"q12": "its windows go by the clock"}
)

// An input is where the events are read from.
type input struct {
	name, title string
	// kafkaFormat is empty for the file.
	kafkaFormat string
}

var inputs = []input{
	{name: "file", title: "JSON from a file"},
	{name: "kafka-json", title: "JSON from Kafka", kafkaFormat: "json"},
	{name: "kafka-avro", title: "Avro from Kafka", kafkaFormat: "avro"},
}

// A sqlBench runs the same scripts on Weir and on Flink.
type sqlBench struct {
	bench
	weir           runner
	flink          flinkSQL
	kafka          broker
	timed, checked dataset
}

func compareSQL(ctx context.Context, flags *flag.FlagSet, args []string) error {
	s := &sqlBench{bench: bench{events: 1_000_000, memory: scriptMemory}}
	queries := flags.String("queries", strings.Join(allQueries(), ","), "queries to run")
	inputNames := flags.String("inputs", "file,kafka-json,kafka-avro", "where to read the events from")
	weirCommand := weirFlag(flags)
	if err := s.parseFlags(flags, args); err != nil {
		return err
	}
	s.weir = runner{*weirCommand, "run"}
	chosen, err := chooseInputs(commaList(*inputNames))
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "nexmark-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	defer s.kafka.stop()
	defer s.flink.stop()
	if err := s.makeDatasets(folder); err != nil {
		return err
	}

	fmt.Println(s.caption())
	var faults []error
	for _, in := range chosen {
		faults = append(faults, s.compareOn(ctx, in, commaList(*queries)))
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return errors.Join(faults...)
}

func chooseInputs(names []string) (chosen []input, err error) {
	for _, name := range names {
		i := slices.IndexFunc(inputs, func(in input) bool { return in.name == name })
		if i < 0 {
			return nil, fmt.Errorf("-inputs names %q, and takes file, kafka-json and kafka-avro", name)
		}
		chosen = append(chosen, inputs[i])
	}
	return chosen, nil
}

func (s *sqlBench) makeDatasets(folder string) error {
	timed := events.Stream{Count: s.events, Seed: uint64(s.seed), PerSecond: eventsPerSecond}
	checked := events.Stream{Count: checkedEvents, Seed: uint64(s.seed), PerSecond: checkedPerSecond}
	var err1, err2 error
	s.timed, err1 = newDataset(filepath.Join(folder, "timed"), timed)
	s.checked, err2 = newDataset(filepath.Join(folder, "checked"), checked)
	return errors.Join(err1, err2)
}

// load puts a dataset's events into an input, and returns the options of a table that reads them there.
func (s *sqlBench) load(ctx context.Context, in input, d dataset) (source string, err error) {
	if in.kafkaFormat == "" {
		return d.writeEvents()
	}
	topic := filepath.Base(d.folder) + "-" + in.kafkaFormat
	if err := s.kafka.fill(ctx, topic, in.kafkaFormat, d.Stream); err != nil {
		return "", err
	}
	return s.kafka.source(topic, in.kafkaFormat) + ", 'scan.bounded.mode' = 'latest-offset'", nil
}

// compareOn prints an input's table. It goes on after a query that fails, since the others are costly to repeat.
func (s *sqlBench) compareOn(ctx context.Context, in input, queries []string) error {
	timedSource, err1 := s.load(ctx, in, s.timed)
	checkedSource, err2 := s.load(ctx, in, s.checked)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	t := table{engines: []engine{s.weirOn(in, timedSource), s.flinkOn(in, timedSource)}}
	var notes []string
	var faults []error
	for _, query := range queries {
		note, err := s.compareQuery(ctx, &t, checkedSource, query)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			log.Print(err)
			faults = append(faults, fmt.Errorf("%s failed with %s", query, in.title))
			note = fmt.Sprintf("%s is left out because it failed: %v.", query, err)
		}
		if note != "" {
			notes = append(notes, "- "+note+"\n")
		}
	}
	fmt.Printf("\n### %s\n\n%s\n%s", in.title, t, strings.Join(notes, ""))
	return errors.Join(faults...)
}

// compareQuery adds a query to the table, and returns what a reader should know about it.
func (s *sqlBench) compareQuery(ctx context.Context, t *table, checkedSource, query string) (note string, err error) {
	ours, theirs := t.engines[0], t.engines[1]
	if why := notOnFlink[query]; why != "" {
		r, err := s.measure(ctx, ours, query)
		return fmt.Sprintf("%s is left out: %s. Weir's rate is %s.", query, why, thousands(r.Rate)), err
	}
	var differs error
	if why := notCompared[query]; why != "" {
		note = fmt.Sprintf("The tables of %s are not compared: %s.", query, why)
	} else {
		differs = s.checkTables(ctx, theirs.name, checkedSource, query) // first, which also warms Flink
	}
	flinkResult, err1 := s.measure(ctx, theirs, query)
	weirResult, err2 := s.measure(ctx, ours, query)
	if err := errors.Join(differs, err1, err2); err != nil {
		return "", err
	}
	t.add(query, []result{weirResult, flinkResult})
	return note, nil
}

func (s *sqlBench) checkTables(ctx context.Context, flinkName, source, query string) error {
	script, err := s.checked.printingScript(source, query)
	if err != nil {
		return err
	}
	key := fmt.Sprintf("%s %s table events=%d seed=%d", flinkName, query, checkedEvents, s.seed)
	theirs, known := s.history.runs[key]
	if !known || !s.reuseFlink {
		theirs, err = s.flink.table(ctx, script)
		if err != nil {
			return fmt.Errorf("the table of %s on Flink: %w", query, err)
		}
		if err := s.history.remember(key, theirs); err != nil {
			return err
		}
	}
	if theirs.Rows == 0 {
		return fmt.Errorf("%s gives no rows on Flink, so there is nothing to compare", query)
	}
	ours, err := s.weir.with(script).run(ctx, checkedEvents)
	if err != nil {
		return err
	}
	return sameTable(query, "Weir", ours, "Flink", theirs)
}

func (s *sqlBench) weirOn(in input, source string) engine {
	run := func(ctx context.Context, j job) (result, error) {
		script, err := s.timed.timedScript(source, j.query)
		if err != nil {
			return result{}, err
		}
		return s.weir.with(script).time(ctx, j.events, j.interval)
	}
	return engine{name: "weir-" + in.name, title: "Weir", guess: 2 * time.Microsecond, run: run}
}

func (s *sqlBench) flinkOn(in input, source string) engine {
	once := func(ctx context.Context, query string) (result, error) {
		script, err := s.timed.timedScript(source, query)
		if err != nil {
			return result{}, err
		}
		return s.flink.time(ctx, script, s.events)
	}
	warm := false
	run := func(ctx context.Context, j job) (result, error) {
		if !warm {
			warm = true
			if _, err := once(ctx, "q0"); err != nil {
				return result{}, err
			}
		}
		return once(ctx, j.query)
	}
	return engine{name: "flink-" + in.name, title: "Flink", isFlink: true, onRocksDB: true, run: run}
}
