package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/stream"
)

// Inherit commits a copy of each file that another job had open. The copy has a name of its own,
// so the other job can still finish the original.
func (s *sink[T]) Inherit(ctx context.Context, heir stream.Attempt, tokens [][]byte) error {
	store, err := s.s3.open(s.path)
	if err != nil {
		return err
	}
	return s.eachCommit(ctx, tokens, func(theirs *commit) error {
		if err := theirs.readReceipts(ctx); err != nil {
			return err
		}
		// No writer has attempt 0, and every later attempt finds the receipts there.
		staging := attemptFolder(heir.JobUID, heir.Step, 0)
		for _, t := range theirs.tokens {
			own := token{Staging: staging, Writer: t.Writer, Barrier: t.Barrier, Marker: t.Marker}
			if t.Pending != "" {
				own.Pending = pendingFolder(heir.Step)
			}
			originals := map[int]stagedFile{}
			for _, f := range t.Files {
				originals[f.Number] = f
				copied := stagedFile{Name: copyName(f), Number: f.Number, Segments: 1, Size: f.Size, Due: f.Due}
				own.Files = append(own.Files, copied)
			}
			ours := &commit{store: store, tokens: []token{own}}
			err := ours.run(ctx, func(ctx context.Context, own token, f stagedFile) error {
				if exists, err := ours.exists(ctx, f.Name); exists || err != nil {
					return err
				}
				return theirs.copyUncommitted(ctx, t, originals[f.Number], store, ours.target(own, f))
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// copyName is the name of a file's copy, which says how many segments it has.
func copyName(f stagedFile) string {
	folder, base := path.Split(f.Name)
	number := strings.LastIndexByte(base, '-')
	stem, extension, _ := strings.Cut(base[number+1:], ".")
	return fmt.Sprintf("%s%s%s-%d.%s", folder, base[:number+1], stem, f.Segments, extension)
}

// copyUncommitted joins an open file's segments in another store, unless its records have been committed.
func (c *commit) copyUncommitted(ctx context.Context, t token, f stagedFile, to objstore.Store, target string) error {
	if committed, err := c.committed(ctx, f); committed || err != nil {
		return err
	}
	joinErr := assemble(ctx, to, target, c.store, t, f)
	if !errors.Is(joinErr, fs.ErrNotExist) && !errors.Is(joinErr, errWrongSize) {
		return joinErr
	}
	// A commit deletes the segments, but only after its receipt.
	if err := c.readReceipts(ctx); err != nil {
		return err
	}
	if c.doneUpTo(t.receipts(true)) >= t.Barrier || c.doneUpTo(t.receipts(false)) > t.Barrier {
		return c.finishJoined(ctx, t, f)
	}
	if committed, err := c.committed(ctx, f); committed || err != nil {
		return err
	}
	return c.lost(f, joinErr)
}

// finishJoined renames a file whose job died after it had joined the file on disk and deleted the segments.
func (c *commit) finishJoined(ctx context.Context, t token, f stagedFile) error {
	if !c.store.CanMove() {
		return nil
	}
	for object, err := range c.store.List(ctx, t.joinedPrefix(f)) {
		if err != nil {
			return err
		}
		f.Segments, err = strconv.Atoi(strings.TrimPrefix(object.Name, t.joinedPrefix(f)))
		if err == nil {
			return c.finish(ctx, t, f)
		}
	}
	return nil
}

// committed reports whether an open file is visible, as itself or as a copy.
func (c *commit) committed(ctx context.Context, f stagedFile) (bool, error) {
	for _, name := range []string{f.Name, copyName(f)} {
		if exists, err := c.exists(ctx, name); exists || err != nil {
			return exists, err
		}
	}
	return false, nil
}

// Destination is the same for all sinks that write into one folder.
func (s *sink[T]) Destination() string {
	store, err := s.s3.open(s.path)
	if err != nil {
		return ""
	}
	return store.URL()
}

// OldestUncommitted finds what any job's sink of that name staged first in that attempt, and has not committed.
// It returns the folder that holds it, and a time by which it had been written.
func (s *sink[T]) OldestUncommitted(ctx context.Context, step string, attempt uint64) (string, time.Time, error) {
	store, err := s.s3.open(s.path)
	if err != nil {
		return "", time.Time{}, err
	}
	var oldest objstore.Info
	for object, err := range store.List(ctx, strings.TrimSuffix(sinkFolder("", step), "/")) {
		if err != nil {
			return "", time.Time{}, err
		}
		staged := path.Base(path.Dir(object.Name)) == strconv.FormatUint(attempt, 10) && object.Size > 0
		if staged && (oldest.Name == "" || object.Modified.Before(oldest.Modified)) {
			oldest = object
		}
	}
	if oldest.Name == "" {
		return "", time.Time{}, nil
	}
	if !isLocal(store.URL()) {
		oldest.Modified = oldest.Modified.Add(time.Second) // S3 leaves out the fraction
	}
	return objstore.Join(store.URL(), path.Dir(oldest.Name)), oldest.Modified, nil
}
