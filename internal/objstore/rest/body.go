package rest

import (
	"errors"
	"io"
	"strings"
	"sync/atomic"
)

// A Body is Size bytes of Content, between two texts. It is sent only once unless Content is an [io.ReaderAt].
type Body struct {
	Before  string
	Content io.Reader
	Size    int64
	After   string
}

func (b Body) size() int64 { return int64(len(b.Before)) + b.Size + int64(len(b.After)) }

func (b Body) repeatable() bool {
	_, rereadable := b.Content.(io.ReaderAt)
	return rereadable || b.Size == 0
}

func (b Body) open() *source {
	content := b.Content
	if whole, ok := content.(io.ReaderAt); ok {
		content = io.NewSectionReader(whole, 0, b.Size)
	}
	rest := &exactly{io.LimitedReader{R: content, N: b.Size}}
	return &source{body: io.MultiReader(strings.NewReader(b.Before), rest, strings.NewReader(b.After))}
}

// exactly does not let a short content pass for a whole one.
type exactly struct{ left io.LimitedReader }

func (e *exactly) Read(p []byte) (int, error) {
	n, err := e.left.Read(p)
	if errors.Is(err, io.EOF) && e.left.N > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// A source remembers its error, which the HTTP client would report as one of the connection.
type source struct {
	body io.Reader
	err  atomic.Pointer[error]
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		s.err.Store(&err)
	}
	return n, err
}

func (s *source) failure() error {
	if err := s.err.Load(); err != nil {
		return *err
	}
	return nil
}
