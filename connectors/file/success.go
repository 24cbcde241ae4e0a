package file

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/timegrid"
)

// SuccessMarker is an option that puts an empty file named _SUCCESS in each partition, once the watermark of
// every task has passed the partition's end and all its files are in place. A late record makes one more
// file, and the marker is then written again. Without Period, End or ProcessingTime, markers wait for the end of input.
type SuccessMarker struct {
	// Period is the span of event time that one partition holds, such as an hour. It must divide a day.
	// Periods follow the clock of Zone, which is UTC by default.
	Period time.Duration
	Zone   *time.Location
	// End takes the place of Period. It gets a partition's values, outermost first, and is called concurrently.
	End func(values []string) (time.Time, error)
	// ProcessingTime ends a partition when a file in it is begun, and goes by the clock, not by the watermark.
	ProcessingTime bool
	// Delay is how much longer a partition waits.
	Delay time.Duration
	// Name takes the place of _SUCCESS. It starts with '_' or '.', so that readers do not take it for data.
	Name string
}

func (m SuccessMarker) applyToSink(c *sinkConfig) { c.success = &m }

var markerName = regexp.MustCompile(`^[_.][A-Za-z0-9][\w.-]{0,100}$`)

func (m *SuccessMarker) validate(partitioned bool) error {
	if m == nil {
		return nil
	}
	goesByEventTime := m.Period > 0 || m.End != nil
	switch {
	case m.Period < 0 || m.Delay < 0:
		return errors.New("the success marker's period and delay cannot be negative")
	case m.Period > 0 && 24*time.Hour%m.Period != 0:
		return fmt.Errorf("the success marker's period is %v, but must divide a day, as 15m, 1h and 24h do", m.Period)
	case m.Period > 0 && !partitioned:
		return errors.New("the success marker has a period, but no partitions; add partitionBy, or remove the period")
	case m.Period > 0 && m.End != nil, m.ProcessingTime && goesByEventTime:
		return errors.New("the success marker takes only one of Period, End and ProcessingTime")
	case m.Name != "" && (!markerName.MatchString(m.Name) || m.Name == ".weir"):
		return fmt.Errorf("the success marker's name %q must be '_' or '.' and then letters or digits", m.Name)
	}
	return nil
}

// A progress says how far one writer has come. Each of its barriers has a token with one.
type progress struct {
	Task      int   `json:"task"`
	Tasks     int   `json:"tasks"`
	Watermark int64 `json:"watermark"`
}

// atTheEnd is the watermark that only the end of input reaches.
const atTheEnd = eventtime.End - 1

// dueOf returns the watermark at which a new file's partition is complete.
func (w *writer[T]) dueOf(values []string, eventTime time.Time) (*int64, error) {
	m, end := w.success, eventtime.End
	switch {
	case m.ProcessingTime:
		end = time.Now().UnixNano()
	case m.End != nil:
		t, err := m.End(values)
		if err != nil {
			return nil, fmt.Errorf("the end of partition %s: %w", w.folder, err)
		}
		end = eventtime.FromTime(t)
	case m.Period > 0 && eventTime.IsZero():
		return nil, errors.New("the success marker has a period, but the records have no event time; give their source one")
	case m.Period > 0:
		end = timegrid.NewGrid(m.Period, 0, m.Zone).Cell(eventtime.FromTime(eventTime)).End
	}
	return new(eventtime.Add(end, m.Delay) - 1), nil
}

// Watermark implements [stream.WatermarkListener].
func (w *writer[T]) Watermark(t time.Time) {
	switch {
	case w.success == nil:
	case w.success.ProcessingTime && eventtime.FromTime(t) < atTheEnd:
		w.progress.Watermark = time.Now().UnixNano()
	case !t.IsZero():
		w.progress.Watermark = eventtime.FromTime(t)
	}
}

// isPassed reports whether a file must end, because its partition may get its marker with this barrier.
func (w *writer[T]) isPassed(f *openFile) bool { return f.Due != nil && *f.Due <= w.progress.Watermark }

// pendingFolder holds a note for each partition that has files and waits for its marker. It is
// not one job's, so that a job which starts from a savepoint finishes what the stopped one began.
func pendingFolder(step string) string { return ".weir/pending/" + escape(step) + "/" }

// duePrefix starts a note's name, and sorts as the watermarks do.
func duePrefix(due int64) string { return fmt.Sprintf("%016x-", uint64(due)^1<<63) }

// watermark is what all of the attempt's writers have reached.
func (c *commit) watermark() int64 {
	reached, tasks := map[int]int64{}, 0
	for _, t := range c.tokens {
		if p := t.Progress; p != nil {
			reached[p.Task], tasks = p.Watermark, p.Tasks // the oldest token comes first
		}
	}
	if tasks == 0 || len(reached) < tasks {
		return eventtime.None
	}
	return slices.Min(slices.Collect(maps.Values(reached)))
}

// markSuccess follows the files. Like them it can be repeated: a note is deleted only after its marker is written.
func (c *commit) markSuccess(ctx context.Context) error {
	pending, name := c.tokens[0].Pending, cmp.Or(c.tokens[0].Marker, "_SUCCESS")
	if pending == "" {
		return nil
	}
	watermark := c.watermark()
	// notes has the marker that each note stands for. One that is due at once need not be stored.
	notes, markers := map[string]string{}, map[string]string{}
	for _, t := range c.tokens {
		for _, f := range t.Files {
			folder, _ := path.Split(f.Name)
			if *f.Due <= watermark {
				markers[folder+name] = ""
			} else {
				notes[fmt.Sprintf("%s%s%.12x", pending, duePrefix(*f.Due), sha256.Sum256([]byte(folder)))] = folder + name
			}
		}
	}
	if err := c.putAll(ctx, notes); err != nil {
		return err
	}
	due, err := c.dueNotes(ctx, pending, watermark)
	if err != nil {
		return err
	}
	for _, marker := range due {
		markers[marker] = ""
	}
	if err := c.putAll(ctx, markers); err != nil {
		return err
	}
	return c.store.Delete(ctx, slices.Collect(maps.Keys(due))...)
}

// dueNotes returns the markers that the watermark has reached, by their notes.
func (c *commit) dueNotes(ctx context.Context, pending string, watermark int64) (map[string]string, error) {
	due := map[string]string{}
	for note, err := range c.store.List(ctx, pending) {
		switch {
		case err != nil:
			return nil, err
		case hidden(path.Base(note.Name)): // a write that was not finished
			continue
		case note.Name >= pending+duePrefix(watermark+1):
			return due, nil
		}
		marker, _, err := c.store.Load(ctx, note.Name)
		if err == nil {
			due[note.Name] = string(marker)
		} else if !errors.Is(err, fs.ErrNotExist) { // another in this commit has dealt with it
			return nil, err
		}
	}
	return due, nil
}

func (c *commit) putAll(ctx context.Context, contents map[string]string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for name, content := range contents {
		group.Go(func() error { return c.store.Put(ctx, name, strings.NewReader(content), int64(len(content))) })
	}
	return group.Wait()
}
