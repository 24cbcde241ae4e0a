// Package lines cuts text into lines, or into the elements of a JSON array, without copying them,
// and can continue from any of them.
//
// A line ends at LF, CRLF or CR. It is valid until the next call of its Scanner.
// A Scanner belongs to one goroutine.
//
// If jsontext cuts the elements, a job that filters an array takes about 15% less CPU time. But that library cannot
// go on after an element that is invalid, or pass one that is too long without holding all of it in memory.
package lines

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"sync"
	"unicode/utf8"
)

const (
	// MaxRecord is the size of the longest record.
	MaxRecord = 16 << 20
	blockSize = 64 << 10
	// excerptSize is how much of a longer record is handed out.
	excerptSize = 1 << 10
)

// ErrTooLong comes with the start of a record that is longer than [MaxRecord].
// The rest of its line is skipped.
var ErrTooLong = errors.New("the record is longer than the limit of 16 MiB")

var blocks = sync.Pool{New: func() any { return new([blockSize]byte) }}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Mark is a place in the text. It is stored in checkpoints.
type Mark struct {
	Offset int64 `json:"offset"`
	// Lines counts the line ends passed.
	Lines int64 `json:"lines"`
	// MidLine says that the text up to the next line end is not a record.
	MidLine bool `json:"midLine,omitempty"`
	// InArray says that a JSON array is open, and Elements counts the elements passed.
	InArray  bool  `json:"inArray,omitempty"`
	Elements int64 `json:"elements,omitempty"`
	// Checksum is the CRC-32C of the bytes passed.
	Checksum uint32 `json:"checksum"`
}

// Replay reads r from the start of the text up to the mark, and reports whether it holds
// the bytes that were passed when the mark was made.
func (m Mark) Replay(r io.Reader) (same bool, err error) {
	sum := crc32.New(castagnoli)
	if _, err := io.CopyN(sum, r, m.Offset); err != nil {
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return false, err
	}
	return sum.Sum32() == m.Checksum, nil
}

// A Scanner reads lines.
type Scanner struct {
	r   io.Reader
	err error

	// block holds the text from the offset base on. The current record is block[start:next].
	block       []byte
	base        int64
	start, next int
	// lf and cr are where those bytes next occur, or len(block). Values before next are stale.
	lf, cr int
	// searched is where a search for them goes on in a line that is longer than the block was.
	searched int

	lines    int64
	midLine  bool
	inArray  bool
	elements int64
	// checksum covers the text before block[summed].
	checksum uint32
	summed   int
	// isUTF8 says that all of the block is.
	isUTF8 bool
}

// NewScanner reads r, which stands at the mark.
func NewScanner(r io.Reader, at Mark) *Scanner {
	return &Scanner{
		r: r, base: at.Offset, lines: at.Lines, checksum: at.Checksum,
		midLine: at.MidLine, inArray: at.InArray, elements: at.Elements,
	}
}

// Offset is where the next line starts, once [Scanner.Align] has been called.
func (s *Scanner) Offset() int64 { return s.base + int64(s.next) }

// Lines counts the line ends passed.
func (s *Scanner) Lines() int64 { return s.lines }

// Mark returns the place after the current record, which must not be extended afterwards.
func (s *Scanner) Mark() Mark {
	s.sumUpTo(s.next)
	return Mark{
		Offset: s.Offset(), Lines: s.lines, Checksum: s.checksum,
		MidLine: s.midLine, InArray: s.inArray, Elements: s.elements,
	}
}

// Head returns the first 64 KiB that a new scanner will read, with any error that lies within them.
func (s *Scanner) Head() ([]byte, error) {
	_ = s.fill() // a new scanner has no error yet
	if errors.Is(s.err, io.EOF) {
		return s.block, nil
	}
	return s.block, s.err
}

// Align moves to the start of a line, unless the scanner is there.
func (s *Scanner) Align() error {
	for s.midLine {
		end := s.lineEnd()
		if s.pass(end) {
			s.midLine = false
			break
		}
		s.start, s.next = end, end
		if err := s.fill(); err != nil {
			return err
		}
	}
	return nil
}

