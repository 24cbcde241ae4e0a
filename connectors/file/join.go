package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/internal/objstore"
)

var errWrongSize = errors.New("their size is wrong")

// assemble makes target in to hold a file that is staged in store.
func assemble(ctx context.Context, to objstore.Store, target string, store objstore.Store, t token, f stagedFile) error {
	if f.Packing != "" && !f.Packed {
		_, err := packSegments(ctx, to, target, store, t, f, nil)
		return err
	}
	segments := t.segments(f)
	if f.Packed {
		segments = []string{t.joined(f)}
	}
	j, err := openSegments(ctx, store, segments, f.Size)
	switch {
	case err != nil:
		return err
	case f.Size == 0:
		return fmt.Errorf("%w: 0 bytes", errWrongSize)
	case target == segments[0]:
		return nil
	case len(segments) == 1:
		return to.Copy(ctx, target, store, segments[0])
	}
	defer j.close()
	return to.Put(ctx, target, j, f.Size)
}

// openSegments checks that the segments add up to size.
func openSegments(ctx context.Context, store objstore.Store, segments []string, size int64) (*joined, error) {
	j := &joined{ctx: ctx, store: store, segments: segments, ends: make([]int64, len(segments)), bodies: map[int64]io.ReadCloser{}}
	var group errgroup.Group
	group.SetLimit(parallelRequests)
	for i, name := range segments {
		group.Go(func() error {
			info, err := store.Stat(ctx, name)
			j.ends[i] = info.Size
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var total int64
	for i := range j.ends {
		total += j.ends[i]
		j.ends[i] = total
	}
	if total != size {
		return nil, fmt.Errorf("%w: %d bytes", errWrongSize, total)
	}
	return j, nil
}

// joined reads segments as one object. Each run of consecutive reads costs one request per segment.
type joined struct {
	ctx      context.Context
	store    objstore.Store
	segments []string
	ends     []int64

	mu sync.Mutex
	// bodies holds open segments by the offset that each would read next.
	bodies map[int64]io.ReadCloser
}

func (j *joined) ReadAt(p []byte, offset int64) (read int, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for read < len(p) {
		i, _ := slices.BinarySearch(j.ends, offset+1)
		if i == len(j.ends) {
			return read, io.EOF
		}
		body, err := j.take(i, offset)
		if err != nil {
			return read, err
		}
		n, err := io.ReadFull(body, p[read:read+int(min(int64(len(p)-read), j.ends[i]-offset))])
		read, offset = read+n, offset+int64(n)
		if _, taken := j.bodies[offset]; err == nil && offset < j.ends[i] && !taken {
			j.bodies[offset] = body
		} else if err := errors.Join(err, body.Close()); err != nil {
			return read, err
		}
	}
	return read, nil
}

// take returns segment i, open at an offset of the whole.
func (j *joined) take(i int, offset int64) (io.ReadCloser, error) {
	if body, open := j.bodies[offset]; open {
		delete(j.bodies, offset)
		return body, nil
	}
	if i > 0 {
		offset -= j.ends[i-1]
	}
	return j.store.Get(j.ctx, j.segments[i], offset, objstore.ToEnd)
}

func (j *joined) close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, body := range j.bodies {
		_ = body.Close() // it was only read
	}
}
