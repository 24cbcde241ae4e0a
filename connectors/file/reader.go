package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/internal/csvfile"
	"github.com/weirstream/weir/connectors/internal/lines"
	"github.com/weirstream/weir/internal/origin"
	"github.com/weirstream/weir/internal/retry"
	"github.com/weirstream/weir/stream"
)

// maxReadSize bounds the text of one batch of big records.
const maxReadSize = 1 << 20

type reader[T any] struct {
	source   *source[T]
	input    *input
	position position
	// place numbers lines, and elements those of a JSON array.
	place, elements *origin.Place
	text            *text
	scanner         *lines.Scanner
	decoder         recordDecoder[T]
}

func (r *reader[T]) Read(ctx context.Context, out *stream.Records[T]) error {
	var err error
	before, passed := out.Len(), r.scanner.Offset()
	for err == nil && !out.Full() && r.scanner.Offset()-passed < maxReadSize {
		err = r.readRecord(ctx, out)
	}
	r.scanner.Shrink()
	r.report(out, out.Len()-before, r.scanner.Offset()-passed)
	if err != io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection, not the end
		return err
	}
	out.SetBacklog(0)
	return r.source.finish(ctx, r.input.Name, r.position)
}

// readRecord passes one record or blank line.
func (r *reader[T]) readRecord(ctx context.Context, out *stream.Records[T]) error {
	if err := r.seek(); err != nil {
		return r.stop(r.origin(), err, out)
	}
	at := r.origin()
	record, err := r.next()
	isUTF8 := r.scanner.IsUTF8(record)
	switch {
	case err == nil:
		err = r.decoder.decode(record, isUTF8, at, out)
	case !errors.Is(err, lines.ErrTooLong) && !errors.Is(err, csvfile.ErrOpenQuote):
		return r.stop(at, err, out)
	}
	if err != nil {
		err = retry.Decoding.WhilePassing(ctx, err, func() error { return r.decoder.decode(record, isUTF8, at, out) })
		if retry.IsPassing(err) {
			return fmt.Errorf("%v: %w", at, err)
		}
	}
	if err != nil {
		bad := stream.BadRecord{Origin: at.String(), Error: err.Error(), Data: bytes.Clone(record)}
		if r.input.format == JSONLines && !r.position.Array {
			bad.Error += hint(record)
		}
		out.Reject(bad)
	}
	return nil
}

// seek moves to the start of a record, or returns io.EOF at the end of the split.
func (r *reader[T]) seek() error {
	if r.position.Array {
		return r.scanner.SeekElement()
	}
	err := r.scanner.Align()
	if end := r.position.End; err == nil && end > 0 && r.scanner.Offset() >= end {
		return io.EOF
	}
	return err
}

// origin names the record that starts here. In an array on one line, the line would say nothing.
func (r *reader[T]) origin() connectors.Origin {
	if r.position.Array && r.scanner.Lines() == 0 {
		return r.elements.At(r.scanner.Elements() + 1)
	}
	return r.place.At(r.scanner.Lines() + 1)
}

func (r *reader[T]) next() ([]byte, error) {
	s, layout := r.scanner, r.decoder.layout
	switch {
	case r.position.Array:
		return s.Element()
	case layout == nil:
		return s.Next()
	case s.Offset() < layout.DataStart:
		_, err := s.Next()
		return nil, err
	}
	return layout.Record(s)
}

// stop handles an error after which no record can be read. The file's own fault is a bad record, and ends the split.
func (r *reader[T]) stop(at connectors.Origin, err error, out *stream.Records[T]) error {
	if errors.Is(err, io.EOF) {
		return err
	}
	if !errors.Is(err, csvfile.ErrRunaway) && !errors.Is(err, lines.ErrBrokenArray) {
		err = r.text.explain(err)
		if !isFault(err) {
			return fmt.Errorf("%s: %w", r.input.Name, err)
		}
	}
	out.Reject(stream.BadRecord{Origin: at.String(), Error: err.Error() + "; the file is not read from here on"})
	return io.EOF
}

// report gives the progress in stored bytes, and estimates the backlog from the records just read.
func (r *reader[T]) report(out *stream.Records[T], records int, textSize int64) {
	p, offset := r.position, r.scanner.Offset()
	end, done, storedPerText := r.input.Size, offset, 1.0
	if p.End > 0 {
		end = p.End
	}
	if !r.text.direct {
		done = r.text.stored.offset
		storedPerText = float64(done) / float64(max(offset, 1))
	}
	done = min(done, end)
	out.SetProgress(done - p.Start)
	if records > 0 && textSize > 0 {
		out.SetBacklog(int64(float64(end-done) / storedPerText * float64(records) / float64(textSize)))
	}
}

// finish makes sure that what was read came from one version of the file.
func (c *sourceConfig) finish(ctx context.Context, name string, p position) error {
	if c.watch != nil {
		return io.EOF // the next listing compares the file with what was read
	}
	info, err := c.s3.stat(ctx, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case version(info) != p.Version:
		return fmt.Errorf("%s changed while it was being read; write a file elsewhere, and move it in when it is complete", info.Name)
	}
	return io.EOF
}

func (r *reader[T]) Position() []byte {
	r.position.Mark = r.scanner.Mark()
	return r.position.encode()
}

func (r *reader[T]) Close() error {
	if r.scanner != nil {
		r.scanner.Release()
	}
	if r.text == nil {
		return nil
	}
	return r.text.Close()
}
