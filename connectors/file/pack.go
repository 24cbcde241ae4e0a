package file

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"runtime"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/wholefile"
)

// packing bounds the files that one process packs at once, since each may hold a row group in memory.
var packing = make(chan struct{}, min(4, runtime.GOMAXPROCS(0)))

// pack ends files that need packing. What they hold in memory is never staged as it is.
func (w *writer[T]) pack(files []*openFile) error {
	group, ctx := errgroup.WithContext(w.ctx)
	group.SetLimit(parallelRequests)
	for _, f := range files {
		if f.written == 0 {
			continue
		}
		staged, rest := f.stagedFile, f.lines
		w.buffered -= len(rest)
		// Counting one more segment gives the result a name that no restore of the open file would write.
		f.lines, f.Segments, f.Packed = nil, f.Segments+1, true
		group.Go(func() (err error) {
			f.Size, err = packSegments(ctx, w.store, w.token.joined(f.stagedFile), w.store, w.token, staged, rest)
			return err
		})
	}
	return group.Wait()
}

// packSegments makes target in to hold the file whose staged bytes are f's segments in store, and then rest.
func packSegments(
	ctx context.Context, to objstore.Store, target string, store objstore.Store, t token, f stagedFile, rest []byte,
) (size int64, err error) {
	pack, err := wholefile.PackerOf(f.Packing)
	if err != nil {
		return 0, err
	}
	segments, err := openSegments(ctx, store, t.segments(f), f.Size)
	if err != nil {
		return 0, err
	}
	defer segments.close()
	staged := func() io.Reader {
		return io.MultiReader(io.NewSectionReader(segments, 0, f.Size), bytes.NewReader(rest))
	}
	var result spool
	defer result.close()
	packing <- struct{}{}
	err = writeCompressed(&result, compressions[path.Ext(f.Name)], func(dst io.Writer) error { return pack(dst, staged) })
	<-packing
	if err != nil {
		return 0, fmt.Errorf("writing %s: %w", objstore.Join(to.URL(), f.Name), err)
	}
	return result.size, to.Put(ctx, target, result.content(), result.size)
}

// writeCompressed gives write a buffered writer, whose bytes reach dst compressed.
func writeCompressed(dst io.Writer, compression Compression, write func(io.Writer) error) (err error) {
	var z io.WriteCloser
	switch compression {
	case Gzip:
		z = gzip.NewWriter(dst)
	case Zstd:
		z, err = zstd.NewWriter(dst, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
		if err != nil {
			return err
		}
	default:
		buffered := bufio.NewWriterSize(dst, 32<<10)
		return errors.Join(write(buffered), buffered.Flush())
	}
	return errors.Join(writeCompressed(z, Uncompressed, write), z.Close())
}

// maxSpooled is how much of a packed file waits in memory for its upload.
const maxSpooled = 512 << 10

// A spool holds a file until its size is known: a small one in memory, and any other in a temporary file.
type spool struct {
	memory []byte
	file   *os.File
	size   int64
}

func (s *spool) Write(p []byte) (n int, err error) {
	s.size += int64(len(p))
	if s.size <= maxSpooled {
		s.memory = append(s.memory, p...)
		return len(p), nil
	}
	if s.file == nil {
		s.file, err = os.CreateTemp("", "weir-part-")
		if err != nil {
			return 0, err
		}
		_ = os.Remove(s.file.Name()) // so that a crash leaves nothing; where that is refused, close does it
		if _, err := s.file.Write(s.memory); err != nil {
			return 0, err
		}
		s.memory = nil
	}
	return s.file.Write(p)
}

func (s *spool) content() io.ReaderAt {
	if s.file == nil {
		return bytes.NewReader(s.memory)
	}
	return s.file
}

func (s *spool) close() {
	if s.file != nil {
		_, _ = s.file.Close(), os.Remove(s.file.Name()) // its content has been stored, or is not wanted
	}
}
