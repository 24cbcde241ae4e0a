package file

import (
	"bytes"
	"runtime"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// compressing bounds the busy gzip writers of one process, each of which takes a megabyte.
var compressing = make(chan struct{}, max(4, runtime.GOMAXPROCS(0)))

var (
	gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
	zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(2), zstd.WithWindowSize(1<<20))
	})
)

func compress(compression Compression, lines []byte) ([]byte, error) {
	switch compression {
	case Gzip:
		compressing <- struct{}{}
		defer func() { <-compressing }()
		var packed bytes.Buffer
		z := gzipWriters.Get().(*gzip.Writer)
		defer gzipWriters.Put(z)
		z.Reset(&packed)
		if _, err := z.Write(lines); err != nil {
			return nil, err
		}
		err := z.Close()
		return packed.Bytes(), err
	case Zstd:
		z, err := zstdEncoder()
		if err != nil {
			return nil, err
		}
		return z.EncodeAll(lines, nil), nil
	default:
		return lines, nil
	}
}
