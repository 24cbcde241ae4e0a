package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"unicode/utf8"

	"github.com/weirstream/weir/connectors/internal/lines"
	"github.com/weirstream/weir/internal/origin"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/stream"
)

func (s *source[T]) Open(ctx context.Context, split stream.Split) (stream.Reader[T], error) {
	name, p, err := decodeSplit(split)
	if err != nil {
		return nil, err
	}
	r, err := s.openReader(ctx, name, &p)
	switch {
	case err == nil:
		return r, nil
	case isFault(err):
		return &faultyReader[T]{stream.BadRecord{Origin: name, Error: err.Error()}, p}, nil
	}
	return nil, fmt.Errorf("%s: %w", name, err)
}

// openReader updates the position, so that a file with a fault is not taken up again until it changes.
func (s *source[T]) openReader(ctx context.Context, name string, p *position) (stream.Reader[T], error) {
	info, err := s.find(ctx, name, *p)
	if errors.Is(err, fs.ErrNotExist) {
		p.Version = noVersion
		return nil, s.outOfReach("the file is gone, but has not been read to its end; put it back")
	}
	if err != nil {
		return nil, err
	}
	in, err := s.input(info)
	if err != nil {
		return nil, err
	}
	if in.format.isWhole() {
		return s.openWholeReader(ctx, in, *p)
	}
	r := &reader[T]{source: s, input: in, position: *p, decoder: recordDecoder[T]{Decoder: s.decoder, source: s.path}}
	if err := r.open(ctx); err != nil {
		*p = r.position
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *reader[T]) open(ctx context.Context) (err error) {
	s, p, info := r.source, &r.position, r.input.Info
	if err := r.resume(ctx); err != nil {
		return err
	}
	r.scanner = lines.NewScanner(r.text, p.Mark)
	if p.Offset == 0 {
		if err := r.inspectHead(); err != nil {
			return err
		}
	}
	if r.input.format == CSV {
		r.decoder.layout, err = s.layout(ctx, r.input)
		if err != nil {
			return err
		}
	}
	r.place = origin.File(info.Name)
	if in, start := r.input, p.Start; p.Relative {
		r.place = origin.FileFrom(info.Name, start, func() (int64, error) { return s.counts.linesBefore(in, start) })
	}
	if p.Array {
		r.elements = origin.Elements(info.Name).InPiece(info.Name, p.Round, p.Start)
	}
	r.place = r.place.InPiece(info.Name, p.Round, p.Start)
	return r.decoder.setDefault()
}

// outOfReach is the error for a split whose content is no longer there. Files come and go
// in a watched folder, so there it is one file's fault.
func (c *sourceConfig) outOfReach(format string, args ...any) error {
	if c.watch != nil {
		return faultf(format, args...)
	}
	return fmt.Errorf(format, args...)
}

// resume opens the text at the position. A file with one split may have changed after it,
// so that a bad line can be corrected.
func (r *reader[T]) resume(ctx context.Context) (err error) {
	const wayOut = "or give the source a new name to read it afresh"
	in, p := r.input, &r.position
	unchanged := p.Version == version(in.Info)
	if unchanged && p.Direct {
		r.text, err = in.openAt(ctx, p.Offset)
		return err
	}
	if p.shared() {
		return r.source.outOfReach("the file has changed since the job began to read it in pieces; "+
			"put it back with its old modification time, %s", wayOut)
	}
	r.text, err = in.open(ctx)
	if err != nil {
		return err
	}
	same, err := p.Replay(r.text)
	if err != nil {
		return r.text.explain(err)
	}
	if !same {
		return r.source.outOfReach("the file has changed within the %d lines that the job has read; put those back, %s",
			max(p.Lines, 1), wayOut)
	}
	if !unchanged && p.Offset == 0 && r.source.watch != nil {
		warning.Once("FileChanged", in.Name+version(in.Info),
			"File %s changed after it was found, and is read as it is now; give new data a new name.", in.Name)
	}
	p.Version, p.Direct = version(in.Info), r.text.direct
	return nil
}

// inspectHead refuses a file whose start is damaged or is no text, and tells a JSON array from JSON Lines.
func (r *reader[T]) inspectHead() error {
	head, err := r.scanner.Head()
	if err != nil {
		return r.text.explain(err)
	}
	if err := r.checkContent(head); err != nil || r.input.format != JSONLines {
		return err
	}
	if isBinary(head) {
		return faultf("the file is not UTF-8 text; save it as that, or leave it out with a glob; " +
			"in YAML and Go, you can also set encoding or compression")
	}
	r.position.Array = !r.position.shared() && r.source.isArray(head)
	return nil
}

// isBinary reports whether a file starts with something other than text, and no record follows.
func isBinary(head []byte) bool {
	firstLine, _, _ := bytes.Cut(head, []byte("\n"))
	startsBadly := bytes.Contains(firstLine, []byte{0}) || !utf8.Valid(firstLine) && bytes.Contains(head, []byte{0})
	return startsBadly && !bytes.Contains(head, []byte("\n{\""))
}

// isArray reports whether the elements of a JSON array are the records of the file with that head.
// A T that is itself a list takes an array whole, as one line of JSON Lines.
func (s *source[T]) isArray(head []byte) bool {
	t := reflect.TypeFor[T]()
	isList := (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && t.Elem().Kind() != reflect.Uint8
	return !isList && lines.StartsArray(head)
}
