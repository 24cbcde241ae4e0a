package compat_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

const (
	// The fixture has seen crowdedCut events, and has the windows of the last crowdedDelay open.
	crowdedEvents, crowdedCut = 1500, 1200
	crowdedDelay              = 900 * minute
)

// crowdedEventAt is of one user. Some of those after the cut fall among the open windows, and join two sessions.
func crowdedEventAt(i int) event {
	e := eventAt(i)
	if e.User = 0; i >= crowdedCut && i%3 == 0 {
		e.At = e.At.Add(-400*minute + 30*time.Second)
	}
	return e
}

var crowdedWindows = []struct {
	name    string
	windows stream.Windows
	panes   func([]event) []pane
}{
	{"session", stream.Session(45 * time.Second), sessions(45*time.Second, century)},
	{"sliding", stream.Sliding(100*minute, minute), grid(-99*minute, 100*minute, minute)},
}

// A crowdedJob has one key with hundreds of open sessions and panes. It is its own source and reader.
type crowdedJob struct {
	// stop, if set, is called at the cut.
	stop func()
	next int

	mu    sync.Mutex
	lines []string
}

func (j *crowdedJob) define(job *stream.Job) {
	events := stream.Read(job, "events", stream.Source[event](j),
		stream.EventTime(func(e event) time.Time { return e.At }), stream.MaxDelay(crowdedDelay))
	stream.Write(events, "cut", stream.ToFunc(func(e event) error {
		if j.stop != nil && e.ID == crowdedCut-1 {
			j.stop()
		}
		return nil
	}))
	keyed := stream.KeyBy(events, func(e event) int { return e.User })
	for _, w := range crowdedWindows {
		sums := stream.Aggregate(keyed, w.name, w.windows, stream.Aggregator[event, int, int]{
			Add:    func(sum *int, e event) { *sum += e.N },
			Merge:  func(sum *int, other int) { *sum += other },
			Result: func(sum *int) int { return *sum },
		})
		stream.Write(sums, w.name+"-out", stream.ToFunc(func(r stream.Windowed[int, int]) error {
			j.mu.Lock()
			defer j.mu.Unlock()
			j.lines = append(j.lines, windowLine(w.name, r.Key, r.Start, r.End, r.Value))
			return nil
		}))
	}
}

func (j *crowdedJob) Discover(ctx context.Context, d stream.Discovery) (stream.Listing, error) {
	return eventSource{}.Discover(ctx, d)
}

func (j *crowdedJob) Open(_ context.Context, split stream.Split) (_ stream.Reader[event], err error) {
	j.next, err = strconv.Atoi(string(split.Position))
	return crowdedReader{j}, err
}

type crowdedReader struct{ *crowdedJob }

func (r crowdedReader) Read(ctx context.Context, out *stream.Records[event]) error {
	switch {
	case r.next == crowdedEvents:
		return io.EOF
	case r.next == crowdedCut && r.stop != nil:
		<-ctx.Done()
		return ctx.Err()
	}
	out.Add(crowdedEventAt(r.next))
	r.next++
	return nil
}

func (r crowdedReader) Position() []byte { return []byte(strconv.Itoa(r.next)) }
func (r crowdedReader) Close() error     { return nil }

func writeCrowdedJob(t *testing.T, dir string) {
	ctx, stop := bounded(t)
	job := &crowdedJob{stop: stop}
	testenv.Check(t, stream.Run(ctx, job.define,
		stream.MaxParallelism(goGroups), stream.Storage(filepath.Join(dir, "storage")), stream.CheckpointInterval(time.Hour)))
	slices.Sort(job.lines)
	testenv.Check(t, os.WriteFile(filepath.Join(dir, "output.txt"), []byte(strings.Join(job.lines, "")), 0o644))
}

func TestAKeyWithManyOpenWindowsResumesFromEveryFormat(t *testing.T) {
	var events []event
	for id := range crowdedEvents {
		events = append(events, crowdedEventAt(id))
	}
	var want []string
	for _, w := range crowdedWindows {
		for _, p := range w.panes(events) {
			want = append(want, windowLine(w.name, p.user, p.start, p.end, sum(p.each(nOf))))
		}
	}
	eachFormat(t, func(t *testing.T, fixture string) {
		dir, job := scratchCopy(t, filepath.Join(fixture, "crowded")), &crowdedJob{}
		ctx, _ := bounded(t)
		testenv.Check(t, stream.Run(ctx, job.define,
			stream.Parallelism(2), stream.MaxParallelism(goGroups), stream.Storage(filepath.Join(dir, "storage"))))
		before := strings.Lines(string(testenv.Must(os.ReadFile(filepath.Join(dir, "output.txt")))(t)))
		wantLines(t, slices.AppendSeq(job.lines, before), want)
	})
}
