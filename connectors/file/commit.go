package file

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/internal/objstore"
)

// A commit publishes the tokens of one attempt in three steps, each of which can be repeated.
//
//  1. Each file is joined or packed from its segments: in a bucket under its own name, on disk or HDFS still hidden.
//  2. A receipt says so, and from then on step 1 is skipped, whatever consumers do with the files.
//  3. The segments are deleted, and on disk or HDFS the file is renamed.
//
// So there a file appears at most once. A bucket has no rename: if the lead dies between steps 1 and 2,
// and a consumer takes the file away before the restore, it appears again under the same name.
type commit struct {
	store  objstore.Store
	tokens []token
	// done holds the barriers of the receipts found, by the start of their names.
	done map[string][]uint64
}

func (s *sink[T]) Commit(ctx context.Context, tokens [][]byte) error {
	return s.eachCommit(ctx, tokens, func(c *commit) error { return c.run(ctx, c.join) })
}

// eachCommit calls use with the tokens of each attempt.
func (s *sink[T]) eachCommit(ctx context.Context, tokens [][]byte, use func(*commit) error) error {
	byAttempt := map[[2]string][]token{}
	for _, data := range tokens {
		var t token
		if err := json.Unmarshal(data, &t); err != nil || t.Staging == "" {
			return errors.New("the checkpoint holds uncommitted output that is not a file sink's; restore it with the sink that wrote it")
		}
		key := [2]string{t.Root, t.Staging}
		byAttempt[key] = append(byAttempt[key], t)
	}
	for _, tokens := range byAttempt {
		store, err := s.storeOf(ctx, tokens[0])
		if err != nil {
			return err
		}
		if err := use(&commit{store: store, tokens: tokens}); err != nil {
			return err
		}
	}
	return nil
}

// storeOf finds a token's output, also after the sink's path was edited or its folder moved.
func (s *sink[T]) storeOf(ctx context.Context, t token) (objstore.Store, error) {
	current, err := s.s3.open(s.path)
	if err != nil || current.URL() == t.Root {
		return current, err
	}
	for _, err := range current.List(ctx, t.Staging) {
		return current, err
	}
	return s.s3.open(t.Root)
}

func (c *commit) readReceipts(ctx context.Context) error {
	c.done = map[string][]uint64{}
	for receipt, err := range c.store.List(ctx, c.tokens[0].Staging+receiptFolder) {
		if err != nil {
			return err
		}
		cut := strings.LastIndexByte(receipt.Name, '.') + 1
		if barrier, err := strconv.ParseUint(receipt.Name[cut:], 10, 64); err == nil {
			c.done[receipt.Name[:cut]] = append(c.done[receipt.Name[:cut]], barrier)
		}
	}
	return nil
}

// A fileStep does one step of a commit for one file.
type fileStep func(context.Context, token, stagedFile) error

// run takes the three steps, of which join is the first.
func (c *commit) run(ctx context.Context, join fileStep) error {
	if err := c.readReceipts(ctx); err != nil {
		return err
	}
	var fresh []token
	for _, t := range c.tokens {
		if len(t.Files) > 0 && c.doneUpTo(t.receipts(t.Open)) < t.Barrier {
			fresh = append(fresh, t)
		}
	}
	if err := eachFile(ctx, fresh, join); err != nil {
		return err
	}
	if err := c.writeReceipts(ctx, fresh); err != nil {
		return err
	}
	if err := eachFile(ctx, c.tokens, c.finish); err != nil {
		return err
	}
	return errors.Join(c.mark(ctx), c.markSuccess(ctx))
}

func (c *commit) doneUpTo(receipts string) (barrier uint64) {
	for _, b := range c.done[receipts] {
		barrier = max(barrier, b)
	}
	return barrier
}

func eachFile(ctx context.Context, tokens []token, do fileStep) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for _, t := range tokens {
		for _, f := range t.Files {
			group.Go(func() error { return do(ctx, t, f) })
		}
	}
	return group.Wait()
}

func (c *commit) join(ctx context.Context, t token, f stagedFile) error {
	if exists, err := c.exists(ctx, f.Name); exists || err != nil {
		return err
	}
	err := assemble(ctx, c.store, c.target(t, f), c.store, t, f)
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errWrongSize) {
		return err
	}
	if t.Open && c.doneUpTo(t.receipts(false)) > t.Barrier {
		return nil // the job went back to an older checkpoint, and a later one has committed this file
	}
	// A former lead that was paused, or a job that started from a copy, may be in this very commit.
	if !f.isItsSegment() && !f.Packed {
		if joined, err := c.exists(ctx, c.target(t, f)); joined || err != nil {
			return err
		}
	}
	if exists, err := c.exists(ctx, f.Name); exists || err != nil {
		return err
	}
	return c.lost(f, err)
}

// target is where a file is joined.
func (c *commit) target(t token, f stagedFile) string {
	if c.store.CanMove() {
		return t.joined(f)
	}
	return f.Name
}

func (c *commit) lost(f stagedFile, err error) error {
	return fmt.Errorf("output is lost: the %d bytes staged for %s were changed or deleted before their commit (%w); "+
		"put them back, or create that file, empty, to go on without them", f.Size, objstore.Join(c.store.URL(), f.Name), err)
}

func (c *commit) exists(ctx context.Context, name string) (bool, error) {
	_, err := c.store.Stat(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// writeReceipts leaves one receipt per writer and kind, which covers the earlier barriers too.
func (c *commit) writeReceipts(ctx context.Context, tokens []token) error {
	newest := map[string]uint64{}
	for _, t := range tokens {
		newest[t.receipts(t.Open)] = max(newest[t.receipts(t.Open)], t.Barrier)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for receipts, barrier := range newest {
		group.Go(func() error {
			if err := c.store.Put(ctx, fmt.Sprint(receipts, barrier), bytes.NewReader(nil), 0); err != nil {
				return err
			}
			var older []string
			for _, b := range c.done[receipts] {
				older = append(older, fmt.Sprint(receipts, b))
			}
			return c.store.Delete(ctx, older...)
		})
	}
	return group.Wait()
}

func (c *commit) finish(ctx context.Context, t token, f stagedFile) error {
	renames := c.store.CanMove()
	if !renames || !f.isItsSegment() {
		spent := t.segments(f)
		if f.Packed && !renames {
			spent = append(spent, t.joined(f))
		}
		if err := c.store.Delete(ctx, spent...); err != nil || !renames {
			return err
		}
	}
	if !objstore.ValidName(f.Name) {
		return fmt.Errorf("the checkpoint names the output file %q, which is not inside %s", f.Name, c.store.URL())
	}
	if staged, err := c.exists(ctx, t.joined(f)); !staged {
		return err
	}
	if committed, err := c.exists(ctx, f.Name); committed || err != nil {
		return errors.Join(err, c.store.Delete(ctx, t.joined(f)))
	}
	err := c.store.Move(ctx, t.joined(f), f.Name)
	if errors.Is(err, fs.ErrNotExist) {
		if renamed, _ := c.exists(ctx, f.Name); renamed { // by another that is in this commit
			return nil
		}
	}
	return err
}
