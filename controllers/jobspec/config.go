// Package jobspec reduces a StreamJob to the plain settings that workers and the operator run on.
// It is not part of Weir's API.
//
// It does no I/O, so a laptop and a cluster read a manifest alike. Its functions change none of
// their arguments and are safe for concurrent use.
package jobspec

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/internal/objstore"
)

const (
	minInterval = 10 * time.Millisecond
	minMemory   = 1 << 20
	minDisk     = 1 << 20
)

// Config returns a job's settings with their defaults, or the first mistake with its field path.
// It does not look into the pipeline. The caller sets Cluster and Revision, and turns a savepointRef into a URL.
func Config(job *v1alpha1.StreamJob) (jobconfig.Config, error) {
	spec := &job.Spec
	var read reader
	config := jobconfig.Config{
		Namespace:      job.Namespace,
		Name:           job.Name,
		UID:            string(job.UID),
		MaxParallelism: read.count("spec.maxParallelism", spec.MaxParallelism, keygroup.MaxCount),
		Slots:          read.count("spec.worker.slots", spec.Worker.Slots, 256),
		SQL:            spec.SQL,
		State:          read.state(spec),
		Checkpoint: jobconfig.Checkpoint{
			Interval: read.duration("spec.checkpoint.interval", spec.Checkpoint.Interval, minInterval),
			Timeout:  read.duration("spec.checkpoint.timeout", spec.Checkpoint.Timeout, minInterval),
			Retain:   read.count("spec.checkpoint.retain", spec.Checkpoint.Retain, 1000),
			URL:      string(spec.Checkpoint.Storage.URL),

			ProgressDeadline: read.duration("spec.checkpoint.progressDeadline", spec.Checkpoint.ProgressDeadline, time.Second),
		},
		Restore: read.restore(spec.Restore),
	}.WithDefaults()
	read.fits("spec.parallelism", read.count("spec.parallelism", spec.Parallelism, 1024), config)
	if spec.Autoscale != nil {
		read.fits("spec.autoscale.max", int(spec.Autoscale.Max), config)
	}
	if len(spec.Variables) > 0 && spec.Image != "" {
		read.fail("spec.variables", "a job written in Go has no text to put them in; use spec.args or spec.worker.env")
	}
	if spec.Checkpoint.Storage.Endpoint != "" && objstore.VariablesOf(config.Checkpoint.URL).Endpoint == "" {
		read.fail("spec.checkpoint.storage.endpoint", "an hdfs:// URL names its server itself; remove the endpoint")
	}
	if read.err != nil {
		return jobconfig.Config{}, read.err
	}
	if spec.Pipeline != nil {
		pipeline, err := json.Marshal(spec.Pipeline)
		if err != nil {
			return jobconfig.Config{}, fmt.Errorf("spec.pipeline: %w", err)
		}
		config.Pipeline = pipeline
	}
	if len(spec.Variables) > 0 {
		variables, err := json.Marshal(spec.Variables)
		if err != nil {
			return jobconfig.Config{}, fmt.Errorf("spec.variables: %w", err)
		}
		config.Variables = variables
	}
	return config, nil
}

func (r *reader) fits(path string, workers int, config jobconfig.Config) {
	if tasks := max(workers, 1) * config.Slots; tasks > config.MaxParallelism {
		r.fail(path, "%d workers with %d slots each make %d tasks, but spec.maxParallelism allows %d; use fewer",
			max(workers, 1), config.Slots, tasks, config.MaxParallelism)
	}
}

func (r *reader) state(spec *v1alpha1.StreamJobSpec) jobconfig.State {
	memory, tuning := spec.State.Memory, spec.State.Tuning
	state := jobconfig.State{
		Backend:     jobconfig.Backend(r.oneOf("spec.state.backend", spec.State.Backend, string(jobconfig.Pebble), string(jobconfig.Heap))),
		MemoryBytes: r.bytes("spec.state.memory.size", memory.Size, minMemory),
		DiskBytes:   r.bytes("spec.worker.localStorage.size", spec.Worker.LocalStorage.Size, minDisk),
		Tuning: jobconfig.Tuning{
			BlockCacheBytes:   r.bytes("spec.state.tuning.blockCacheSize", tuning.BlockCacheSize, 64<<10),
			WriteBufferBytes:  r.bytes("spec.state.tuning.writeBufferSize", tuning.WriteBufferSize, 64<<10),
			WriteBufferCount:  r.count("spec.state.tuning.writeBufferCount", tuning.WriteBufferCount, 64),
			CompactionThreads: r.count("spec.state.tuning.compactionThreads", tuning.CompactionThreads, 64),
			Compression:       r.oneOf("spec.state.tuning.compression", tuning.Compression, "None", "Snappy", "Zstd"),
		},
	}
	if tuning.WriteBufferCount == 1 {
		r.fail("spec.state.tuning.writeBufferCount", "1 is too few; one is written while another fills, so use at least 2")
	}
	if state.MemoryBytes > 0 && state.Tuning.BlockCacheBytes >= state.MemoryBytes {
		r.fail("spec.state.tuning.blockCacheSize", "%s leaves nothing of spec.state.memory.size, which is %s; make it smaller", tuning.BlockCacheSize, memory.Size)
	}
	if tuning.BloomBits != nil {
		state.Tuning.BloomBits = new(r.count("spec.state.tuning.bloomBits", *tuning.BloomBits, 32))
	}
	if memory.Fraction != "" {
		fraction, err := strconv.ParseFloat(memory.Fraction, 64)
		if inRange := fraction > 0 && fraction < 1; err != nil || !inRange {
			r.fail("spec.state.memory.fraction", `%q is not a number between 0 and 1, such as "0.4"`, memory.Fraction)
		}
		if memory.Size != nil {
			r.fail("spec.state.memory", "set size or fraction, not both")
		}
		state.MemoryFraction = fraction
	}
	return state
}

func (r *reader) restore(spec v1alpha1.RestoreSpec) jobconfig.Restore {
	sources := 0
	for _, set := range []bool{spec.SavepointRef != nil, spec.URL != "", spec.Empty, spec.Checkpoint != 0} {
		if set {
			sources++
		}
	}
	switch {
	case sources > 1:
		r.fail("spec.restore", "set at most one of savepointRef, url, empty and checkpoint")
	case spec.Empty && spec.Required:
		r.fail("spec.restore", "empty and required contradict each other; remove one")
	case spec.Checkpoint < 0 || spec.Generation < 0:
		r.fail("spec.restore", "%d is negative; checkpoint and generation count up from 1", cmp.Or(min(spec.Checkpoint, 0), spec.Generation))
	}
	return jobconfig.Restore{
		URL:        string(spec.URL),
		Empty:      spec.Empty,
		Checkpoint: uint64(max(spec.Checkpoint, 0)),
		Generation: spec.Generation,
		Required:   spec.Required,
		DropState:  spec.DropState,
		TakeOver:   spec.TakeOver,

		ResetWatermarks:    spec.ResetWatermarks,
		AcceptDestinations: spec.AcceptDestinations,
	}
}
