package avroblocks

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/weirstream/weir/internal/wholefile"
)

// packing is a staged file whose records are Avro already.
const packing = "avro/1"

func init() {
	wholefile.Register(packing, func(dst io.Writer, staged func() io.Reader) error {
		in, err := OpenStaged(staged())
		if err != nil {
			return err
		}
		return in.Pack(dst, func(dst, record []byte) ([]byte, error) { return append(dst, record...), nil })
	})
}

// maxRecord leaves room in a block for the records before it, and for compression that gains nothing.
const maxRecord = maxBlock / 2

// A header is the line of JSON that a staged file starts with. Each record follows its length, in four bytes.
type header struct {
	Codec  string `json:"codec"`
	Schema string `json:"schema"`
}

var codecNames = map[string]string{"": "snappy", "Snappy": "snappy", "None": "null", "Gzip": "deflate", "Zstd": "zstandard"}

// Encoding returns how the file sink writes the records that encode appends. A mistake refuses the job.
func Encoding[T any](schema string, mistake error, encode func(dst []byte, v T) ([]byte, error)) *wholefile.Encoding[T] {
	return &wholefile.Encoding[T]{
		Format: "Avro", Packing: packing,
		Header: func(compression string) ([]byte, error) {
			codec, known := codecNames[compression]
			if !known {
				return nil, fmt.Errorf("compression is %q; use Snappy, Zstd, Gzip or None for Avro", compression)
			}
			line, err := json.Marshal(header{codec, schema})
			return append(line, '\n'), errors.Join(mistake, err)
		},
		Append: func(dst []byte, v T) ([]byte, error) {
			out, err := encode(append(dst, 0, 0, 0, 0), v)
			if err != nil {
				return dst, err
			}
			size := len(out) - len(dst) - 4
			if size > maxRecord {
				return dst, fmt.Errorf("the record is larger than the limit of %d MiB", maxRecord>>20)
			}
			binary.BigEndian.PutUint32(out[len(dst):], uint32(size))
			return out, nil
		},
	}
}

// Staged reads a file that an [Encoding] has staged.
type Staged struct {
	// Schema is the one that Pack writes.
	Schema string
	codec  string
	in     *bufio.Reader
}

var errStaged = errors.New("the staged Avro output is damaged")

// OpenStaged reads a staged file's header.
func OpenStaged(staged io.Reader) (*Staged, error) {
	in := bufio.NewReaderSize(staged, 64<<10)
	line, err := in.ReadBytes('\n')
	if err != nil {
		return nil, err
	}
	var h header
	if err := json.Unmarshal(line, &h); err != nil {
		return nil, errStaged
	}
	return &Staged{h.Schema, h.Codec, in}, nil
}

// Each passes on the records, whose bytes are reused.
func (s *Staged) Each(use func(record []byte) error) error {
	var length [4]byte
	var record []byte
	for {
		if _, err := io.ReadFull(s.in, length[:]); err == io.EOF { // a wrapped EOF is a broken connection
			return nil
		} else if err != nil {
			return err
		}
		size := int(binary.BigEndian.Uint32(length[:]))
		if size > maxRecord {
			return errStaged
		}
		record = slices.Grow(record[:0], size)[:size]
		if _, err := io.ReadFull(s.in, record); err != nil {
			return fmt.Errorf("the staged Avro output cannot be read: %w", err)
		}
		if err := use(record); err != nil {
			return err
		}
	}
}

// Pack writes the container file. Encode appends a staged record to dst, as Avro.
func (s *Staged) Pack(dst io.Writer, encode func(dst, record []byte) ([]byte, error)) error {
	codec, err := codecNamed(s.codec)
	if err != nil {
		return err
	}
	// The writer encodes nothing itself, so it needs only the text of the schema.
	container, err := ocf.NewWriter(dst, avro.MustParse(`"null"`), ocf.WithSchema(s.Schema), ocf.WithCodec(codec))
	if err != nil {
		return err
	}
	var encoded []byte
	err = s.Each(func(record []byte) (err error) {
		encoded, err = encode(encoded[:0], record)
		if err == nil {
			_, err = container.Write(encoded)
		}
		return err
	})
	return cmp.Or(err, container.Close())
}
