package avroblocks

import (
	"bytes"
	"compress/bzip2"
	"compress/flate"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/twmb/avro/ocf"
)

// codecNamed returns a codec that is also an [ocf.BoundedDecompressor]. Those of bzip2 only read.
func codecNamed(name string) (ocf.Codec, error) {
	switch name {
	case "", "null":
		return plain{}, nil
	case "deflate":
		return ocf.DeflateCodec(flate.DefaultCompression), nil
	case "snappy":
		return ocf.SnappyCodec(), nil
	case "zstandard":
		return ocf.ZstdCodec([]zstd.EOption{zstd.WithEncoderConcurrency(1)}, []zstd.DOption{zstd.WithDecoderConcurrency(1)})
	case "bzip2":
		return bzip2Reader{}, nil
	}
	return nil, fmt.Errorf("the Avro file is compressed with %.40q; Weir reads deflate, snappy, zstandard and bzip2", name)
}

type plain struct{}

func (plain) Name() string                                          { return "null" }
func (plain) Compress(src []byte) ([]byte, error)                   { return src, nil }
func (plain) Decompress(src []byte) ([]byte, error)                 { return src, nil }
func (plain) DecompressBounded(src []byte, _ int64) ([]byte, error) { return src, nil }
func (plain) Close() error                                          { return nil }

type bzip2Reader struct{ plain }

func (bzip2Reader) DecompressBounded(src []byte, most int64) ([]byte, error) {
	block, err := io.ReadAll(io.LimitReader(bzip2.NewReader(bytes.NewReader(src)), most+1))
	if int64(len(block)) > most {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", most>>20)
	}
	return block, err
}
