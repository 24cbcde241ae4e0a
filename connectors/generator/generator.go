// Package generator makes up a job's input, for trials, tests and benchmarks.
//
// Each record is a function of its index alone, so a job sees the same records at any parallelism
// and after any restart. Split s of n yields the indexes s, s+n, s+2n and so on, which keeps the
// splits abreast when event time grows with the index.
package generator

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/weirstream/weir/stream"
)

const (
	defaultSplits = 16
	maxSplits     = 9999
	// positionFormat holds the stride too, so that a running job outlives a change of Splits.
	positionFormat = "next %d stride %d"
)

// An Option adjusts a [Source].
type Option func(*config)

type config struct {
	count   int64
	bounded bool
	splits  int
}

// Count ends the source after the indexes 0 to n-1. By default it never ends.
func Count(n int64) Option { return func(c *config) { c.count, c.bounded = n, true } }

// Splits sets the number of splits, and so the most tasks that can generate. The default is 16.
// A job that has state keeps the number that it started with.
func Splits(n int) Option { return func(c *config) { c.splits = n } }

// Source yields generate(0), generate(1) and so on. The function is called concurrently,
// and must give the same record whenever it is given the same index.
func Source[T any](generate func(index int64) T, opts ...Option) stream.Source[T] {
	s := &source[T]{generate: generate, config: config{splits: defaultSplits}}
	for _, opt := range opts {
		opt(&s.config)
	}
	return s
}

type source[T any] struct {
	config
	generate func(int64) T
}

func (s *source[T]) Validate() error {
	switch {
	case s.generate == nil:
		return errors.New("the generator needs a function")
	case s.count < 0:
		return fmt.Errorf("the generator's count is %d, but cannot be negative", s.count)
	case s.splits < 1 || s.splits > maxSplits:
		return fmt.Errorf("the generator has %d splits, but needs 1 to %d", s.splits, maxSplits)
	}
	return nil
}

func (s *source[T]) Discover(_ context.Context, d stream.Discovery) (stream.Listing, error) {
	listing := stream.Listing{Endless: !s.bounded}
	if err := s.Validate(); err != nil || !d.First {
		return listing, err
	}
	stride := int64(s.splits)
	for first := range stride {
		listing.Splits = append(listing.Splits, stream.Split{
			Name:     fmt.Sprintf("%04d", first),
			Position: fmt.Appendf(nil, positionFormat, first, stride),
			Size:     s.left(first, stride),
		})
	}
	return listing, nil
}

// left counts a split's records from the index next on. It is zero for an endless source.
func (s *source[T]) left(next, stride int64) int64 {
	if next >= s.count {
		return 0
	}
	return (s.count-next-1)/stride + 1
}

func (s *source[T]) Open(_ context.Context, split stream.Split) (stream.Reader[T], error) {
	r := &reader[T]{source: s}
	if _, err := fmt.Sscanf(string(split.Position), positionFormat, &r.next, &r.stride); err != nil || r.stride < 1 {
		return nil, fmt.Errorf("the stored position of split %q is not a generator's; give the source a new name", split.Name)
	}
	return r, nil
}

type reader[T any] struct {
	source       *source[T]
	next, stride int64
}

func (r *reader[T]) Read(_ context.Context, out *stream.Records[T]) error {
	s := r.source
	for !out.Full() && (!s.bounded || r.next < s.count) {
		out.Add(s.generate(r.next))
		r.next += r.stride
	}
	if !s.bounded {
		out.CaughtUp()
		return nil
	}
	out.SetProgress(r.next / r.stride)
	out.SetBacklog(s.left(r.next, r.stride))
	if r.next >= s.count {
		return io.EOF
	}
	return nil
}

func (r *reader[T]) Position() []byte { return fmt.Appendf(nil, positionFormat, r.next, r.stride) }

func (r *reader[T]) Close() error { return nil }
