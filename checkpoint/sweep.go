package checkpoint

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

// Sweep returns a cleanup that deletes what nothing needs any more, also what failed checkpoints
// and earlier attempts left. Call Sweep after a successful [Head.Commit], with the usage from every
// worker's acknowledgements of that checkpoint. The cleanup may run on any goroutine, however
// late, and one that is skipped or fails is made up for by the next.
func (h *Head) Sweep(usages []Usage) func(context.Context) error {
	if h.undecided {
		return func(context.Context) error { return nil }
	}
	usages = append(slices.Clip(usages), h.files.Usage())
	folder, record, needs, data := h.folder, h.record, needsOf(h.record, usages), h.listed
	return func(ctx context.Context) error {
		if err := folder.sweep(ctx, record, needs, data); err != nil {
			return fmt.Errorf("old checkpoint files stay for now: %w", err)
		}
		return nil
	}
}

// sweep lists the state files unless data holds them. Those that came later are left to the next sweep.
func (f *Folder) sweep(ctx context.Context, record *headRecord, needs needs, data listing) error {
	for _, e := range record.Checkpoints {
		m, err := f.loadManifest(ctx, e.Manifest)
		if err != nil {
			return err
		}
		for file := range m.Files() {
			needs.named[file.Name] = true
		}
	}
	manifests, err := f.list(ctx, manifestPrefix)
	if err == nil && data == nil {
		data, err = f.list(ctx, dataPrefix)
	}
	if err != nil {
		return err
	}
	var garbage []string
	for _, objects := range []listing{manifests, data} {
		garbage = append(garbage, slices.DeleteFunc(slices.Sorted(maps.Keys(objects)), needs.spare)...)
	}
	return f.store.Delete(ctx, garbage...)
}

// needs is what one version of the head, and the workers at that time, have use for.
type needs struct {
	attempt, lastID uint64
	named           map[string]bool
	// next holds each worker's first upload after its earliest acknowledgement.
	next map[int]uint64
}

func needsOf(h *headRecord, usages []Usage) needs {
	n := needs{attempt: h.Attempt, lastID: h.LastID, named: map[string]bool{}, next: map[int]uint64{}}
	for _, e := range h.Checkpoints {
		n.named[e.Manifest] = true
	}
	for _, usage := range usages {
		if next, ok := n.next[usage.Worker]; !ok || usage.Next < next {
			n.next[usage.Worker] = usage.Next
		}
		for _, name := range usage.Held {
			n.named[name] = true
		}
	}
	return n
}

func (n needs) spare(name string) bool {
	switch o := originOf(name); {
	case n.named[name], o.kind == foreignObject, o.attempt > n.attempt:
		return true
	case o.attempt < n.attempt:
		return false
	case o.kind == manifestObject:
		return o.serial > n.lastID
	case o.kind == uploadedObject:
		return o.serial >= n.next[o.worker] // all of them, for a worker that has not reported
	default:
		return o.kind == partialObject
	}
}
