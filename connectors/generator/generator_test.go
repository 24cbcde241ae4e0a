package generator_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/connectors/generator"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
	"github.com/weirstream/weir/worker/jobgraph"
)

func index(i int64) int64 { return i }

func TestEachIndexComesOnceThroughRestartsAndAChangeOfSplits(t *testing.T) {
	for _, count := range []int64{0, 1, 15, 16, 17, 100} {
		listing, err := generator.Source(index, generator.Count(count)).Discover(t.Context(), stream.Discovery{First: true})
		if err != nil || listing.Endless {
			t.Fatalf("Discover = %+v, %v", listing, err)
		}
		edited := generator.Source(index, generator.Count(count), generator.Splits(3))
		var got []int64
		var size int64
		for _, split := range listing.Splits {
			size += split.Size
			for done := false; !done; {
				r, err := edited.Open(t.Context(), split)
				if err != nil {
					t.Fatal(err)
				}
				chunk, err := streamtest.Read(t.Context(), r, 2)
				got, split.Position, done = append(got, chunk.Values...), chunk.Position, errors.Is(err, io.EOF)
			}
		}
		slices.Sort(got)
		if int64(len(got)) != count || size != count || count > 0 && (got[count-1] != count-1 || len(slices.Compact(got)) != int(count)) {
			t.Errorf("count %d: got %v from splits of size %d", count, got, size)
		}
	}
}

func TestWithoutACountItNeverEnds(t *testing.T) {
	source := generator.Source(index, generator.Splits(2))
	listing, err := source.Discover(t.Context(), stream.Discovery{First: true})
	if err != nil || !listing.Endless {
		t.Fatalf("Discover = %+v, %v", listing, err)
	}
	r, err := source.Open(t.Context(), listing.Splits[1])
	if err != nil {
		t.Fatal(err)
	}
	if chunk, err := streamtest.Read(t.Context(), r, 3); err != nil || !slices.Equal(chunk.Values, []int64{1, 3, 5}) {
		t.Fatalf("Read = %v, %v", chunk.Values, err)
	}
}

func TestMistakesAreRefusedWhenTheGraphIsBuilt(t *testing.T) {
	for want, opt := range map[string]generator.Option{"cannot be negative": generator.Count(-1), "has 0 splits": generator.Splits(0)} {
		_, err := jobgraph.Of(func(job *stream.Job) { stream.Read(job, "numbers", generator.Source(index, opt)) })
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
