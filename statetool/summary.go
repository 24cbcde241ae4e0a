package statetool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/statebackend/inspect"
)

// A Summary describes a checkpoint or savepoint. Its JSON is the output of `weir state ls -o json`.
type Summary struct {
	Job            string    `json:"job"`
	CheckpointID   uint64    `json:"checkpointID"`
	Time           time.Time `json:"time"`
	MaxParallelism int       `json:"maxParallelism"`
	Finished       bool      `json:"finished,omitempty"`
	SizeBytes      int64     `json:"sizeBytes"`
	// Problem says why the checkpoint's files could not all be found.
	Problem string `json:"problem,omitempty"`
	// Retained lists the checkpoints in a job's folder.
	Retained []uint64      `json:"retained,omitempty"`
	Steps    []stepSummary `json:"steps"`
}

type stepSummary struct {
	Name    string `json:"name"`
	KeyType string `json:"keyType,omitempty"`
	// SizeBytes is that of its files, which are compressed and may hold deleted rows.
	SizeBytes      int64           `json:"sizeBytes"`
	Splits         int             `json:"splits,omitempty"`
	FinishedSplits int             `json:"finishedSplits,omitempty"`
	States         []*stateSummary `json:"states,omitempty"`
	// GroupBytes is indexed by key group.
	GroupBytes  []int64   `json:"groupBytes,omitempty"`
	LargestKeys []keySize `json:"largestKeys,omitempty"`
}

type stateSummary struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	Type string `json:"type,omitempty"`
	// Counts is nil when no rows were read.
	Counts *counts `json:"counts,omitempty"`
}

// counts covers the rows that the job could read, except for Expired. Bytes are before compression.
type counts struct {
	// Keys is zero for timers and operator state.
	Keys    int64 `json:"keys"`
	Entries int64 `json:"entries"`
	Bytes   int64 `json:"bytes"`
	Expired int64 `json:"expired"`
}

type keySize struct {
	State   string          `json:"state"`
	Key     json.RawMessage `json:"key"`
	Entries int64           `json:"entries"`
	Bytes   int64           `json:"bytes"`
	raw     []byte
}

// ListOptions says how much [List] looks at.
type ListOptions struct {
	Step string
	// Quick reads no state file, and so counts nothing.
	Quick bool
	// Largest is how many keys of each step to name.
	Largest int
}

// List sums up a source.
func List(ctx context.Context, from Source, options ListOptions) (summary Summary, err error) {
	err = from.read(ctx, func(s stored) error {
		m := s.manifest
		summary = Summary{Job: m.Job, CheckpointID: m.ID, Time: m.Time, MaxParallelism: m.MaxParallelism, Finished: m.Finished, SizeBytes: m.Size()}
		// The head may be the very thing that is damaged, when a checkpoint is asked for by its ID.
		summary.Retained, err = s.folder.Retained(ctx)
		if err != nil && from.Checkpoint == 0 {
			return err
		}
		steps, err := s.steps(options.Step)
		if err != nil {
			return err
		}
		switch err := s.folder.CheckFiles(ctx, m); {
		case err == nil:
		case options.Quick || options.Step != "": // what is asked for may be readable all the same
			summary.Problem = err.Error()
		default:
			return err
		}
		for _, step := range steps {
			t := tally{stepSummary: describe(step), groups: m.MaxParallelism, largest: options.Largest}
			if !options.Quick {
				if err := t.count(ctx, s.Snapshot, step); err != nil {
					return err
				}
			}
			summary.Steps = append(summary.Steps, t.stepSummary)
		}
		return nil
	})
	return summary, err
}

func describe(step *checkpoint.Step) stepSummary {
	s := stepSummary{Name: step.Name, SizeBytes: step.Size()}
	if step.Key != nil {
		s.KeyType = step.Key.Type
	}
	if step.Source != nil {
		splits := step.Source.All()
		s.Splits = len(splits)
		for _, split := range splits {
			if split.Finished {
				s.FinishedSplits++
			}
		}
	}
	for _, state := range step.States {
		s.States = append(s.States, &stateSummary{Name: state.Name, Kind: state.Kind, Type: state.Value.Type})
	}
	return s
}

// A tally adds up one step's rows, relying on those of one state and key to follow one another.
type tally struct {
	stepSummary
	groups, largest int
	// key is the one being added up.
	key keySize
}

func (t *tally) count(ctx context.Context, snapshot *inspect.Snapshot, step *checkpoint.Step) (err error) {
	for _, state := range t.States {
		state.Counts = &counts{}
	}
	if err := snapshot.Scan(ctx, step, t.add); err != nil {
		return err
	}
	t.endKey()
	for i, key := range t.LargestKeys {
		t.LargestKeys[i].Key, _, err = codec.KeyJSON(*step.Key, key.raw)
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *tally) countsOf(state *checkpoint.StateInfo) *counts {
	for _, s := range t.States {
		if s.Name == state.Name && s.Kind == state.Kind {
			return s.Counts
		}
	}
	t.States = append(t.States, &stateSummary{Name: state.Name, Kind: state.Kind, Counts: &counts{}}) // no manifest lists timers
	return t.States[len(t.States)-1].Counts
}

func (t *tally) add(row *inspect.Row) error {
	c, size := t.countsOf(row.State), int64(row.Size)
	if row.Expired {
		c.Expired++
		return nil
	}
	c.Entries++
	c.Bytes += size
	if row.Group < 0 {
		return nil
	}
	if t.GroupBytes == nil {
		t.GroupBytes = make([]int64, t.groups)
	}
	t.GroupBytes[row.Group] += size
	if row.State.Kind == inspect.TimerKind {
		return nil
	}
	if t.key.Entries == 0 || t.key.State != row.State.Name || !bytes.Equal(t.key.raw, row.RawKey) {
		t.endKey()
		t.key = keySize{State: row.State.Name, raw: append(t.key.raw[:0], row.RawKey...)}
		c.Keys++
	}
	t.key.Entries++
	t.key.Bytes += size
	return nil
}

func (t *tally) endKey() {
	rank, _ := slices.BinarySearchFunc(t.LargestKeys, t.key.Bytes, func(k keySize, bytes int64) int {
		return cmp.Or(cmp.Compare(bytes, k.Bytes), -1) // behind its equals
	})
	if t.key.Entries > 0 && rank < t.largest {
		key := t.key
		key.raw = bytes.Clone(key.raw)
		t.LargestKeys = slices.Insert(t.LargestKeys[:min(len(t.LargestKeys), t.largest-1)], rank, key)
	}
}
