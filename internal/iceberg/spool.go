package iceberg

import (
	"bufio"
	"bytes"
	"cmp"
	"container/heap"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"sync/atomic"
)

const (
	// spoolMemory is what all spools of a process may hold before they spill. Each may hold leastMemory.
	spoolMemory, leastMemory = 16 << 20, 256 << 10
	// mostRuns bounds the memory of a merge, in which each run has a buffer.
	mostRuns, runBuffer = 512, 8 << 10
	// placeSize is the memory that a record takes beside its bytes.
	placeSize = 16
)

var openSpools atomic.Int64

// A spool holds records, and gives them back sorted by their keys. Those with equal keys keep their order.
// What does not fit in memory goes to a local file, as sorted runs.
type spool struct {
	memory []byte
	places []place
	file   *os.File
	// runEnds has the offset at which each run in the file ends.
	runEnds []int64
}

// A place says where a record starts in memory, where its key does, and how long the two are.
type place struct{ start, length, keyStart, keyLength uint32 }

func newSpool() *spool {
	openSpools.Add(1)
	return &spool{}
}

func (s *spool) close() {
	openSpools.Add(-1)
	s.reset()
}

func (s *spool) reset() {
	if s.file != nil {
		_ = s.file.Close() // Nothing in it is needed any more.
	}
	*s = spool{}
}

func (s *spool) spilled() int64 {
	if len(s.runEnds) == 0 {
		return 0
	}
	return s.runEnds[len(s.runEnds)-1]
}

func (s *spool) size() int64 { return s.spilled() + int64(len(s.memory)) }

// add takes a record, which is stored as its length, the length of its key, the key and the rest.
func (s *spool) add(key, rest []byte) error {
	start := len(s.memory)
	s.memory = binary.AppendUvarint(s.memory, uint64(len(key)+len(rest)))
	s.memory = binary.AppendUvarint(s.memory, uint64(len(key)))
	keyStart := len(s.memory)
	s.memory = append(append(s.memory, key...), rest...)
	s.places = append(s.places, place{uint32(start), uint32(len(s.memory) - start), uint32(keyStart), uint32(len(key))})
	if int64(len(s.memory)+placeSize*len(s.places)) < max(leastMemory, spoolMemory/openSpools.Load()) {
		return nil
	}
	return s.spill()
}

func (s *spool) writeSorted(to io.Writer) error {
	key := func(p place) []byte { return s.memory[p.keyStart : p.keyStart+p.keyLength] }
	slices.SortFunc(s.places, func(a, b place) int {
		return cmp.Or(bytes.Compare(key(a), key(b)), cmp.Compare(a.start, b.start))
	})
	buffered := bufio.NewWriterSize(to, 64<<10)
	for _, p := range s.places {
		_, _ = buffered.Write(s.memory[p.start : p.start+p.length]) // Flush reports any error.
	}
	return buffered.Flush()
}

// spill moves what is in memory to the file.
func (s *spool) spill() (err error) {
	if len(s.places) == 0 {
		return nil
	}
	if s.file == nil {
		s.file, err = scratchFile()
		if err != nil {
			return err
		}
	}
	if err := s.writeSorted(s.file); err != nil {
		return err
	}
	s.runEnds = append(s.runEnds, s.size())
	s.memory, s.places = s.memory[:0], s.places[:0]
	return nil
}

// scratchFile returns a local file that is gone once it is closed, or the process ends.
func scratchFile() (*os.File, error) {
	file, err := os.CreateTemp("", "weir-iceberg-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

// drain calls take with each record in order, and empties the spool. The strings may be kept.
func (s *spool) drain(take func(key, rest string) error) error {
	defer s.reset()
	if err := s.spill(); err != nil {
		return err
	}
	s.memory, s.places = nil, nil
	var open runs
	start := int64(0)
	for age, end := range s.runEnds {
		r := &run{from: bufio.NewReaderSize(io.NewSectionReader(s.file, start, end-start), runBuffer), age: age}
		if err := r.advance(); err != nil {
			return err
		}
		open, start = append(open, r), end
	}
	for heap.Init(&open); len(open) > 0; {
		least := open[0]
		rest, err := least.rest()
		if err == nil {
			err = take(least.key, rest)
		}
		if err != nil {
			return err
		}
		switch err := least.advance(); {
		case errors.Is(err, io.EOF):
			heap.Pop(&open)
		case err != nil:
			return err
		default:
			heap.Fix(&open, 0)
		}
	}
	return nil
}

// A run reads records. It holds only the key of the next, since the rest may be large.
type run struct {
	from       *bufio.Reader
	age        int
	key        string
	restLength uint64
}

// advance returns [io.EOF] only between two records.
func (r *run) advance() error {
	length, err := binary.ReadUvarint(r.from)
	if err != nil {
		return err
	}
	keyLength, err := binary.ReadUvarint(r.from)
	if err != nil || keyLength > length {
		return errDamaged
	}
	r.restLength = length - keyLength
	r.key, err = r.read(keyLength)
	return err
}

func (r *run) rest() (string, error) { return r.read(r.restLength) }

func (r *run) read(length uint64) (string, error) {
	if data, err := r.from.Peek(int(length)); err == nil {
		text := string(data)
		_, err = r.from.Discard(len(data))
		return text, err
	}
	data := make([]byte, length)
	_, err := io.ReadFull(r.from, data)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return string(data), err
}

// runs is a heap, with the run on top whose record comes next.
type runs []*run

func (h runs) Len() int      { return len(h) }
func (h runs) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *runs) Push(r any)   { *h = append(*h, r.(*run)) }

func (h runs) Less(i, j int) bool {
	return h[i].key < h[j].key || h[i].key == h[j].key && h[i].age < h[j].age
}

func (h *runs) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
