package checkpoint

import (
	"context"
	"fmt"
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
	folder, record, needs := h.folder, h.record, needsOf(h.record, usages)
	return func(ctx context.Context) error {
		if err := folder.sweep(ctx, record, needs); err != nil {
			return fmt.Errorf("old checkpoint files stay for now: %w", err)
		}
		return nil
	}
}

func (f *Folder) sweep(ctx context.Context, record *headRecord, needs needs) error {
	for _, e := range record.Checkpoints {
		m, err := f.loadManifest(ctx, e.Manifest)
		if err != nil {
			return err
		}
		for file := range m.Files() {
			needs.named[file.Name] = true
		}
	}
	var garbage []string
	for _, prefix := range []string{manifestPrefix, dataPrefix} {
		for object, err := range f.store.List(ctx, prefix) {
			if err != nil {
				return err
			}
			if !needs.spare(object.Name) {
				garbage = append(garbage, object.Name)
			}
		}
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
