package checkpoint

import (
	"context"
	"errors"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/objstore"
)

// storedHead is one version of the head.
type storedHead struct {
	*headRecord
	version objstore.Version
	// chained means that the head is a chain, of which this is that link.
	chained bool
	link    uint64
}

// name says where the head is, or should be.
func (h storedHead) name() string {
	if h.chained {
		return chainPrefix
	}
	return headName
}

// readHead fails with [objstore.ErrNotFound] if there is no head. The version of a damaged one is returned too.
func (f *Folder) readHead(ctx context.Context) (storedHead, error) {
	data, version, err := f.load(ctx, headName)
	h := storedHead{headRecord: &headRecord{}, version: version}
	if err != nil {
		return h, err
	}
	if err := f.unseal(headName, data, h.headRecord); err != nil || !h.Chained {
		return h, err
	}
	return f.readChain(ctx)
}

// loadHead returns a blank head for a folder that no job has used. A head that has gone missing is damage.
func (f *Folder) loadHead(ctx context.Context) (storedHead, error) {
	h, err := f.readHead(ctx)
	if !errors.Is(err, objstore.ErrNotFound) {
		return h, err
	}
	found, err := f.survey(ctx)
	switch {
	case err != nil:
		return h, err
	case found.savepoint || found.unfinished:
		return h, control.Failf(control.ReasonInvalidJob,
			"%s is a savepoint, which no job may write to; restore from it, and give the job another storage path", f.URL())
	case len(found.ours) == 0:
		return h, nil
	}
	h, err = f.readHead(ctx)
	if errors.Is(err, objstore.ErrNotFound) { // else a job has just started here
		err = f.damaged(h.name(), "is missing, though the folder holds checkpoint files")
	}
	return h, err
}

// rebuildHead returns a head without checkpoints, whose numbers follow all that the folder's names show.
func (f *Folder) rebuildHead(ctx context.Context) (*headRecord, error) {
	found, err := f.survey(ctx)
	h := &headRecord{}
	for _, name := range found.ours {
		o := originOf(name)
		h.Attempt = max(h.Attempt, o.attempt)
		if o.kind == manifestObject {
			h.LastID = max(h.LastID, o.serial)
		}
	}
	return h, err
}

// swapHead replaces old with next. It fails with [objstore.ErrConflict] if another version is in
// place. After any other error the write is undecided: it may have happened, or may yet.
func (f *Folder) swapHead(ctx context.Context, old storedHead, next *headRecord) (storedHead, error) {
	next.Serial = old.Serial + 1
	data, err := seal(next)
	if err != nil {
		return storedHead{}, err
	}
	if old.chained {
		link := old.link + 1
		return storedHead{next, objstore.Version(linkName(link)), true, link}, f.addLink(ctx, link, data)
	}
	version, err := f.swap(ctx, headName, old.version, data)
	if errors.Is(err, objstore.ErrCreateOnly) {
		err = f.cannotReplaceHead()
	}
	return storedHead{headRecord: next, version: version}, err
}

// overtaken reports whether err may be no damage, but the cleanup of a running job that has replaced the head seen.
func (f *Folder) overtaken(ctx context.Context, seen storedHead, err error) bool {
	if !hasReason(err, control.ReasonDamagedState) {
		return false
	}
	now, err := f.readHead(ctx)
	return err == nil && now.version != seen.version
}

// Outdated reports whether err may be no damage, but the cleanup of a running job that no longer retains m.
func (f *Folder) Outdated(ctx context.Context, m *Manifest, err error) bool {
	if m == nil || !hasReason(err, control.ReasonDamagedState) {
		return false
	}
	now, err := f.readHead(ctx)
	_, retained := now.find(m.ID)
	return err == nil && !retained
}
