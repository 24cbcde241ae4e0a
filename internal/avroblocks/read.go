// Package avroblocks reads and writes the header and the blocks of Avro's container files, and leaves the records
// in them to its callers. What it opens belongs to one goroutine.
package avroblocks

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/weirstream/weir/internal/wholefile"
)

const (
	magic    = "Obj\x01"
	syncSize = 16
	// maxBlock is the most bytes that a block, or an entry of the header, may have.
	maxBlock = 128 << 20
	// maxEmptyRecords is how many records that take no bytes a block may claim to have.
	maxEmptyRecords = 1 << 20
)

var errCut = errors.New("the Avro file is cut short or damaged")

// A Reading reads the records of one file.
type Reading[T, Origin any] struct {
	// Measure returns the size of the record that data starts with.
	Measure func(data []byte) (int, error)
	// Decode gets just one record, whose bytes are reused.
	Decode func(record []byte, at Origin) (T, error)
}

// Decoder returns how the file source reads containers. Bind is called for each reader of a file.
func Decoder[T, Origin any](bind func(*avro.Schema, []wholefile.Folder) Reading[T, Origin]) wholefile.Decoder[T, Origin] {
	return func(f wholefile.File) (wholefile.Contents[T, Origin], error) {
		section := io.NewSectionReader(f, 0, f.Size)
		r := &reader[T, Origin]{section: section, in: bufio.NewReaderSize(section, f.ReadSize)}
		schema, err := r.readHeader()
		if err != nil {
			return nil, err
		}
		r.Reading = bind(schema, f.Folders)
		return r, nil
	}
}

type reader[T, Origin any] struct {
	Reading[T, Origin]
	section   *io.SectionReader
	in        *bufio.Reader
	codecName string
	codec     ocf.Codec
	sync      []byte
	// block has the records that are left of the present one, and count says how many those are.
	block, stored []byte
	count         int64
	// skip counts the records still to be passed over, and passed those of all blocks so far.
	skip, passed int64
}

func (r *reader[T, Origin]) readHeader() (*avro.Schema, error) {
	if start, _ := r.take(nil, int64(len(magic))); string(start) != magic {
		return nil, errors.New("the file is not an Avro container, which starts with Obj; correct the format")
	}
	metadata := map[string]string{}
	for {
		count, err := binary.ReadVarint(r.in)
		if err == nil && count < 0 {
			count = -count
			_, err = binary.ReadVarint(r.in) // their size
		}
		if err != nil {
			return nil, errCut
		}
		if count == 0 {
			break
		}
		for range count {
			key, keyErr := r.takeSized(nil)
			value, valueErr := r.takeSized(nil)
			if err := cmp.Or(keyErr, valueErr); err != nil {
				return nil, err
			}
			metadata[string(key)] = string(value)
		}
	}
	var err error
	r.sync, err = r.take(nil, syncSize)
	if err != nil {
		return nil, err
	}
	r.codecName = metadata["avro.codec"]
	schema, err := avro.Parse(metadata["avro.schema"], avro.WithLaxNames(nil))
	if err != nil {
		return nil, fmt.Errorf("the Avro file's schema is not valid: %w", err)
	}
	return schema, nil
}

func (r *reader[T, Origin]) unread() int64 {
	at, _ := r.section.Seek(0, io.SeekCurrent) // which cannot fail
	return r.section.Size() - at + int64(r.in.Buffered())
}

// take reads bytes into a buffer, if that is large enough.
func (r *reader[T, Origin]) take(buffer []byte, size int64) ([]byte, error) {
	switch {
	case size < 0 || size > r.unread():
		return nil, errCut
	case size > maxBlock:
		return nil, fmt.Errorf("a block of the Avro file is larger than the limit of %d MiB", maxBlock>>20)
	case int64(cap(buffer)) < size:
		buffer = make([]byte, size)
	}
	_, err := io.ReadFull(r.in, buffer[:size])
	return buffer[:size], err
}

func (r *reader[T, Origin]) takeSized(buffer []byte) ([]byte, error) {
	size, err := binary.ReadVarint(r.in)
	if err != nil {
		return nil, errCut
	}
	return r.take(buffer, size)
}

// Pieces leaves a file whole, since only reading all of it tells how many records precede a block.
func (r *reader[T, Origin]) Pieces(int64) ([]wholefile.Piece, error) { return nil, nil }

func (r *reader[T, Origin]) Records(_ wholefile.Piece, _, skip int64) (_ wholefile.Records[T, Origin], err error) {
	r.skip = skip
	r.codec, err = codecNamed(r.codecName)
	return r, err
}

func (r *reader[T, Origin]) Next(at Origin) (v T, err error) {
	for {
		for r.count == 0 {
			if len(r.block) == 0 && r.unread() == 0 {
				return v, io.EOF
			}
			if err := r.readBlock(); err != nil {
				return v, wholefile.Damage{Cause: err}
			}
		}
		size, err := r.Measure(r.block)
		if err != nil {
			return v, wholefile.Damage{Cause: fmt.Errorf("%w: %w", errCut, err)}
		}
		record := r.block[:size]
		r.block, r.count = r.block[size:], r.count-1
		if r.skip == 0 {
			return r.Decode(record, at)
		}
		r.skip--
	}
}

func (r *reader[T, Origin]) readBlock() error {
	count, err := binary.ReadVarint(r.in)
	if err != nil || count < 0 || len(r.block) > 0 {
		return errCut
	}
	r.stored, err = r.takeSized(r.stored)
	if err != nil {
		return err
	}
	if sync, _ := r.take(nil, syncSize); !bytes.Equal(sync, r.sync) {
		return errCut
	}
	r.passed += count
	if count <= r.skip {
		r.skip -= count
		return nil
	}
	r.block, err = r.codec.(ocf.BoundedDecompressor).DecompressBounded(r.stored, maxBlock)
	if err != nil {
		return fmt.Errorf("a block of the Avro file cannot be unpacked: %w", err)
	}
	r.count = count
	if count > int64(len(r.block))+maxEmptyRecords {
		return errCut
	}
	return nil
}

func (r *reader[T, Origin]) Left() (size, records int64) {
	size = r.unread()
	return size, r.count + int64(float64(r.passed)*float64(size)/float64(r.section.Size()-size))
}

func (r *reader[T, Origin]) Close() { _ = r.codec.Close() } // It only frees memory.
