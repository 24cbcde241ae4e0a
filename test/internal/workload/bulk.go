package workload

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/weirstream/weir/connectors/generator"
	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/stream"
)

// BulkValueBytes is the size of each key's value, which does not compress.
const BulkValueBytes = 1000

// Bulk holds much state. Its first Keys records write one key each, and every later one reads a key
// chosen evenly, checks it, and perhaps rewrites it. A wrong or missing value fails the job.
type Bulk struct {
	Keys int64 `json:"keys"`
	// Records ends the input. Zero means never.
	Records int64   `json:"records,omitempty"`
	Rate    float64 `json:"rate,omitempty"`
	// WriteEvery makes one in so many later records a write. Zero means none.
	WriteEvery int64 `json:"writeEvery,omitempty"`
	// FormerTasks is the size before a rescale, which tells each task what it has gained.
	FormerTasks int `json:"formerTasks,omitempty"`
}

// Moment is a line that a task of a [Bulk] job prints.
type Moment struct {
	// Event is "first" or "gained" after the task's first read, of any key or of a gained one; and "last" for its last record.
	Event string    `json:"event"`
	Task  int       `json:"task"`
	Tasks int       `json:"tasks"`
	At    time.Time `json:"at"`
}

func (b Bulk) keyOf(index int64) int64 {
	if index < b.Keys {
		return index
	}
	return int64(scramble(uint64(index)) % uint64(b.Keys))
}

// bulkValue starts with the key and version that the rest follows from.
func bulkValue(key int64, version uint64) string {
	head := binary.BigEndian.AppendUint64(make([]byte, 0, BulkValueBytes), uint64(key))
	value := binary.BigEndian.AppendUint64(head, version)
	for word := scramble(uint64(key)) ^ version; len(value) < BulkValueBytes; {
		word = scramble(word)
		value = binary.BigEndian.AppendUint64(value, word)
	}
	return string(value)
}

// Define builds the job. One split keeps each key's first write ahead of its reads.
func (b Bulk) Define(job *stream.Job) {
	options := []generator.Option{generator.Splits(1)}
	if b.Records > 0 {
		options = append(options, generator.Count(b.Records))
	}
	var reading []stream.ReadOption
	if b.Rate > 0 {
		reading = append(reading, stream.RateLimit(b.Rate))
	}
	indexes := stream.Read(job, "indexes", generator.Source(func(i int64) int64 { return i }, options...), reading...)
	stream.Process(stream.KeyBy(indexes, b.keyOf), "store", b.store)
}

func (b Bulk) store(s *stream.Setup) stream.Func[int64, struct{}] {
	values := stream.Value[string](s, "values")
	clock := b.newStopwatch(s)
	return func(_ *stream.Context[struct{}], index int64) error {
		key := b.keyOf(index)
		if index < b.Keys {
			values.Set(bulkValue(key, 0))
			return nil
		}
		value, _ := values.Get()
		if len(value) != BulkValueBytes {
			return fmt.Errorf("key %d holds %d bytes", key, len(value))
		}
		version := binary.BigEndian.Uint64([]byte(value[8:16]))
		if value != bulkValue(key, version) || int64(version) >= index {
			return fmt.Errorf("key %d holds a wrong value, of version %d, at record %d", key, version, index)
		}
		if b.WriteEvery > 0 && index%b.WriteEvery == 0 {
			values.Set(bulkValue(key, uint64(index)))
		}
		clock.read(key)
		return nil
	}
}

// stopwatch prints the moments between which a pause is measured.
type stopwatch struct {
	task, tasks  int
	kept         keygroup.Range
	keys         codec.Key[int64]
	last         time.Time
	awaitsGained bool
}

func (b Bulk) newStopwatch(s *stream.Setup) *stopwatch {
	w := &stopwatch{}
	s.OnOpen(func(context.Context) (err error) {
		w.task, w.tasks = s.Task()
		if w.task < b.FormerTasks {
			w.kept = keygroup.Owned(w.task, keygroup.DefaultCount, b.FormerTasks)
		}
		owned := keygroup.Owned(w.task, keygroup.DefaultCount, w.tasks)
		w.awaitsGained = owned.Intersect(w.kept) != owned
		w.keys, err = codec.KeyFor[int64]()
		return err
	})
	s.OnClose(func() {
		if !w.last.IsZero() {
			w.print("last")
		}
	})
	return w
}

func (w *stopwatch) read(key int64) {
	first := w.last.IsZero()
	w.last = time.Now()
	if first {
		w.print("first")
	}
	if w.awaitsGained && !w.kept.Contains(keygroup.Of(keygroup.Hash(w.keys.Append(nil, key)), keygroup.DefaultCount)) {
		w.awaitsGained = false
		w.print("gained")
	}
}

func (w *stopwatch) print(event string) {
	if err := json.NewEncoder(os.Stdout).Encode(Moment{Event: event, Task: w.task, Tasks: w.tasks, At: w.last}); err != nil {
		panic(err)
	}
}
