package file

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/stream"
)

const (
	defaultSplitSize = 64 << 20
	minSplitSize     = 1 << 10
	// settleTime is how long a watched local file must have been left alone to count as complete.
	settleTime = time.Second
	// parallelCuts is how many big files are looked into at once.
	parallelCuts = 4
)

type source[T any] struct {
	sourceConfig
	path    string
	decoder Decoder[T]
	counts  lineCounts

	mu sync.Mutex
	// seen holds the version of each file in the last listing of a watched path.
	seen map[string]string
}

func newSource[T any](path string, dec Decoder[T], opts []SourceOption) *source[T] {
	s := &source[T]{sourceConfig: sourceConfig{splitSize: defaultSplitSize}, path: cleanPath(path), decoder: dec}
	for _, opt := range opts {
		opt.applyToSource(&s.sourceConfig)
	}
	return s
}

func (s *source[T]) Validate() error {
	format, _ := s.kind(s.path)
	switch {
	case s.format != "" && s.format != JSONLines && s.format != CSV:
		return fmt.Errorf("format is %q; use JSONLines or CSV", s.format)
	case s.watch != nil && *s.watch <= 0:
		return fmt.Errorf("watch is %v, but must be longer than zero", *s.watch)
	case s.splitSize < minSplitSize:
		return fmt.Errorf("splitSize is %d bytes, but must be at least 1 KiB", s.splitSize)
	case format == JSONLines && s.csv.IsSet():
		return errors.New("separator, quote, skipLines, columns, nulls, textColumns and decimal are for CSV, but the source reads JSON Lines")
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
	var listing stream.Listing
	if err := s.Validate(); err != nil {
		return listing, err
	}
	files, err := s.s3.list(ctx, s.path)
	if err != nil {
		return listing, err
	}
	known := func(f objstore.Info) bool { return d.Known != nil && d.Known(f.Name) }
	switch {
	case s.watch != nil:
		listing.Again, files = *s.watch, s.complete(files, d.First, known)
	case len(files) == 0 && d.First:
		return listing, s.nothingFound()
	}
	files = slices.DeleteFunc(files, known)

	splits := make([][]stream.Split, len(files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelCuts)
	for i, info := range files {
		group.Go(func() (err error) {
			splits[i], err = s.cut(ctx, info)
			return err
		})
	}
	err = group.Wait()
	listing.Splits = slices.Concat(splits...)
	return listing, err
}

func (s *source[T]) nothingFound() error {
	if strings.ContainsAny(s.path, globCharacters) {
		return fmt.Errorf("no file matches %s; correct the path, or set watch to wait for files", s.path)
	}
	return fmt.Errorf("%s does not exist or holds no files; correct the path, or set watch to wait for files", s.path)
}

// complete leaves out the watched files that may still be being written.
func (s *source[T]) complete(files []objstore.Info, first bool, known func(objstore.Info) bool) []objstore.Info {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.seen
	s.seen = make(map[string]string, len(files))
	return slices.DeleteFunc(files, func(f objstore.Info) bool {
		now := version(f)
		s.seen[f.Name] = now
		was, listed := before[f.Name]
		if listed && was != now && known(f) {
			slog.Warn("A watched file has changed, but is read only once; give new data a new file", "file", f.Name)
		}
		age := time.Since(f.Modified)
		settled := first || !isLocal(f.Name) || age >= settleTime || age < 0 && was == now
		return f.Size == 0 || !settled
	})
}
