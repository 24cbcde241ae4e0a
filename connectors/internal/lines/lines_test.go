package lines

import (
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestLinesSurviveAnyBlockEdgeAndAnyResume(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 60 {
		// The first line's end falls on, before or after the edge of a block.
		want := []string{strings.Repeat("x", blockSize-3+round%5)}
		for range 20 {
			want = append(want, strings.Repeat("y", 1+random.IntN(blockSize/4)))
		}
		var text string
		for i, line := range want {
			if text += line; i < len(want)-1 || round%2 == 0 {
				text += []string{"\n", "\r\n", "\r"}[random.IntN(3)]
			}
		}
		var kept []string
		s := NewScanner(iotest.HalfReader(strings.NewReader(text)), Mark{})
		for {
			line, err := s.Next()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatal(err)
			}
			kept = append(kept, string(line))
			if random.IntN(4) == 0 {
				mark, rest := s.Mark(), strings.NewReader(text)
				if same, err := mark.Replay(rest); !same || err != nil {
					t.Fatalf("round %d: Replay(%+v) = %v, %v", round, mark, same, err)
				}
				s = NewScanner(rest, mark)
			}
		}
		if !slices.Equal(kept, want) || s.Lines() != int64(len(want)) {
			t.Fatalf("round %d: got %d lines and counted %d, want %d with the same text", round, len(kept), s.Lines(), len(want))
		}
	}
}

type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	e.read += len(p)
	return len(p), nil
}

func TestAnEndlessLineIsRefusedAtTheLimit(t *testing.T) {
	var input endless
	if _, err := NewScanner(&input, Mark{}).Next(); !errors.Is(err, ErrTooLong) || input.read > MaxRecord+blockSize {
		t.Fatalf("got %v after %d bytes", err, input.read)
	}
}

func TestAReadErrorIsNotALastLine(t *testing.T) {
	s := NewScanner(io.MultiReader(strings.NewReader("whole\nhal"), iotest.ErrReader(io.ErrUnexpectedEOF)), Mark{})
	first, _ := s.Next()
	if second, err := s.Next(); string(first) != "whole" || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Fatalf("got %q, %q, %v", first, second, err)
	}
}