// Next returns the next line without its end, or io.EOF.
func (s *Scanner) Next() ([]byte, error) {
	if err := s.Align(); err != nil {
		return nil, err
	}
	s.start = s.next
	return s.Extend()
}

// Extend returns the current record with one more line, or as it was with io.EOF.
func (s *Scanner) Extend() ([]byte, error) {
	for {
		end := s.lineEnd()
		if end-s.start > MaxRecord {
			s.next, s.midLine = end, true
			return s.block[s.start : s.start+excerptSize], ErrTooLong
		}
		if s.pass(end) {
			return s.block[s.start:end:end], nil
		}
		s.searched = end
		if err := s.fill(); err != nil {
			return s.block[s.start:s.next], err
		}
	}
}

// IsUTF8 reports whether a record that the scanner has just handed out is. Checking a block costs less than checking its lines.
func (s *Scanner) IsUTF8(record []byte) bool { return s.isUTF8 || utf8.Valid(record) }

// lineEnd returns where the next line ends, or len(block) if that is not in sight.
func (s *Scanner) lineEnd() int {
	if s.lf < s.next {
		s.lf = s.find('\n')
	}
	if s.cr < s.next {
		s.cr = s.find('\r')
	}
	return min(s.lf, s.cr)
}

func (s *Scanner) find(b byte) int {
	from := max(s.next, s.searched)
	if i := bytes.IndexByte(s.block[from:], b); i >= 0 {
		return from + i
	}
	return len(s.block)
}

// pass moves past the line end at block[end], unless more text is needed to be sure of it.
func (s *Scanner) pass(end int) bool {
	switch rest := s.block[end:]; {
	case len(rest) > 1 && rest[0] == '\r' && rest[1] == '\n':
		s.next = end + 2
	case len(rest) > 1, len(rest) == 1 && rest[0] == '\n':
		s.next = end + 1
	case errors.Is(s.err, io.EOF) && s.next < len(s.block):
		s.next = len(s.block)
	default:
		return false
	}
	s.lines++
	return true
}

// fill moves the current record to the front of the block, and reads at most blockSize more bytes behind it.
func (s *Scanner) fill() error {
	if s.err != nil {
		return s.err
	}
	size := max(cap(s.block), blockSize)
	if kept := len(s.block) - s.start; kept > size-blockSize/2 {
		size = min(2*size, MaxRecord+blockSize)
	}
	s.move(size)
	n := len(s.block)
	block := s.block[:min(size, n+blockSize)]
	// Not io.ReadFull, which would make a cut gzip stream look like a short last block.
	for n < len(block) && s.err == nil {
		var got int
		got, s.err = s.r.Read(block[n:])
		n += got
	}
	s.block = block[:n]
	s.isUTF8 = n <= blockSize && utf8.Valid(s.block)
	return nil
}

// move puts the text from the current record on at the front of a block of that capacity.
func (s *Scanner) move(size int) {
	s.sumUpTo(s.start)
	block := s.block[:0]
	switch size {
	case cap(block):
	case blockSize:
		block = blocks.Get().(*[blockSize]byte)[:0]
	default:
		block = make([]byte, 0, size)
	}
	s.block = append(block, s.block[s.start:]...)
	s.base, s.next, s.searched = s.base+int64(s.start), s.next-s.start, s.searched-s.start
	s.start, s.summed, s.lf, s.cr = 0, 0, -1, -1
}

// Shrink gives up the current record, and the memory that a long one has taken.
func (s *Scanner) Shrink() {
	if cap(s.block) > blockSize {
		s.start = s.next
		s.move(max(blockSize, len(s.block)-s.start))
	}
}

// Release hands the scanner's memory on to the next. Only its mark can be asked for afterwards.
func (s *Scanner) Release() {
	s.sumUpTo(s.next)
	if cap(s.block) == blockSize {
		blocks.Put((*[blockSize]byte)(s.block[:blockSize]))
	}
	s.block, s.base = nil, s.Offset()
	s.start, s.next, s.summed = 0, 0, 0
}

func (s *Scanner) sumUpTo(i int) {
	s.checksum = crc32.Update(s.checksum, castagnoli, s.block[s.summed:i])
	s.summed = i
}
