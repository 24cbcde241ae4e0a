// Command nexmark runs a query of the Nexmark benchmark, an auction site, on Weir's public API.
//
//	go run ./examples/nexmark --query q18 --events 1000000 --seed 1
//
// It prints one line of JSON with a digest of the query's result and the cost of the whole process.
// Each query keeps the state, and emits the changes, that its Flink version in hack/nexmark does.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"runtime"
	"runtime/pprof"
	"syscall"
	"time"

	"github.com/weirstream/weir/stream"
)

type resultLine struct {
	Query           string  `json:"query"`
	Events          int64   `json:"events"`
	Seed            uint64  `json:"seed"`
	Rows            int64   `json:"rows"`
	Digest          string  `json:"digest"`
	WallSeconds     float64 `json:"wall_s"`
	CPUSeconds      float64 `json:"cpu_s"`
	EventsPerCPUSec int64   `json:"events_per_cpu_s"`
	PeakRSSMiB      int64   `json:"peak_rss_mb"`
}

func main() {
	if err := benchmark(); err != nil {
		fmt.Fprintln(os.Stderr, "nexmark:", err)
		os.Exit(1)
	}
}

func benchmark() error {
	began := time.Now()
	s, err := parseSettings(os.Args[1:])
	if err != nil {
		return err
	}
	if s.cpuProfile != "" {
		profile, err := os.Create(s.cpuProfile)
		if err != nil {
			return err
		}
		defer profile.Close()
		if err := pprof.StartCPUProfile(profile); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	sink, err := run(ctx, s)
	if err != nil {
		return err
	}

	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		return err
	}
	cpu, peakKiB := time.Duration(usage.Utime.Nano()+usage.Stime.Nano()), usage.Maxrss
	if runtime.GOOS == "darwin" {
		peakKiB /= 1024
	}
	total := sink.total()
	fmt.Fprintf(os.Stderr, "checkpoints: %d\n", sink.checkpoints)
	return json.NewEncoder(os.Stdout).Encode(resultLine{
		Query: s.query, Events: s.events, Seed: s.seed, Rows: total.Rows, Digest: fmt.Sprintf("%016x", total.Digest),
		WallSeconds: seconds(time.Since(began)), CPUSeconds: seconds(cpu),
		EventsPerCPUSec: int64(float64(s.events) / cpu.Seconds()), PeakRSSMiB: peakKiB / 1024,
	})
}

func seconds(d time.Duration) float64 { return math.Round(d.Seconds()*100) / 100 }

// run runs a query to its end, with checkpoints in a temporary folder.
func run(ctx context.Context, s settings) (*digestSink, error) {
	checkpoints, err := os.MkdirTemp(s.tempDir, "nexmark-")
	if err != nil {
		return nil, err
	}
	options := []stream.RunOption{
		stream.Storage(checkpoints), stream.CheckpointInterval(s.interval), stream.Memory(s.memory), stream.Parallelism(s.parallelism),
	}
	if s.backend == "heap" {
		options = append(options, stream.HeapBackend())
	}
	sink := &digestSink{byTask: map[int]change{}}
	err = stream.Run(ctx, queries[s.query].define(eventSource{newGenerator(s.seed), s.events}, sink), options...)
	if ctx.Err() != nil {
		err = errors.New("stopped before the last event, so there is no result")
	}
	return sink, errors.Join(err, os.RemoveAll(checkpoints))
}
