package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/objstore"
)

// overdueAfter is how late a job's next checkpoint must be for the job to count as stopped.
const overdueAfter = time.Minute

// DeleteJob deletes the head, checkpoints and state files of a job's folder, and no other file. A folder that holds
// nothing counts as deleted. Given the uid of a job, it refuses another's folder. Without, it refuses one in use.
//
// It first empties the head, which fences every attempt. So if it is interrupted,
// the folder is whole or holds no checkpoint, and a second call finishes the work.
func (f *Folder) DeleteJob(ctx context.Context, uid string) error {
	found, err := f.survey(ctx)
	switch {
	case err != nil:
		return err
	case found.savepoint || found.unfinished:
		return fmt.Errorf("%s is a savepoint and not a job's folder, so nothing was deleted", f.URL())
	case !found.head && found.hasFiles():
		return fmt.Errorf("%s is not a job's folder, so nothing was deleted", f.URL())
	case !found.head:
		return nil
	}
	emptied, err := f.emptyHead(ctx, uid)
	if err != nil {
		return err
	}
	found, err = f.survey(ctx)
	if err != nil {
		return err
	}
	// The files of a job that has started here since then have higher attempts.
	old := slices.DeleteFunc(found.ours, func(name string) bool { return originOf(name).attempt > emptied.Attempt })
	if err := f.store.Delete(ctx, old...); err != nil {
		return err
	}
	return f.deleteHead(ctx, emptied)
}

// emptyHead replaces the head with one that names no checkpoint.
func (f *Folder) emptyHead(ctx context.Context, uid string) (storedHead, error) {
	h, err := f.readHead(ctx)
	switch {
	case errors.Is(err, objstore.ErrNotFound) && h.chained: // its links are gone, and so all else is
		return f.swapHead(ctx, h, &headRecord{Writer: nonce()})
	case hasReason(err, control.ReasonDamagedState) && uid == "":
		h.headRecord, err = f.rebuildHead(ctx)
	case err != nil:
	case uid == "":
		err = f.checkStopped(ctx, h)
	case uid != h.Owner.UID:
		err = fmt.Errorf("%s belongs to %s, so nothing was deleted", f.URL(), h.Owner)
	}
	if err != nil {
		return h, err
	}
	h, err = f.swapHead(ctx, h, &headRecord{Owner: h.Owner, Former: h.Former, Attempt: h.Attempt, Writer: nonce()})
	if errors.Is(err, objstore.ErrConflict) {
		err = fmt.Errorf("a job is writing to %s, so nothing was deleted; stop it first", f.URL())
	}
	return h, err
}

// checkStopped fails if the job means to take another checkpoint soon.
func (f *Folder) checkStopped(ctx context.Context, h storedHead) error {
	current, ok := h.current()
	if !ok {
		return nil
	}
	m, err := f.loadManifest(ctx, current.Manifest)
	switch {
	case hasReason(err, control.ReasonDamagedState): // or a running job has replaced it, and then the swap fails
		return nil
	case err != nil:
		return err
	case time.Since(m.NextDue) < overdueAfter:
		return fmt.Errorf("the job in %s may still run, since its next checkpoint is due at %s, so nothing was deleted; "+
			"stop it first, or name its uid, %s, as the owner", f.URL(), m.NextDue.Format(time.RFC3339), h.Owner.UID)
	}
	return nil
}

func (f *Folder) deleteHead(ctx context.Context, emptied storedHead) error {
	chain, err := f.listLinks(ctx)
	if err != nil {
		return err
	}
	now, err := f.readHead(ctx)
	if err != nil {
		return err
	}
	if now.Writer != emptied.Writer {
		return nil // the folder is a new job's
	}
	// One by one and the oldest first, so that no earlier version of the head is ever the last.
	for _, link := range chain {
		if err := f.store.Delete(ctx, linkName(link)); err != nil {
			return err
		}
	}
	return f.store.Delete(ctx, headName)
}
