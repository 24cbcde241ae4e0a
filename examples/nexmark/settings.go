package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

type settings struct {
	query       string
	events      int64
	seed        uint64
	memory      int64
	interval    time.Duration
	backend     string
	parallelism int
	tempDir     string
	cpuProfile  string
}

// parseSettings exits by itself on a flag that it cannot parse.
func parseSettings(args []string) (settings, error) {
	s := settings{memory: 256 << 20}
	names := strings.Join(slices.Sorted(maps.Keys(queries)), ", ")
	flags := flag.NewFlagSet("nexmark", flag.ExitOnError)
	flags.StringVar(&s.query, "query", "", "one of "+names)
	flags.Int64Var(&s.events, "events", 1_000_000, "number of events")
	flags.Uint64Var(&s.seed, "seed", 1, "seed of the generator")
	flags.Func("memory", "state budget, a `size` such as 64m or 1GiB (default 256m)", func(text string) (err error) {
		s.memory, err = parseSize(text)
		return err
	})
	flags.DurationVar(&s.interval, "checkpoint-interval", 10*time.Second, "time between checkpoints")
	flags.StringVar(&s.backend, "backend", "pebble", "pebble or heap")
	flags.IntVar(&s.parallelism, "parallelism", 1, "number of workers, each with the whole state budget")
	flags.StringVar(&s.tempDir, "temp-dir", "", "`folder` in which the run keeps its checkpoints until it ends (default the system's)")
	flags.StringVar(&s.cpuProfile, "cpuprofile", "", "write a CPU profile to this `file`")
	if err := flags.Parse(args); err != nil {
		return s, err
	}
	s.backend = strings.ToLower(s.backend)
	switch {
	case flags.NArg() > 0:
		return s, fmt.Errorf("%q is not a flag; see --help", flags.Arg(0))
	case queries[s.query] == nil:
		return s, fmt.Errorf("--query is %q, and must be one of %s", s.query, names)
	case s.backend != "pebble" && s.backend != "heap":
		return s, fmt.Errorf("--backend is %q, and must be pebble or heap", s.backend)
	case s.events < 0:
		return s, fmt.Errorf("--events is %d, and must not be negative", s.events)
	case s.parallelism < 1:
		return s, fmt.Errorf("--parallelism is %d, and must be at least 1", s.parallelism)
	case s.interval <= 0:
		return s, fmt.Errorf("--checkpoint-interval is %v, and must be positive", s.interval)
	}
	return s, nil
}

var sizePattern = regexp.MustCompile(`^([1-9]\d{0,8})([kmg])i?b?$`)

// parseSize takes Flink's spelling as well as Kubernetes'. Both mean powers of 1,024 here.
func parseSize(text string) (int64, error) {
	parts := sizePattern.FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return 0, errors.New("give a size such as 64m or 1GiB")
	}
	n, err := strconv.ParseInt(parts[1], 10, 64)
	return n << (10 * (strings.Index("kmg", parts[2]) + 1)), err
}
