package file

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/url"
	"path"
	"strings"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/internal/origin"
	"github.com/weirstream/weir/internal/readhook"
	"github.com/weirstream/weir/internal/wholefile"
	"github.com/weirstream/weir/stream"
)

const (
	// wholeSplitSize is less than that of text, because these files are compressed.
	wholeSplitSize                = 8 << 20
	localReadSize, remoteReadSize = 64 << 10, 1 << 20
	// tailSize is how much of its end identifies a file. Reading more would undo the gain of reading few columns.
	tailSize = 64 << 10
)

// isWhole reports whether a format's files are not lines of text.
func (f Format) isWhole() bool { return f == Parquet || f == Avro }

// storedRanges reads any part of a file, and remembers whether the storage has failed.
type storedRanges struct {
	ctx context.Context
	in  *input
	err error
}

func (s *storedRanges) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 || offset >= s.in.Size {
		return 0, io.EOF
	}
	length := min(int64(len(p)), s.in.Size-offset)
	t, err := s.in.openRange(s.ctx, offset, length)
	if err != nil {
		s.err = err
		return 0, err
	}
	defer t.Close()
	n, err := io.ReadFull(t, p[:length])
	s.err = err
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

// explain blames a format's error on the storage, or else on the file.
func (s *storedRanges) explain(err error) error {
	if s.err != nil {
		return s.err
	}
	return fault{errors.New(err.Error())} // an EOF within must not pass for the end of the split
}

// fingerprint tells a file that was only touched from another one.
func (s *storedRanges) fingerprint() (string, error) {
	tail := make([]byte, min(tailSize, s.in.Size))
	if _, err := s.ReadAt(tail, s.in.Size-int64(len(tail))); err != nil && s.err != nil {
		return "", err
	}
	return fmt.Sprintf("%d-%08x", s.in.Size, crc32.ChecksumIEEE(tail)), nil
}

func (s *source[T]) openWhole(stored *storedRanges) (wholefile.Contents[T, connectors.Origin], error) {
	in := stored.in
	open := s.decoder.Whole[in.format]
	switch {
	case open == nil:
		return nil, faultf("the file's extension says %s, which this source cannot read; "+
			"use that format's own source, or leave the file out with a glob", in.format)
	case in.compression != Uncompressed:
		return nil, faultf("%s is compressed within, and cannot be read through %s; unpack the file", in.format, in.compression)
	}
	file := wholefile.File{ReaderAt: stored, Size: in.Size, ReadSize: remoteReadSize, Folders: foldersOf(in.Name)}
	if isLocal(in.Name) {
		file.ReadSize = localReadSize
	}
	contents, err := open(file)
	if err != nil {
		return nil, stored.explain(err)
	}
	return contents, nil
}

// foldersOf reads the partitions in a file's path. Flink has a name of its own for null.
func foldersOf(name string) (folders []wholefile.Folder) {
	unescape := func(text string) string {
		if unescaped, err := url.PathUnescape(text); err == nil {
			text = unescaped
		}
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	for folder := range strings.SplitSeq(path.Dir(name), "/") {
		if column, value, found := strings.Cut(folder, "="); found && column != "" {
			null := value == nullFolder || value == "__DEFAULT_PARTITION__"
			folders = append(folders, wholefile.Folder{Name: unescape(column), Value: unescape(value), Null: null})
		}
	}
	return folders
}

// pieceStarts is [source.laterStarts] for a whole-file format.
func (s *source[T]) pieceStarts(ctx context.Context, in *input, size int64) (starts []position, err error) {
	stored := &storedRanges{ctx: ctx, in: in}
	contents, err := s.openWhole(stored)
	if err != nil {
		return nil, err
	}
	pieces, err := contents.Pieces(size)
	if err != nil {
		return nil, stored.explain(err)
	}
	fingerprint, err := stored.fingerprint()
	for _, piece := range pieces {
		starts = append(starts, position{Start: piece.Start, Before: piece.Before, Fingerprint: fingerprint})
	}
	return starts, err
}

// compareWhole is [sourceConfig.compare] for a whole-file format, whose files cannot grow.
func (c *sourceConfig) compareWhole(ctx context.Context, in *input, read []position) (change, error) {
	fingerprint, err := (&storedRanges{ctx: ctx, in: in}).fingerprint()
	if err != nil && !isFault(err) {
		return replaced, err
	}
	result := unread
	for _, p := range read {
		switch {
		case p.Lines == 0:
		case p.Fingerprint != fingerprint:
			return replaced, nil
		default:
			result = touched
		}
	}
	return result, nil
}

// A wholeReader reads one piece. Its position's Lines counts the piece's records that have been passed.
type wholeReader[T any] struct {
	source   *source[T]
	stored   *storedRanges
	position position
	place    *origin.Place
	records  wholefile.Records[T, connectors.Origin]
}

func (s *source[T]) openWholeReader(ctx context.Context, in *input, p position) (*wholeReader[T], error) {
	r := &wholeReader[T]{source: s, stored: &storedRanges{ctx: ctx, in: in}, position: p}
	fingerprint, err := r.stored.fingerprint()
	if err != nil {
		return nil, err
	}
	isBegun := p.shared() || p.Lines > 0
	if isBegun && p.Version != version(in.Info) && p.Fingerprint != fingerprint {
		return nil, s.outOfReach("the file has changed since the job began to read it; " +
			"put it back, or give the source a new name to read it afresh")
	}
	r.position.Version, r.position.Fingerprint = version(in.Info), fingerprint
	r.place = origin.Rows(in.Name).InPiece(in.Name, p.Round, p.Start)
	contents, err := s.openWhole(r.stored)
	if err != nil {
		return nil, err
	}
	r.records, err = contents.Records(wholefile.Piece{Start: p.Start, Before: p.Before}, p.End, p.Lines)
	if err != nil {
		return nil, r.stored.explain(err)
	}
	return r, nil
}

func (r *wholeReader[T]) Read(ctx context.Context, out *stream.Records[T]) (err error) {
	r.stored.ctx = ctx
	for err == nil && !out.Full() {
		err = r.readRecord(out)
	}
	bytes, records := r.records.Left()
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection, not the end
		bytes, records = 0, 0
		err = r.source.finish(ctx, r.stored.in.Name, r.position)
	}
	out.SetProgress(max(0, r.position.size(r.stored.in.Size)-bytes))
	out.SetBacklog(records)
	return err
}

func (r *wholeReader[T]) readRecord(out *stream.Records[T]) error {
	at := r.place.At(r.position.Before + r.position.Lines + 1)
	v, err := r.records.Next(at)
	switch {
	case err == nil:
		out.Add(v)
	case r.stored.err != nil:
		return fmt.Errorf("%s: %w", r.stored.in.Name, r.stored.err)
	case err == io.EOF: //nolint:errorlint // as above
		return err
	case errors.As(err, new(wholefile.Damage)):
		out.Reject(stream.BadRecord{Origin: at.String(), Error: err.Error() + "; this piece of the file is not read from here on"})
		return io.EOF
	case !errors.Is(err, readhook.ErrSkip):
		out.Reject(stream.BadRecord{Origin: at.String(), Error: err.Error()})
	}
	r.position.Lines++
	return nil
}

func (r *wholeReader[T]) Position() []byte { return r.position.encode() }

func (r *wholeReader[T]) Close() error {
	r.records.Close()
	return nil
}
