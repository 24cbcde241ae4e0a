package checkpoint

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/objstore"
)

// A Head is one attempt's right to complete checkpoints, which lasts until the next claim.
//
// When a change fails with an error other than [ErrFenced], it is undecided: it may count or not,
// and the next change that succeeds settles that. Until then [Head.Sweep] deletes nothing.
type Head struct {
	folder   *Folder
	revision string
	retain   int
	manifest *Manifest
	restored control.Restored

	// record is the head as this attempt last wrote it.
	record *headRecord
	// lastTried is the highest ID that was given to Commit.
	lastTried uint64
	undecided bool

	// files uploads split files, and shelved names those that storage is sure to have.
	files   *Files
	shelved map[string]bool
	// listed is what the last Commit found under data/, which saves [Head.Sweep] a listing.
	listed listing
}

// Attempt returns the attempt's number. It starts at 1, and rises with each claim on the folder.
func (h *Head) Attempt() uint64 { return h.record.Attempt }

// JobUID returns the claim's UID or, outside a cluster, one that lasts as long as the folder.
func (h *Head) JobUID() string { return h.record.Owner.UID }

// FormerUIDs lists the jobs that owned the folder before, oldest first.
func (h *Head) FormerUIDs() []string { return slices.Clone(h.record.Former) }

// Manifest returns the checkpoint to restore, or nil. All its files are in the claimed folder.
func (h *Head) Manifest() *Manifest { return h.manifest }

// Restored says where the attempt's state came from.
func (h *Head) Restored() control.Restored { return h.restored }

// NextID returns the lowest ID that [Head.Commit] takes.
func (h *Head) NextID() uint64 { return max(h.record.LastID, h.lastTried) + 1 }

// Commit completes a checkpoint whose files are uploaded, and lets the oldest retained one go.
// It sets m's Format, Attempt, Revision and Origin. Sinks may commit only after it has returned nil.
// It moves many splits into files, and needs the content of those that m has.
// If storage lacks any of the files, it fails with a [*LostError] and the checkpoint does not count.
func (h *Head) Commit(ctx context.Context, m *Manifest) error {
	return h.commit(ctx, m, func() (err error) {
		h.listed, err = h.folder.checkPresent(ctx, slices.Collect(m.Files()))
		return err
	})
}

// Restate is [Head.Commit] for a checkpoint with the files of the one just committed, which it does not look for again.
func (h *Head) Restate(ctx context.Context, m *Manifest) error {
	return h.commit(ctx, m, func() error { return nil })
}

func (h *Head) commit(ctx context.Context, m *Manifest, checkFiles func() error) error {
	m.Format, m.Attempt, m.Revision, m.Origin = Format, h.Attempt(), h.revision, h.folder.URL()
	h.lastTried = max(h.lastTried, m.ID)
	for source := range sourcesOf(m.Steps) {
		if err := h.shelveSplits(ctx, source); err != nil {
			return err
		}
	}
	e := entry{ID: m.ID, Manifest: manifestName(m.Attempt, m.ID), Revision: m.Revision}
	var meanwhile errgroup.Group // while the head is read
	meanwhile.Go(func() error { return h.folder.putManifest(ctx, e.Manifest, m) })
	meanwhile.Go(checkFiles)
	err := h.change(ctx, func(next *headRecord) error {
		if err := meanwhile.Wait(); err != nil {
			return err
		}
		if err := next.add(e); err != nil {
			return err
		}
		next.trim(h.retain)
		return nil
	})
	_ = meanwhile.Wait() // its error has counted above, or an earlier one has
	h.folder.forgetOthers(h.record)
	h.shelved = nil // after a failure, no one can say which checkpoint keeps them
	if err == nil {
		h.shelved = splitFileNames(m)
	}
	return err
}

// Check returns [ErrFenced] if another attempt has claimed the head. It writes nothing.
func (h *Head) Check(ctx context.Context) error {
	stored, err := h.folder.readHead(ctx)
	if err != nil {
		return err
	}
	return stored.fences(h.record, h.folder.URL())
}

// Pin keeps a retained checkpoint until [Head.Unpin] or the next claim. Pinning again for the same savepoint moves the pin.
func (h *Head) Pin(ctx context.Context, id uint64, savepointID string) error {
	return h.change(ctx, func(next *headRecord) error { return next.pin(id, savepointID) })
}

// Unpin drops a savepoint's pin, if it has one.
func (h *Head) Unpin(ctx context.Context, savepointID string) error {
	return h.change(ctx, func(next *headRecord) error {
		delete(next.Pins, savepointID)
		next.trim(h.retain)
		return nil
	})
}

// change edits the head as it is stored, which may be the result of a write that was undecided.
// Reading it first also covers MinIO, which accepts any If-Match on a missing key.
func (h *Head) change(ctx context.Context, edit func(next *headRecord) error) error {
	h.undecided = true
	var err error
	for range raceTries {
		err = h.tryChange(ctx, edit)
		if !errors.Is(err, objstore.ErrConflict) {
			break
		}
	}
	return err
}

func (h *Head) tryChange(ctx context.Context, edit func(next *headRecord) error) error {
	stored, err := h.folder.readHead(ctx)
	if errors.Is(err, objstore.ErrNotFound) {
		return h.folder.missing(stored.name())
	}
	if err != nil {
		return err
	}
	if err := stored.fences(h.record, h.folder.URL()); err != nil {
		return err
	}
	next := stored.clone()
	if err := edit(next); err != nil {
		return err
	}
	if _, err := h.folder.swapHead(ctx, stored, next); err != nil {
		return err
	}
	h.record, h.undecided = next, false
	return nil
}
