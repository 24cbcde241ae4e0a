// Package inspect reads and rewrites stored state without the job's code. It is not part of Weir's Go API.
//
// It changes nothing that it reads, and its memory does not grow with the state.
// A [Snapshot] belongs to one goroutine.
package inspect

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/statebackend/internal/cold"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
	"github.com/weirstream/weir/statebackend/internal/disk"
)

const blockCacheBytes, diskCacheBytes = 16 << 20, 512 << 20

// Snapshot is a checkpoint or savepoint, open for reading.
type Snapshot struct {
	manifest *checkpoint.Manifest
	files    *checkpoint.Files
	dir      string
	shared   cold.Shared
}

// Open reads nothing yet. The snapshot caches what it fetches in a temporary directory.
func Open(files *checkpoint.Files, manifest *checkpoint.Manifest) (*Snapshot, error) {
	dir, err := os.MkdirTemp("", "weir-state-")
	if err != nil {
		return nil, err
	}
	cache, err := disk.Open(dir, diskCacheBytes)
	if err != nil {
		return nil, err
	}
	shared := cold.Shared{Disk: cache, Blocks: pebble.NewCache(blockCacheBytes), Logger: slog.New(slog.DiscardHandler)}
	return &Snapshot{manifest: manifest, files: files, dir: dir, shared: shared}, nil
}

// Close removes the temporary directory.
func (s *Snapshot) Close() error {
	s.shared.Blocks.Unref()
	return os.RemoveAll(s.dir)
}

// Fetched counts the bytes of keyed state read from storage.
func (s *Snapshot) Fetched() int64 { return s.shared.Disk.Fetched() }

// Scan visits all rows of a step, one of the manifest's: keyed ones by key group, then operator
// state by task. A row lasts only for its visit.
func (s *Snapshot) Scan(ctx context.Context, step *checkpoint.Step, visit func(*Row) error) error {
	err := s.scanKeyed(ctx, step, func(r *reader, key, value []byte) error { return r.show(key, value, visit) })
	if err != nil {
		return err
	}
	for task, part := range step.Parts {
		for i, state := range step.States {
			for _, file := range part.Operator[state.Name] {
				if err := s.scanOperator(ctx, file, Row{State: &step.States[i], Group: -1, Task: task}, visit); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *Snapshot) scanKeyed(ctx context.Context, step *checkpoint.Step, visit func(r *reader, key, value []byte) error) error {
	for task, part := range step.Parts {
		if len(part.Tablets) == 0 {
			continue
		}
		r, err := s.open(ctx, step, task, part.Groups)
		if err != nil {
			return err
		}
		for group := part.Groups.Start; group < part.Groups.End && err == nil; group++ {
			err = r.scan(coldrow.GroupStart(group), func(key, value []byte) error { return visit(r, key, value) })
		}
		r.store.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Snapshot) scanOperator(ctx context.Context, file checkpoint.File, r Row, visit func(*Row) error) error {
	var data bytes.Buffer
	if err := s.files.Download(ctx, file, &data); err != nil {
		return err
	}
	width := 1
	if r.State.MapKey != nil {
		width = 2
	}
	fields, err := coldrow.Fields(data.Bytes())
	if err != nil || len(fields)%width != 0 {
		return fmt.Errorf("%s: %w", file.Name, coldrow.ErrMalformed)
	}
	for item := range slices.Chunk(fields, width) {
		r.value = item[width-1]
		if width == 2 {
			r.mapKey = item[0]
		}
		r.Size = len(r.mapKey) + len(r.value)
		if err := visit(&r); err != nil {
			return err
		}
	}
	return nil
}

// Get visits the values, map entries and list elements of one key, which is given as JSON, in all
// namespaces. It reads only the blocks that may hold them. Timers are stored by time, and are left out.
func (s *Snapshot) Get(ctx context.Context, step *checkpoint.Step, keyJSON string, visit func(*Row) error) error {
	if step.Key == nil {
		return fmt.Errorf("step %q has no keys", step.Name)
	}
	key, err := codec.KeyFromJSON(*step.Key, keyJSON)
	if err != nil {
		return err
	}
	group := keygroup.Of(keygroup.Hash(key), s.manifest.MaxParallelism)
	task := slices.IndexFunc(step.Parts, func(part checkpoint.Part) bool { return part.Groups.Contains(group) })
	if task < 0 {
		return nil
	}
	r, err := s.open(ctx, step, task, keygroup.Range{Start: group, End: group + 1})
	if err != nil {
		return err
	}
	defer r.store.Close()
	for _, state := range step.States {
		prefix := coldrow.AppendField(coldrow.AppendPrefix(nil, group, state.ID), key)
		if err := r.scan(prefix, func(key, value []byte) error { return r.show(key, value, visit) }); err != nil {
			return err
		}
	}
	return nil
}

// reader reads the keyed rows of one part.
type reader struct {
	ctx   context.Context
	store *cold.Store
	step  *checkpoint.Step
	task  int
	// now is the snapshot's time by each clock.
	now [coldrow.EventClock + 1]int64
	row Row
}

func (s *Snapshot) open(ctx context.Context, step *checkpoint.Step, task int, groups keygroup.Range) (*reader, error) {
	if step.Key == nil {
		return nil, fmt.Errorf("step %q has keyed state but no key type, so the manifest is damaged", step.Name)
	}
	store, err := cold.Open(ctx, cold.Config{Shared: &s.shared, Groups: groups, Stored: step, Source: s.files, ReadOnly: true})
	r := &reader{ctx: ctx, store: store, step: step, task: task}
	r.now[coldrow.ProcessingClock] = eventtime.FromTime(s.manifest.Time)
	r.now[coldrow.EventClock] = min(step.Parts[task].Watermark, step.Parts[task].EarliestEventTimer)
	return r, err
}

func (r *reader) scan(prefix []byte, visit func(key, value []byte) error) error {
	return r.store.Scan(prefix, coldrow.After(prefix), func(at cold.Cursor) (bool, error) {
		value, err := at.ValueAndErr()
		if err == nil {
			err = r.ctx.Err()
		}
		if err == nil {
			err = visit(at.Key(), value)
		}
		return true, err
	})
}

func (r *reader) expired(state uint16, value coldrow.Value) bool {
	expiry := r.store.Notes().Expiry[state]
	return expiry.Clock <= coldrow.EventClock && expiry.Expired(expiry.StampOf(value), r.now[expiry.Clock])
}
