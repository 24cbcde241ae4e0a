package workload

import (
	"strings"
	"time"

	"github.com/weirstream/weir/connectors/generator"
	"github.com/weirstream/weir/stream"
)

// Shuffles counts visits by user, and after a second shuffle by page and window, so that every task
// sends records and watermarks to every other twice.
type Shuffles struct {
	// Rate is in records a second, which are as far apart in event time.
	Rate   float64 `json:"rate"`
	Splits int     `json:"splits"`
	// Users is the number of keys of the first shuffle, and Padding the bytes that each record carries through both.
	Users   uint64 `json:"users"`
	Padding int    `json:"padding,omitempty"`
}

const pages = 1000

type visit struct {
	User, Page uint64
	At         time.Time
	// Number counts the user's visits.
	Number  int64
	Padding string
}

func (s Shuffles) visitAt(index int64) visit {
	mixed, since := scramble(uint64(index)), time.Duration(float64(index)/s.Rate*float64(time.Second))
	return visit{
		User: mixed % s.Users, Page: mixed >> 32 % pages, At: ledgerEpoch.Add(since),
		Padding: strings.Repeat("x", s.Padding),
	}
}

// Define builds the job.
func (s Shuffles) Define(job *stream.Job) {
	visits := stream.Read(job, "visits", generator.Source(s.visitAt, generator.Splits(s.Splits)),
		stream.EventTime(func(v visit) time.Time { return v.At }), stream.MaxDelay(0), stream.RateLimit(s.Rate))
	numbered := stream.Process(stream.KeyBy(visits, func(v visit) uint64 { return v.User }), "number", number)
	stream.Aggregate(stream.KeyBy(numbered, func(v visit) uint64 { return v.Page }), "sum",
		stream.Tumbling(5*time.Second), stream.Aggregator[visit, int64, int64]{
			Add:    func(total *int64, v visit) { *total += v.Number },
			Result: func(total *int64) int64 { return *total },
		})
}

func number(s *stream.Setup) stream.Func[visit, visit] {
	visits := stream.Value[int64](s, "visits")
	return func(ctx *stream.Context[visit], v visit) error {
		before, _ := visits.Get()
		v.Number = before + 1
		visits.Set(v.Number)
		ctx.Emit(v)
		return nil
	}
}
