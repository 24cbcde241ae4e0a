package checkpoint

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/objstore"
)

// Latest returns the savepoint in f, or the checkpoint that the job in f would resume from.
// If there is neither, its failure has the reason StateRequired.
func (f *Folder) Latest(ctx context.Context) (m *Manifest, err error) {
	for range raceTries {
		var h storedHead
		h, err = f.readHead(ctx)
		if errors.Is(err, objstore.ErrNotFound) {
			return f.headless(ctx)
		} else if err != nil {
			return nil, err
		}
		current, ok := h.current()
		if !ok {
			return nil, control.Failf(control.ReasonStateRequired, "the job in %s has not completed a checkpoint since it started empty", f.URL())
		}
		m, err = f.loadManifest(ctx, current.Manifest)
		if !f.overtaken(ctx, h, err) {
			break
		}
	}
	return m, err
}

// headless returns the savepoint in a folder without a head, or says what is there instead.
func (f *Folder) headless(ctx context.Context) (*Manifest, error) {
	if _, m, err := f.SavepointID(ctx); m != nil || err != nil {
		return m, err
	}
	found, err := f.survey(ctx)
	switch {
	case err != nil:
		return nil, err
	case found.unfinished:
		return nil, control.Failf(control.ReasonStateRequired, "the savepoint in %s is not complete; wait for it, or use another", f.URL())
	case slices.ContainsFunc(found.ours, func(name string) bool { return originOf(name).kind == manifestObject }):
		return nil, f.missing(headName)
	case len(found.ours) > 0:
		return nil, f.missing(savepointName)
	}
	if job, ok := strings.CutSuffix(found.nested, "/"+headName); ok {
		return nil, control.Failf(control.ReasonStateRequired, "%s is not itself a savepoint or a job's folder; name one below it, such as %q", f.URL(), objstore.Join(f.URL(), job))
	}
	return nil, control.Failf(control.ReasonStateRequired, "%s holds no savepoint and no checkpoint; check the URL, which for a job is <storage>/<namespace>/<name>", f.URL())
}

// Retained lists the IDs of a job's retained checkpoints, oldest first. A savepoint has none.
func (f *Folder) Retained(ctx context.Context) ([]uint64, error) {
	h, err := f.readHead(ctx)
	if errors.Is(err, objstore.ErrNotFound) {
		return nil, nil
	}
	return h.ids(), err
}

// Checkpoint returns the checkpoint with that ID. Where the head is lost or damaged, it goes by the
// names of the manifests, so that state can be salvaged; such a checkpoint may not have completed.
func (f *Folder) Checkpoint(ctx context.Context, id uint64) (*Manifest, error) {
	h, err := f.readHead(ctx)
	if errors.Is(err, objstore.ErrNotFound) || hasReason(err, control.ReasonDamagedState) {
		return f.salvage(ctx, id)
	}
	if err != nil {
		return nil, err
	}
	return f.retained(ctx, h.headRecord, id)
}

func (f *Folder) retained(ctx context.Context, h *headRecord, id uint64) (*Manifest, error) {
	e, ok := h.find(id)
	if !ok {
		return nil, notRetained(f.URL(), id, h.ids())
	}
	return f.loadManifest(ctx, e.Manifest)
}

func (f *Folder) salvage(ctx context.Context, id uint64) (*Manifest, error) {
	var ids []uint64
	if _, m, err := f.SavepointID(ctx); err != nil || m != nil && m.ID == id {
		return m, err
	} else if m != nil {
		ids = append(ids, m.ID)
	}
	found, err := f.survey(ctx)
	if err != nil {
		return nil, err
	}
	best := ""
	for _, name := range found.ours {
		if o := originOf(name); o.kind == manifestObject {
			ids = append(ids, o.serial)
			if o.serial == id && o.attempt >= originOf(best).attempt {
				best = name
			}
		}
	}
	if best == "" {
		slices.Sort(ids)
		return nil, notRetained(f.URL(), id, slices.Compact(ids))
	}
	return f.loadManifest(ctx, best)
}
