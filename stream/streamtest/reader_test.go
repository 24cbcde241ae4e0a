package streamtest_test

import (
	"errors"
	"io"
	"reflect"
	"testing"

	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

func TestASliceResumesAtItsPosition(t *testing.T) {
	source, split := stream.FromSlice([]int{1, 2, 3}), stream.Split{Position: []byte("0")}
	for i, want := range []streamtest.Chunk[int]{
		{Values: []int{1, 2}, Position: []byte("2"), Backlog: 1, Progress: 2},
		{Values: []int{3}, Position: []byte("3"), Progress: 3},
	} {
		reader, err := source.Open(t.Context(), split)
		if err != nil {
			t.Fatal(err)
		}
		got, err := streamtest.Read(t.Context(), reader, 2)
		if !reflect.DeepEqual(got, want) || errors.Is(err, io.EOF) != (i == 1) {
			t.Errorf("read %d gave %+v and %v, want %+v", i, got, err, want)
		}
		split.Position = got.Position
	}
	if _, err := stream.FromSlice([]int{1}).Open(t.Context(), split); err == nil {
		t.Error("a shorter slice resumed beyond its end")
	}
}

func TestReadAll(t *testing.T) {
	want := make([]int, 3000)
	for i := range want {
		want[i] = i
	}
	got, rejected, err := streamtest.ReadAll(t.Context(), stream.FromSlice(want))
	if err != nil || len(rejected) > 0 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %d records, %v and %v", len(got), rejected, err)
	}
}
