package compat_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/weirstream/weir/stream"
)

const (
	goEvents = 60
	// goCut is the number of events that the fixture has seen.
	goCut = 32
	// eventTTL, and then eventTimer, lie between the cut and the last event.
	eventTTL   = 40 * time.Minute
	eventTimer = 50 * time.Minute
	// clockTimer outlasts the writing of the fixture, and clockTTL ends before it.
	clockTimer = 30 * time.Second
	clockTTL   = 25 * time.Second
	century    = 100 * 365 * 24 * time.Hour
)

// A goJob holds every kind of state, timer and window, and says what it finds in them.
type goJob struct {
	// upTo is the number of events to read.
	upTo int
	// stop, if set, is called once those have been processed, and the input then never ends.
	stop func()

	mu    sync.Mutex
	lines []string
}

func (j *goJob) say(line string) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, line)
	if j.stop != nil && strings.HasPrefix(line, fmt.Sprintf("keyed %d ", j.upTo-1)) {
		j.stop()
	}
	return nil
}

func (j *goJob) said(prefix string) (lines []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(j.lines), func(line string) bool { return !strings.HasPrefix(line, prefix) })
}

func (j *goJob) define(job *stream.Job) {
	events := stream.Read(job, "events", stream.Source[event](eventSource{j}),
		stream.EventTime(func(e event) time.Time { return e.At }), stream.MaxDelay(5*time.Minute))
	names := stream.Read(job, "names", stream.FromSlice([]int{0, 1, 2}), stream.Preload())
	outputs := append(windowSteps(events), timerStep(events), j.operatorStep(events), broadcastStep(events, names))
	stream.Write(stream.Union(keyedStep(events), outputs...), "out", stream.ToFunc(j.say))
}

type mean struct{ Sum, Count int }

func keyedStep(events stream.Stream[event]) stream.Stream[string] {
	byName := stream.KeyBy(events, func(e event) string { return fmt.Sprint("user-", e.User) })
	return stream.Process(byName, "keyed", func(s *stream.Setup) stream.Func[event, string] {
		previous := stream.Value[event](s, "value")
		recent := stream.MapOf[int, int](s, "map")
		ids := stream.List[int](s, "list")
		total := stream.Reducing(s, "reducing", func(a, b int) int { return a + b })
		average := stream.Aggregating(s, "aggregating", stream.Aggregator[int, mean, float64]{
			Add:    func(m *mean, n int) { m.Sum, m.Count = m.Sum+n, m.Count+1 },
			Result: func(m *mean) float64 { return float64(m.Sum) / float64(m.Count) },
		})
		trail := stream.Folding(s, "folding", "^", func(text string, n int) string { return text + strconv.FormatInt(int64(n), 16) })
		return func(ctx *stream.Context[string], e event) error {
			before, _ := previous.Get()
			previous.Set(e)
			// Deleting and clearing leave marks that must hide what older files hold.
			for id := range maps.Collect(recent.Range(0, e.ID-20)) {
				recent.Delete(id)
			}
			recent.Set(e.ID, e.N)
			if e.N == 0 {
				ids.Clear()
			}
			ids.Append(e.ID)
			total.Add(e.N)
			average.Add(e.N)
			trail.Add(e.N)
			ctx.Emit(fmt.Sprintln("keyed", e.ID, before.ID, before.At.Unix(), maps.Collect(recent.All()), slices.Collect(ids.All()),
				value(total.Get()), value(average.Get()), value(trail.Get())))
			return nil
		}
	})
}

func value[T any](v T, _ bool) T { return v }

type account struct {
	Region string
	User   int16
}

// timerStep writes states with a TTL, and sets timers, at each user's first event. Later it only looks.
func timerStep(events stream.Stream[event]) stream.Stream[string] {
	byAccount := stream.KeyBy(events, func(e event) account { return account{"north", int16(e.User - 1)} })
	return stream.Process(byAccount, "timers", func(s *stream.Setup) stream.Func[event, string] {
		ttl := stream.TTL(eventTTL, stream.OnEventTime)
		single, entries, elements := stream.Value[int](s, "value", ttl), stream.MapOf[string, int](s, "map", ttl), stream.List[int](s, "list", ttl)
		brief, lasting := stream.Value[int](s, "brief", stream.TTL(clockTTL)), stream.Value[int](s, "lasting", stream.TTL(century))
		look := func() string {
			return fmt.Sprintln(value(single.Get()), maps.Collect(entries.All()), slices.Collect(elements.All()))
		}
		stream.OnTimer(s, func(ctx *stream.Context[string], at time.Time) error {
			ctx.Emit(fmt.Sprintf("timer %v %v %s", byAccount.Key(ctx), at.Sub(start), look()))
			return nil
		})
		stream.OnProcessingTimer(s, func(ctx *stream.Context[string], _ time.Time) error {
			ctx.Emit(fmt.Sprintln("clock", byAccount.Key(ctx), value(brief.Get()), value(lasting.Get())))
			return nil
		})
		return func(ctx *stream.Context[string], e event) error {
			cancelled := start.Add(eventTimer - time.Minute)
			if mark := 100 + e.User; e.ID < users {
				single.Set(mark)
				entries.Set("mark", mark)
				elements.Append(mark)
				brief.Set(mark)
				lasting.Set(mark)
				ctx.SetTimer(cancelled)
				ctx.SetTimer(e.At.Add(eventTimer))
				ctx.SetProcessingTimer(ctx.Now().Add(clockTimer))
			}
			if e.ID > goCut/2 && e.ID < goCut {
				ctx.DeleteTimer(cancelled)
			}
			if e.At.Before(start.Add(eventTTL)) {
				ctx.Emit(fmt.Sprintf("alive %d %s", e.ID, look()))
			}
			return nil
		}
	})
}

