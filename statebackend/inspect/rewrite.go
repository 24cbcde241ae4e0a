package inspect

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/statebackend/internal/cold"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
	"github.com/weirstream/weir/statebackend/internal/disk"
)

const rewriteBufferBytes = 16 << 20

// Rewrite copies the state to dest row by row, with its keys in that many key groups, and returns the
// copy's manifest. Deleted rows are always left behind, and with purge so are expired ones.
// It needs temporary disk space for the largest step.
func (s *Snapshot) Rewrite(ctx context.Context, dest *checkpoint.Files, maxParallelism int, purge bool) (*checkpoint.Manifest, error) {
	if maxParallelism < 1 || maxParallelism > keygroup.MaxCount {
		return nil, fmt.Errorf("maxParallelism is %d; it must lie between 1 and %d", maxParallelism, keygroup.MaxCount)
	}
	copied := *s.manifest
	copied.MaxParallelism, copied.Steps = maxParallelism, slices.Clone(copied.Steps)
	for i := range copied.Steps {
		if source := copied.Steps[i].Source; source != nil {
			copied.Steps[i].Source = source.Inlined()
		}
		if len(copied.Steps[i].Parts) == 0 {
			continue
		}
		parts, err := s.rewriteStep(ctx, &s.manifest.Steps[i], dest, keygroup.Range{End: maxParallelism}, purge)
		if err != nil {
			return nil, err
		}
		copied.Steps[i].Parts = parts
	}
	return &copied, nil
}

// rewriteStep gives all keyed state to the first part. The others keep their operator state.
func (s *Snapshot) rewriteStep(ctx context.Context, step *checkpoint.Step, dest *checkpoint.Files, groups keygroup.Range, purge bool) (parts []checkpoint.Part, err error) {
	parts = slices.Clone(step.Parts)
	first := &parts[0]
	for i, part := range step.Parts {
		first.Watermark = min(first.Watermark, part.Watermark)
		first.EarliestEventTimer = min(first.EarliestEventTimer, part.EarliestEventTimer)
		first.EarliestProcessingTimer = min(first.EarliestProcessingTimer, part.EarliestProcessingTimer)
		parts[i].Groups, parts[i].Tablets = keygroup.Range{Start: groups.End, End: groups.End}, nil
		parts[i].Operator, err = s.copyOperatorState(ctx, part.Operator, dest)
		if err != nil {
			return nil, err
		}
	}
	first.Groups = groups
	first.Tablets, err = s.regroup(ctx, step, dest, groups, purge)
	return parts, err
}

func (s *Snapshot) copyOperatorState(ctx context.Context, states map[string][]checkpoint.File, dest *checkpoint.Files) (map[string][]checkpoint.File, error) {
	copies := map[string][]checkpoint.File{}
	for name, files := range states {
		for _, file := range files {
			var data bytes.Buffer
			if err := s.files.Download(ctx, file, &data); err != nil {
				return nil, err
			}
			copied, err := dest.Upload(ctx, filepath.Ext(file.Name), bytes.NewReader(data.Bytes()), file.Size)
			if err != nil {
				return nil, err
			}
			copies[name] = append(copies[name], copied)
		}
	}
	return copies, nil
}

func (s *Snapshot) regroup(ctx context.Context, step *checkpoint.Step, dest *checkpoint.Files, groups keygroup.Range, purge bool) (_ []checkpoint.Tablet, err error) {
	shared := s.shared
	shared.Disk, err = disk.Open(filepath.Join(s.dir, "out"), 0)
	if err != nil {
		return nil, err
	}
	defer func() { shared.Disk.Prune(time.Now()) }()
	store, err := cold.Open(ctx, cold.Config{Shared: &shared, Groups: groups, Files: dest, UploadsOnce: true})
	if err != nil {
		return nil, err
	}
	defer store.Close()
	var notes cold.Notes
	var last *reader
	var newKey []byte
	buffer := store.NewBuffer()
	err = s.scanKeyed(ctx, step, func(r *reader, rowKey, data []byte) error {
		if r != last {
			notes.Merge(r.store.Notes())
			last = r
		}
		key, err := coldrow.ParseKey(rowKey)
		if err != nil {
			return err
		}
		if purge && key.State >= coldrow.FirstState {
			if value, err := coldrow.ParseValue(data); err != nil || r.expired(key.State, value) {
				return err
			}
		}
		newKey = coldrow.AppendPrefix(newKey[:0], keygroup.Of(keygroup.Hash(key.Key), groups.End), key.State)
		newKey = append(newKey, rowKey[coldrow.PrefixLen:]...)
		buffer.Put(newKey, data, false)
		if buffer.Len() < rewriteBufferBytes {
			return nil
		}
		store.Submit(buffer)
		buffer = store.NewBuffer()
		return store.Await(1)
	})
	if err != nil {
		return nil, err
	}
	store.Submit(buffer)
	return store.Snapshot(notes).Upload(ctx)
}
