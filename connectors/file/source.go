package file

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weirstream/weir/stream"
)

const (
	defaultSplitSize = 64 << 20
	minSplitSize     = 1 << 10
)

type source[T any] struct {
	sourceConfig
	path    string
	decoder Decoder[T]
	counts  lineCounts

	listing sync.Mutex
	watcher watcher
	// finder is made when a split's file is first missed.
	finding sync.Mutex
	finder  *finder
}

func newSource[T any](path string, dec Decoder[T], opts []SourceOption) *source[T] {
	s := &source[T]{path: cleanPath(path), decoder: dec}
	for _, opt := range opts {
		opt.applyToSource(&s.sourceConfig)
	}
	return s
}

func (s *source[T]) Validate() error {
	format, _ := s.kind(s.path)
	hasTextSettings := s.csv.IsSet() || s.encoding != "" || s.compression != ""
	switch {
	case s.format != "" && formatExtensions[s.format] == "":
		return fmt.Errorf("format is %q; use JSONLines, CSV, Parquet or Avro", s.format)
	case s.format.isWhole() && s.decoder.Whole[s.format] == nil:
		return fmt.Errorf("format is %s, which this source cannot read; use that format's own source", s.format)
	case s.watch != nil && *s.watch <= 0:
		return fmt.Errorf("watch is %v, but must be longer than zero", *s.watch)
	case s.splitSize != nil && *s.splitSize < minSplitSize:
		return fmt.Errorf("splitSize is %d bytes, but must be at least 1 KiB", *s.splitSize)
	case s.format.isWhole() && hasTextSettings:
		return fmt.Errorf("%s files describe themselves; remove compression, encoding and the settings for CSV", s.format)
	case format == JSONLines && s.csv.IsSet():
		return errors.New("separator, quote, skipLines, columns, nulls, textColumns and decimal are for CSV, but the source reads JSON Lines")
	}
	if err := checkExtension(s.path, s.format); err != nil && s.format.isWhole() {
		return err
	}
	if err := s.compression.validate(); err != nil {
		return err
	}
	if _, err := s.charset(); err != nil {
		return err
	}
	if err := s.csv.Validate(); err != nil {
		return err
	}
	return s.s3.validate(s.path)
}

func (s *source[T]) Discover(ctx context.Context, d stream.Discovery) (stream.Listing, error) {
	if err := s.Validate(); err != nil {
		return stream.Listing{}, err
	}
	s.listing.Lock()
	defer s.listing.Unlock()
	began := time.Now()
	if s.watcher.rests(began) {
		return stream.Listing{Again: *s.watch}, nil
	}
	l, err := s.s3.list(ctx, s.path)
	if err != nil {
		return stream.Listing{}, err
	}
	if len(l.files) == 0 && d.First && s.watch == nil {
		return stream.Listing{}, s.nothingFound()
	}
	files, gone, err := histories(l, d)
	if err != nil {
		return stream.Listing{}, err
	}
	files = slices.DeleteFunc(files, history.upToDate)
	if s.watch == nil {
		return s.takeUpAll(ctx, slices.DeleteFunc(files, func(h history) bool { return h.unfinished }), d)
	}

	result, err := s.takeUpAll(ctx, s.watcher.complete(files, d.First, began), d)
	result.Again = *s.watch
	if !l.missing { // a volume that is away has lost no files
		forget, state := forgetGone(gone, d.State)
		result.Forget, result.State = append(result.Forget, forget...), state
	}
	if err == nil && len(gone) <= keptGone {
		s.watcher.rest(l, began)
	}
	return result, err
}

// Close drops what the source has seen, since the next attempt may start from an earlier checkpoint.
func (s *source[T]) Close() error {
	s.listing.Lock()
	defer s.listing.Unlock()
	s.finding.Lock()
	defer s.finding.Unlock()
	s.watcher, s.finder = watcher{}, nil
	return nil
}

func (s *source[T]) nothingFound() error {
	const wayOut = "correct the path, or set watch (in SQL, source.monitor-interval) to wait for files"
	if strings.ContainsAny(s.path, globCharacters) {
		return fmt.Errorf("no file matches %s; %s", s.path, wayOut)
	}
	return fmt.Errorf("%s does not exist or holds no files; %s", s.path, wayOut)
}
