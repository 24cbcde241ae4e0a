package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"unicode/utf8"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/internal/csv"
	"github.com/weirstream/weir/connectors/internal/jsonvalue"
	"github.com/weirstream/weir/connectors/internal/lines"
	"github.com/weirstream/weir/connectors/internal/origin"
	"github.com/weirstream/weir/stream"
)

type reader[T any] struct {
	s3       S3
	input    *input
	position position
	place    *origin.Place
	text     *text
	scanner  *lines.Scanner

	decoder Decoder[T]
	// layout is nil for JSON Lines.
	layout *csv.Layout
	cells  []string
}

func (s *source[T]) Open(ctx context.Context, split stream.Split) (stream.Reader[T], error) {
	name, p, err := decodeSplit(split)
	if err != nil {
		return nil, err
	}
	info, err := s.s3.stat(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is gone, but has not been read to its end; put it back", name)
	}
	if err != nil {
		return nil, err
	}
	in, err := s.input(info)
	if err != nil {
		return nil, err
	}
	r := &reader[T]{s3: s.s3, input: in, position: p, place: origin.File(name), decoder: s.decoder}
	if p.Relative {
		r.place = origin.FileFrom(name, p.Start, func() (int64, error) { return s.counts.linesBefore(in, p.Start) })
	}
	if err := r.chooseDecoder(ctx, &s.sourceConfig); err != nil {
		return nil, err
	}
	if err := r.resume(ctx); err != nil {
		return nil, err
	}
	r.scanner = lines.NewScanner(r.text, p.Mark)
	return r, nil
}

func (r *reader[T]) chooseDecoder(ctx context.Context, c *sourceConfig) (err error) {
	if r.input.format == JSONLines {
		if r.decoder.JSON == nil {
			r.decoder.JSON = func(line []byte, _ connectors.Origin) (T, error) { return jsonvalue.Decode[T](line) }
		}
		return nil
	}
	if r.layout, err = c.layout(ctx, r.input); err != nil || r.decoder.CSV != nil || r.layout.Header == nil {
		return err
	}
	decode, err := csv.Decoder[T](r.layout.Header)
	if err != nil {
		return fmt.Errorf("%s: %w", r.input.Name, err)
	}
	r.decoder.CSV = func(row Row, _ connectors.Origin) (T, error) { return decode(row) }
	return nil
}

// resume opens the text at the position. A file with one split may have changed after it,
// so that a bad line can be corrected.
func (r *reader[T]) resume(ctx context.Context) (err error) {
	in, p := r.input, &r.position
	unchanged := p.Version == version(in.Info)
	if unchanged && p.Direct {
		r.text, err = in.openAt(ctx, p.Offset)
		return err
	}
	if p.shared() {
		return fmt.Errorf("%s has changed since the job began to read it in pieces; put it back with its old modification time, "+
			"or give the source a new name to read it afresh", in.Name)
	}
	if r.text, err = in.open(ctx); err != nil {
		return err
	}
	same, err := p.Replay(r.text)
	if err != nil {
		return errors.Join(in.readError(err), r.text.Close())
	}
	if !same {
		return errors.Join(fmt.Errorf("%s has changed within the %d lines that the job has read; put those back, "+
			"or give the source a new name to read it afresh", in.Name, p.Lines), r.text.Close())
	}
	p.Version, p.Direct = version(in.Info), r.text.direct
	return nil
}

func (r *reader[T]) Read(ctx context.Context, out *stream.Records[T]) error {
	var err error
	before, passed := out.Len(), r.scanner.Offset()
	for err == nil && !out.Full() && r.scanner.Offset()-passed < maxReadSize {
		err = r.readRecord(out)
	}
	r.report(out, out.Len()-before, r.scanner.Offset()-passed)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, io.EOF):
		out.SetBacklog(0)
		return r.finish(ctx)
	case errors.Is(err, csv.ErrRunaway):
		return err
	}
	return r.input.readError(err)
}

// maxReadSize bounds the memory of one batch of big records.
const maxReadSize = 1 << 20

// readRecord passes one record or blank line.
func (r *reader[T]) readRecord(out *stream.Records[T]) error {
	s := r.scanner
	if err := s.Align(); err != nil {
		return err
	}
	if end := r.position.End; end > 0 && s.Offset() >= end {
		return io.EOF
	}
	at := r.place.At(s.Lines() + 1)
	var record []byte
	var err error
	switch {
	case r.layout == nil:
		record, err = s.Next()
	case s.Offset() < r.layout.DataStart:
		_, err = s.Next()
		return err
	default:
		record, err = r.layout.Record(s)
	}
	switch {
	case err == nil:
		err = r.decode(record, at, out)
	case errors.Is(err, csv.ErrRunaway):
		return fmt.Errorf("%v: %w", at, err)
	case !errors.Is(err, lines.ErrTooLong) && !errors.Is(err, csv.ErrOpenQuote):
		return err
	}
	if err != nil {
		out.Reject(stream.BadRecord{Origin: at.String(), Error: err.Error() + r.hint(record), Data: bytes.Clone(record)})
	}
	return nil
}

func (r *reader[T]) decode(record []byte, at connectors.Origin, out *stream.Records[T]) (err error) {
	if len(bytes.TrimSpace(record)) == 0 {
		return nil
	}
	if !utf8.Valid(record) {
		return csv.ErrNotUTF8
	}
	var v T
	if r.layout == nil {
		v, err = r.decoder.JSON(record, at)
	} else {
		var row Row
		if row, err = r.layout.Row(record, r.cells); err != nil || row.Cells == nil {
			return err
		}
		r.cells = row.Cells
		v, err = r.decoder.CSV(row, at)
	}
	if err == nil {
		out.Add(v)
	}
	return err
}

// hint names the likely cause of a bad line of JSON.
func (r *reader[T]) hint(line []byte) string {
	line = bytes.TrimSpace(line)
	switch {
	case r.layout != nil:
		return ""
	case bytes.HasPrefix(line, []byte("[")):
		return "; the file seems to hold a JSON array, not one record a line, and jq -c '.[]' converts it"
	case string(line) == "{":
		return "; the file seems to hold pretty-printed JSON, not one record a line, and jq -c . converts it"
	case bytes.HasSuffix(line, []byte("},")):
		return "; JSON Lines has no comma between records"
	case bytes.HasPrefix(line, []byte("//")), bytes.HasPrefix(line, []byte("#")), bytes.HasPrefix(line, []byte("```")):
		return "; JSON Lines has no comments or code fences"
	}
	return ""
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
func (r *reader[T]) finish(ctx context.Context) error {
	info, err := r.s3.stat(ctx, r.input.Name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case version(info) != r.position.Version:
		return fmt.Errorf("%s changed while it was being read; write a file elsewhere, and move it in when it is complete", info.Name)
	}
	return io.EOF
}

func (r *reader[T]) Position() []byte {
	r.position.Mark = r.scanner.Mark()
	return r.position.encode()
}

func (r *reader[T]) Close() error { return r.text.Close() }