// operatorStep keeps each event's ID in three states without a key. A run to the end says what it was given back.
func (j *goJob) operatorStep(events stream.Stream[event]) stream.Stream[string] {
	return stream.Process(stream.Rebalance(events), "operator", func(s *stream.Setup) stream.Func[event, string] {
		dealt, union := stream.OperatorList[int](s, "list"), stream.UnionList[int](s, "union")
		var blocks [][]byte
		stream.Raw(s, "raw", func() ([][]byte, error) { return slices.Clone(blocks), nil }, func(stored [][]byte) error {
			blocks = stored
			return nil
		})
		s.OnOpen(func(context.Context) error {
			task, _ := s.Task()
			if j.stop == nil {
				for id := range dealt.All() {
					_ = j.say(fmt.Sprintln("list", id))
				}
				for _, block := range blocks {
					_ = j.say(fmt.Sprintln("raw", string(block)))
				}
				_ = j.say(fmt.Sprintln("union", task, slices.Sorted(union.All())))
			}
			if task > 0 {
				union.Clear()
			}
			return nil
		})
		return func(_ *stream.Context[string], e event) error {
			dealt.Append(e.ID)
			union.Append(e.ID)
			blocks = append(blocks, []byte(strconv.Itoa(e.ID)))
			return nil
		}
	})
}

// broadcastStep's table is read whole before the cut, so after it only the fixture has it.
func broadcastStep(events stream.Stream[event], names stream.Stream[int]) stream.Stream[string] {
	return stream.ProcessBroadcast(events, names, "broadcast", func(s *stream.Setup) (stream.Func[event, string], func(int) error) {
		table := stream.BroadcastMap[int, string](s, "table")
		lookUp := func(ctx *stream.Context[string], e event) error {
			ctx.Emit(fmt.Sprintln("broadcast", e.ID, value(table.Get(e.User))))
			return nil
		}
		return lookUp, func(user int) error {
			table.Set(user, value(table.Get(user))+fmt.Sprint("name-", user))
			return nil
		}
	})
}

func windowSteps(events stream.Stream[event]) (outputs []stream.Stream[string]) {
	keyed := stream.KeyBy(events, func(e event) int { return e.User })
	merging := stream.Aggregator[event, int, int]{
		Add:    func(total *int, e event) { *total += e.N },
		Merge:  func(total *int, other int) { *total += other },
		Result: func(total *int) int { return *total },
	}
	adding := merging
	adding.Merge = nil
	for _, w := range goWindows {
		var out stream.Stream[string]
		switch w.keeps {
		case "records":
			out = stream.ProcessWindow(keyed, w.name, w.windows, func(ctx *stream.Context[string], at stream.Window, all []event) error {
				ctx.Emit(windowLine(w.name, keyed.Key(ctx), at.Start, at.End, pane{events: all}.each(idOf)))
				return nil
			})
		case "reduced":
			reduced := stream.Reduce(keyed, w.name, w.windows, func(a, b event) event { return event{N: a.N + b.N} })
			out = stream.Map(reduced, w.name+".line", func(r stream.Windowed[int, event]) string {
				return windowLine(w.name, r.Key, r.Start, r.End, r.Value.N)
			})
		default:
			sums := stream.Aggregate(keyed, w.name, w.windows, map[string]stream.Aggregator[event, int, int]{"merged": merging, "added": adding}[w.keeps])
			out = stream.Map(sums, w.name+".line", func(r stream.Windowed[int, int]) string {
				return windowLine(w.name, r.Key, r.Start, r.End, r.Value)
			})
		}
		outputs = append(outputs, out)
	}
	return outputs
}

func windowLine[T any](step string, user int, from, to time.Time, result T) string {
	return fmt.Sprintln(step, user, from.Sub(start), to.Sub(start), result)
}

// eventSource is one split, whose position is the number of events read.
type eventSource struct{ job *goJob }

func (eventSource) Discover(context.Context, stream.Discovery) (stream.Listing, error) {
	return stream.Listing{Splits: []stream.Split{{Name: "all", Position: []byte("0")}}}, nil
}

func (s eventSource) Open(_ context.Context, split stream.Split) (stream.Reader[event], error) {
	next, err := strconv.Atoi(string(split.Position))
	return &eventReader{s.job, next}, err
}

type eventReader struct {
	job  *goJob
	next int
}

func (r *eventReader) Read(_ context.Context, out *stream.Records[event]) error {
	for ; r.next < r.job.upTo && !out.Full(); r.next++ {
		out.Add(eventAt(r.next))
	}
	switch {
	case out.Len() > 0:
	case r.job.stop == nil && len(r.job.said("clock")) >= users: // the end of input waits for no clock
		return io.EOF
	default:
		time.Sleep(10 * time.Millisecond)
	}
	return nil
}

func (r *eventReader) Position() []byte { return []byte(strconv.Itoa(r.next)) }
func (r *eventReader) Close() error     { return nil }
