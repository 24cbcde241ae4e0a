package exchange

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/worker/graph"
)

// word is a batch of one record.
type word string

func (w word) Bytes() int                        { return len(w) }
func (w word) Len() int                          { return 1 }
func (w word) Encode(dst []byte) ([]byte, error) { return append(dst, w...), nil }
func (w word) Release()                          {}

type wordLink struct{}

func (wordLink) NewSender(graph.Outbox) graph.Sender     { return nil }
func (wordLink) Decode(data []byte) (graph.Batch, error) { return word(data), nil }

type transcript []string

func (t *transcript) Consume(_ int, batch graph.Batch) time.Duration {
	*t = append(*t, string(batch.(word)))
	return 0
}

func (t *transcript) Checkpoint(b graph.Barrier) {
	*t = append(*t, fmt.Sprint("barrier ", b.Checkpoint))
}

func inboxOf(channels int) *Inbox {
	in := &Inbox{watermark: eventtime.None, pace: NewPace(channels)}
	for range channels {
		in.intakes = append(in.intakes, &intake{timed: true, watermark: eventtime.None, refund: func(refund) {}})
	}
	return in
}

func drain(in *Inbox, into *transcript) {
	for in.Deliver(into) {
		continue
	}
}

func TestBarrierHoldsAChannelUntilAllHaveBroughtIt(t *testing.T) {
	in, got := inboxOf(2), new(transcript)
	barrier := Frame{Kind: Barrier, Barrier: graph.Barrier{Checkpoint: 7}}
	for _, frame := range []Frame{{Kind: Records, Batch: word("a1")}, barrier, {Kind: Records, Batch: word("a2")}} {
		in.intakes[0].push(frame)
	}
	drain(in, got)
	for _, frame := range []Frame{{Kind: Records, Batch: word("b1")}, {Kind: End}, barrier} {
		in.intakes[1].push(frame)
		drain(in, got)
	}
	if want := (transcript{"a1", "b1", "barrier 7", "a2"}); !slices.Equal(*got, want) {
		t.Errorf("got %q, want %q", *got, want)
	}
}

func TestWatermarksCombine(t *testing.T) {
	type arrival struct {
		channel   int
		kind      Kind
		watermark int64
	}
	for name, tc := range map[string]struct {
		arrivals []arrival
		want     int64
		idle     bool
	}{
		"a silent channel holds":            {[]arrival{{0, Progress, 10}}, eventtime.None, false},
		"the least counts":                  {[]arrival{{0, Progress, 10}, {1, Progress, 5}}, 5, false},
		"an idle channel does not":          {[]arrival{{0, Progress, 10}, {1, Idle, 5}}, 10, false},
		"its return takes nothing back":     {[]arrival{{0, Progress, 10}, {1, Idle, 5}, {1, Progress, 6}, {0, Progress, 20}}, 10, false},
		"all idle gives the greatest":       {[]arrival{{1, Progress, 5}, {0, Idle, 10}, {1, Idle, 5}}, 10, true},
		"an end does not carry off an idle": {[]arrival{{0, Idle, 10}, {1, End, eventtime.End}}, 10, true},
		"all ended is the end of time":      {[]arrival{{0, End, eventtime.End}, {1, End, eventtime.End}}, eventtime.End, false},
	} {
		t.Run(name, func(t *testing.T) {
			in := inboxOf(2)
			for _, a := range tc.arrivals {
				in.intakes[a.channel].push(Frame{Kind: a.kind, Watermark: a.watermark})
				drain(in, new(transcript))
			}
			if in.Watermark() != tc.want || in.Idle() != tc.idle {
				t.Errorf("got watermark %d and idle %v, want %d and %v", in.Watermark(), in.Idle(), tc.want, tc.idle)
			}
		})
	}
}

func TestWatermarksDoNotPileUpBehindAStalledReader(t *testing.T) {
	var q queue
	for watermark := range int64(1000) {
		q.push(Frame{Kind: Progress, Watermark: watermark})
	}
	if len(q.frames) != 1 || q.frames[0].Watermark != 999 {
		t.Errorf("the queue holds %d frames, the first at %d", len(q.frames), q.frames[0].Watermark)
	}
}

