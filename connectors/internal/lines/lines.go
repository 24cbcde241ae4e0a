// Package lines cuts text into lines without copying them, and can continue from any line.
//
// A line ends at LF, CRLF or CR. It is valid until the next call of its Scanner.
// A Scanner belongs to one goroutine.
package lines

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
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

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Mark is a place in the text. It is stored in checkpoints.
type Mark struct {
	Offset int64 `json:"offset"`
	// Lines counts the line ends passed.
	Lines int64 `json:"lines"`
	// MidLine says that the text up to the next line end is not a record.
	MidLine bool `json:"midLine,omitempty"`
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

	lines   int64
	midLine bool
	// checksum covers the text before block[summed].
	checksum uint32
	summed   int
}

// NewScanner reads r, which stands at the mark.
func NewScanner(r io.Reader, at Mark) *Scanner {
	return &Scanner{r: r, base: at.Offset, lines: at.Lines, midLine: at.MidLine, checksum: at.Checksum}
}

// Offset is where the next line starts, once [Scanner.Align] has been called.
func (s *Scanner) Offset() int64 { return s.base + int64(s.next) }

// Lines counts the line ends passed.
func (s *Scanner) Lines() int64 { return s.lines }

// Mark returns the place after the current record, which must not be extended afterwards.
func (s *Scanner) Mark() Mark {
	s.sumUpTo(s.next)
	return Mark{Offset: s.Offset(), Lines: s.lines, MidLine: s.midLine, Checksum: s.checksum}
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
		if err := s.fill(); err != nil {
			return s.block[s.start:s.next], err
		}
	}
}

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
	if i := bytes.IndexByte(s.block[s.next:], b); i >= 0 {
		return s.next + i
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

// fill moves the current record to the front of the block, and reads more text behind it.
func (s *Scanner) fill() error {
	if s.err != nil {
		return s.err
	}
	s.sumUpTo(s.start)
	kept := s.block[s.start:]
	block := s.block[:cap(s.block)]
	if size := max(blockSize, min(2*len(kept), MaxRecord+blockSize)); size != len(block) {
		block = make([]byte, size)
	}
	n := copy(block, kept)
	// Not io.ReadFull, which would make a cut gzip stream look like a short last block.
	for n < len(block) && s.err == nil {
		var got int
		got, s.err = s.r.Read(block[n:])
		n += got
	}
	s.block, s.base, s.next = block[:n], s.base+int64(s.start), s.next-s.start
	s.start, s.summed, s.lf, s.cr = 0, 0, -1, -1
	return nil
}

func (s *Scanner) sumUpTo(i int) {
	s.checksum = crc32.Update(s.checksum, castagnoli, s.block[s.summed:i])
	s.summed = i
}
