package memory

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/worker/graph"
)

const megabyte = 1 << 20

func twoSources() *ReadAhead {
	return NewReadAhead(32*megabyte, &graph.Graph{Nodes: []*graph.Node{
		{StepInfo: checkpoint.StepInfo{Name: "a"}, Source: &graph.Source{}},
		{StepInfo: checkpoint.StepInfo{Name: "b"}, Source: &graph.Source{}},
	}})
}

// reading opens splits whose readers make chunks of one size for as long as they may. Each chunk is announced.
func reading(t *testing.T, r *ReadAhead, source string, splits, bytes int) chan *Split {
	chunks := make(chan *Split, 10_000)
	for range splits {
		split := r.Open(source, false)
		go func() {
			for range chunksPerSplit {
				if _, err := split.Reserve(t.Context()); err != nil {
					return
				}
				split.Read(bytes)
				chunks <- split
			}
		}()
	}
	synctest.Wait()
	return chunks
}

func wantChunks(t *testing.T, chunks chan *Split, want int) {
	t.Helper()
	if synctest.Wait(); len(chunks) != want {
		t.Fatalf("%d chunks wait, want %d", len(chunks), want)
	}
}

func TestManySplitsHoldFewLargeRecords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 60 * megabyte
		r := twoSources()
		chunks := reading(t, r, "a", 32, size)
		wantChunks(t, chunks, 1)
		(<-chunks).Emitted(size)
		wantChunks(t, chunks, 1)

		r.Overdrawn(size)
		(<-chunks).Emitted(size)
		wantChunks(t, chunks, 0)
		r.Overdrawn(-size)
		wantChunks(t, chunks, 1)

		wantChunks(t, reading(t, r, "b", 32, 1000), 32*chunksPerSplit) // another source is not held up
	})
}

func TestPausedSplitsDoNotHoldUpTheSlowest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := twoSources()
		ahead := reading(t, r, "a", 1, 60*megabyte)
		slowest := reading(t, r, "a", 1, 60*megabyte)
		wantChunks(t, slowest, 0)
		(<-ahead).Pause(true)
		wantChunks(t, slowest, 1)
	})
}

func TestReadersThatWaitForInputGiveWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := twoSources()
		var waiting atomic.Int64
		for range 1000 {
			go func() {
				if _, err := r.Open("a", true).Reserve(t.Context()); err == nil {
					waiting.Add(1)
				}
			}()
		}
		if synctest.Wait(); waiting.Load() != 1 {
			t.Errorf("%d reads began before anything was known of their size", waiting.Load())
		}
		chunks := reading(t, r, "a", 1, 1000)
		time.Sleep(11 * ifEndless.atFirst)
		wantChunks(t, chunks, chunksPerSplit)
	})
}