// lane is a sender with one target.
type lane struct {
	out     graph.Outbox
	waiting word
}

func (l *lane) Inlet() graph.Inlet { return nil }
func (l *lane) Holds(int) bool     { return l.waiting != "" }
func (l *lane) Flush()             { l.FlushTo(0) }

func (l *lane) FlushTo(int) {
	if batch := l.waiting; batch != "" {
		l.waiting = ""
		l.out.Send(0, batch)
	}
}

func TestRecordsGatherWhileTheirReceiverIsBehind(t *testing.T) {
	o, out := newOutbox(), &outlet{queue: &queue{}, credit: &credit{purse: &purse{limit: 100}}, told: eventtime.None}
	e := &edge{outbox: o, outlets: []*outlet{out}}
	sender := &lane{out: e}
	e.sender, o.edges[edgeID{}] = sender, e
	o.Wait = func() { t.Fatal("the task waits for room") }

	sender.waiting = "a"
	o.Advance(5, false)
	if o.Tell(); len(out.queue.frames) > 0 || !o.Untold() {
		t.Errorf("%v went ahead of a record", out.queue.frames)
	}
	sender.waiting += "b"
	out.credit.refund(refund{Batches: 1, Size: 2})
	o.Tell()
	sender.waiting = "c"
	o.Wait = func() { out.credit.refund(refund{Batches: 1, Size: 2}) }
	o.Barrier(graph.Barrier{})
	want := []Frame{
		{Kind: Records, Watermark: 5, Batch: word("ab"), bytes: 2},
		{Kind: Records, Watermark: 5, Batch: word("c"), bytes: 1},
		{Kind: Barrier, Watermark: 5},
	}
	if !slices.Equal(out.queue.frames, want) {
		t.Errorf("got %v, want %v", out.queue.frames, want)
	}
}

func TestPaceFallsAtOnceAndRisesByDoubling(t *testing.T) {
	pace := NewPace(1)
	var sizes []int
	for _, perRecord := range []time.Duration{1, 1, 1, 1, 1, 1, 1, time.Millisecond, time.Second, 1} {
		pace.Observe(pace.Size(), time.Duration(pace.Size())*perRecord, 0)
		sizes = append(sizes, pace.Size())
	}
	if want := []int{32, 64, 128, 256, 512, 1024, 1024, 10, 1, 2}; !slices.Equal(sizes, want) {
		t.Errorf("got %v, want %v", sizes, want)
	}
}

func TestPaceKeepsBatchesLargeWhileTheirReadsOverlap(t *testing.T) {
	const roundTrip = 40 * time.Millisecond
	for perRecord, want := range map[time.Duration]int{time.Microsecond: overlappedSize, time.Millisecond: 10} {
		pace := NewPace(1)
		for range 10 {
			pace.Observe(pace.Size(), roundTrip+time.Duration(pace.Size())*perRecord, roundTrip)
		}
		if pace.Size() != want {
			t.Errorf("at %v a record, batches hold %d, want %d", perRecord, pace.Size(), want)
		}
	}
}

func FuzzDecodeFrame(f *testing.F) {
	for _, frame := range []Frame{
		{Kind: Progress, Watermark: -5}, {Kind: Records, Batch: word("abc")},
		{Kind: Barrier, Barrier: graph.Barrier{Checkpoint: 3, Settle: true}},
		{Kind: offer, bytes: 9}, {Kind: grant, credit: refund{Batches: 1, Size: 2, Bytes: 3}},
	} {
		data, err := frame.encode(nil)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
		f.Add(data[:len(data)-1])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		frame, err := decodeFrame(data, wordLink{})
		if err != nil {
			return
		}
		again, err := frame.encode(nil)
		if err != nil {
			t.Fatal(err)
		}
		if second, err := decodeFrame(again, wordLink{}); err != nil || second != frame {
			t.Errorf("%+v came back as %+v, %v", frame, second, err)
		}
	})
}
