package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/hack/nexmark/internal/events"
)

const (
	// The producer goes round and round this many bids, since making new ones would cost more than the job does.
	distinctBids = 200_000
	// mostUnanswered is the backlog that the producer keeps up while it looks for the top rate.
	mostUnanswered = 100_000
	warmUp         = 4 * time.Second
	topRateTime    = 5 * time.Second
	// stallPatience is how long the job may give no result while events wait.
	stallPatience = time.Minute
)

// measureLatency times each event from when it was due in one topic until its result was read from another.
func measureLatency(ctx context.Context, flags *flag.FlagSet, args []string) error {
	jobs := flags.String("jobs", "stateless,keyed", "jobs to run")
	length := flags.Duration("time", 15*time.Second, "how long to measure each job's latency")
	share := flags.Float64("share", 0.5, "the share of the top rate at which to measure")
	weirCommand := weirFlag(flags)
	if err := flags.Parse(args); err != nil {
		return err
	}
	var bids [][]byte
	for bid := range (events.Stream{Count: distinctBids, Seed: 1, PerSecond: eventsPerSecond, BidsOnly: true}).All() {
		bids = append(bids, bid.JSON())
	}
	var kafka broker
	defer kafka.stop()

	lines := [][]string{{"Job", "Top rate", "Rate", "Median", "99th percentile", "99.9th", "Longest"}}
	for _, name := range commaList(*jobs) {
		l := &loop{kafka: &kafka, name: name, bids: bids}
		err := l.run(ctx, *weirCommand, func(ctx context.Context) error {
			top, err := l.topRate(ctx)
			if err != nil {
				return err
			}
			rate := top * *share
			delays, err := l.delaysAt(ctx, rate, *length)
			if err == nil {
				lines = append(lines, append([]string{name, thousands(top), thousands(rate)}, percentiles(delays)...))
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	fmt.Printf("Rates are thousands of events a second.\n\n%s", markdown(lines))
	return nil
}

func percentiles(delays []time.Duration) (cells []string) {
	slices.Sort(delays)
	for _, share := range []float64{0.5, 0.99, 0.999, 1} {
		delay := delays[int(share*float64(len(delays)-1))]
		cells = append(cells, fmt.Sprintf("%.1f ms", delay.Seconds()*1000))
	}
	return cells
}

// A loop sends events through a job, and reads their results. An event's number is its offset.
type loop struct {
	kafka  *broker
	name   string
	bids   [][]byte
	client *kgo.Client

	sent     int64
	answered atomic.Int64
	schedule atomic.Pointer[schedule]
}

// A schedule says when events are due, and gathers their delays.
// Counting from then, and not from the sending, keeps a producer that falls behind from hiding a delay.
type schedule struct {
	first  int64
	began  time.Time
	rate   float64
	delays []time.Duration
}

func (s *schedule) answer(event int64, at time.Time) {
	due := time.Duration(float64(event-s.first) / s.rate * float64(time.Second))
	s.delays[event-s.first] = at.Sub(s.began) - due
}

// run calls measure while the job runs.
func (l *loop) run(ctx context.Context, weirCommand string, measure func(context.Context) error) error {
	in, out := l.name+"-events", l.name+"-results"
	if err := errors.Join(l.kafka.create(ctx, in), l.kafka.create(ctx, out)); err != nil {
		return err
	}
	script := filepath.Join(l.kafka.folder, l.name+".sql")
	variables := strings.NewReplacer("${source}", l.kafka.source(in, "json"), "${sink}", l.kafka.table(out, "json"))
	err := writeScript(script, variables, "latency/tables", "latency/"+l.name)
	if err != nil {
		return err
	}
	l.client, err = l.kafka.client(kgo.DefaultProduceTopic(in), kgo.ProducerLinger(0),
		kgo.MaxBufferedRecords(mostUnanswered), kgo.ConsumeTopics(out))
	if err != nil {
		return err
	}
	defer l.client.Close()

	errMeasured := errors.New("measured")
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		storage := filepath.Join(l.kafka.folder, l.name+"-checkpoints")
		job := command(ctx, weirCommand, "run", script, "--quiet", "--storage", storage, "--checkpoint-interval", "1s")
		job.Stderr = os.Stderr
		return errors.Join(errors.New("the job ended"), job.Run())
	})
	group.Go(func() error { return l.readResults(ctx) })
	group.Go(func() error { return cmp.Or(measure(ctx), errMeasured) })
	if err := group.Wait(); !errors.Is(err, errMeasured) {
		return err
	}
	return nil
}

func (l *loop) readResults(ctx context.Context) error {
	for {
		fetches := l.client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		now, s := time.Now(), l.schedule.Load()
		for record := range fetches.RecordsAll() {
			digits, _, _ := bytes.Cut(bytes.TrimPrefix(record.Value, []byte(`{"place":`)), []byte(","))
			event, err := strconv.ParseInt(string(digits), 10, 64)
			if err != nil {
				return fmt.Errorf("the result %s has no offset: %w", record.Value, err)
			}
			if s != nil {
				s.answer(event, now)
			}
		}
		l.answered.Add(int64(fetches.NumRecords()))
	}
}

// sendUpTo leaves failures to drain, which then misses results.
func (l *loop) sendUpTo(ctx context.Context, end int64) {
	for ; l.sent < end && ctx.Err() == nil; l.sent++ {
		l.client.Produce(ctx, kgo.SliceRecord(l.bids[l.sent%distinctBids]), nil)
	}
}

// drain waits until every event has its result.
func (l *loop) drain(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stallPatience)
	defer cancel()
	for ; l.answered.Load() != l.sent; time.Sleep(time.Millisecond) {
		if ctx.Err() != nil {
			return fmt.Errorf("%d events gave %d results: %w", l.sent, l.answered.Load(), ctx.Err())
		}
	}
	return nil
}

// topRate returns the results a second while the job always has a backlog.
func (l *loop) topRate(ctx context.Context) (rate float64, err error) {
	l.sendUpTo(ctx, 1)
	if err := l.drain(ctx); err != nil {
		return 0, err
	}
	for _, length := range []time.Duration{warmUp, topRateTime} {
		before, began := l.answered.Load(), time.Now()
		for ; time.Since(began) < length; time.Sleep(time.Millisecond) {
			l.sendUpTo(ctx, l.answered.Load()+mostUnanswered)
		}
		rate = float64(l.answered.Load()-before) / time.Since(began).Seconds()
	}
	return rate, l.drain(ctx)
}

// delaysAt sends events at a steady rate, and returns the delay of each.
func (l *loop) delaysAt(ctx context.Context, rate float64, length time.Duration) ([]time.Duration, error) {
	count := max(1, int64(rate*length.Seconds()))
	s := &schedule{first: l.sent, rate: rate, delays: make([]time.Duration, count), began: time.Now()}
	l.schedule.Store(s)
	for ; l.sent < s.first+count && ctx.Err() == nil; time.Sleep(time.Millisecond) {
		l.sendUpTo(ctx, s.first+min(count, int64(rate*time.Since(s.began).Seconds())))
	}
	return s.delays, l.drain(ctx)
}
