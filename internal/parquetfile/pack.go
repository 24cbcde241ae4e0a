package parquetfile

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/weirstream/weir/internal/wholefile"
)

const packing = "parquet/1"

func init() { wholefile.Register(packing, pack) }

// A header is the line of JSON that a staged file starts with.
type header struct {
	Compression string `json:"compression,omitempty"`
	Record      Field  `json:"record"`
}

// Encoding returns how the file sink writes records that stage appends as a struct. A mistake in the columns
// refuses the job.
func Encoding[T any](columns []Field, open bool, stage func(dst []byte, v T) ([]byte, error)) *wholefile.Encoding[T] {
	schema, mistake := NewSchema(columns, open)
	return &wholefile.Encoding[T]{
		Format: "Parquet", Packing: packing,
		Header: func(compression string) ([]byte, error) {
			if _, err := codecOf(compression); err != nil || mistake != nil {
				return nil, errors.Join(mistake, err)
			}
			line, err := json.Marshal(header{compression, schema.root})
			return append(line, '\n'), err
		},
		Append: func(dst []byte, v T) ([]byte, error) {
			staged, err := stage(dst, v)
			if err != nil {
				return dst, err
			}
			return staged, schema.Check(staged[len(dst):])
		},
	}
}

// pack reads the staged file twice if types have to be inferred.
func pack(dst io.Writer, staged func() io.Reader) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errStaged, cause)
		}
	}()
	r := bufio.NewReaderSize(staged(), 32<<10)
	line, err := r.ReadBytes('\n')
	if err != nil {
		return err
	}
	var h header
	if err := json.Unmarshal(line, &h); err != nil {
		return errStaged
	}
	settled := h.Record
	if !settled.isSettled() {
		settled, err = infer(h.Record, r)
		if err != nil {
			return err
		}
		r.Reset(staged())
		if _, err := r.Discard(len(line)); err != nil {
			return err
		}
	}
	w, err := newWriter(dst, h.Record, settled, h.Compression)
	if err != nil {
		return err
	}
	if err := eachRecord(r, w.Write); err != nil {
		return err
	}
	return w.Close()
}

func infer(declared Field, r *bufio.Reader) (Field, error) {
	s, columnsLeft := newSurvey(declared), maxInferred
	err := eachRecord(r, func(record []byte) error {
		s.see((*items)(&record).next(), 0, &columnsLeft)
		return nil
	})
	return s.settled(), err
}

func eachRecord(r *bufio.Reader, use func(record []byte) error) error {
	var record []byte
	for {
		head, err := r.Peek(headSize)
		if len(head) == 0 && err == io.EOF { // a wrapped EOF is a broken connection, not the end
			return nil
		}
		if err != nil {
			return err
		}
		size := headSize + int(binary.LittleEndian.Uint32(head[1:]))
		record = slices.Grow(record[:0], size)[:size]
		if _, err := io.ReadFull(r, record); err != nil {
			return err
		}
		if err := use(record); err != nil {
			return err
		}
	}
}
