// Command yesterday compares each shop's sales in every hour with those in the same hour a day before.
package main

import (
	"time"

	"github.com/weirstream/weir/connectors/generator"
	"github.com/weirstream/weir/connectors/stdout"
	"github.com/weirstream/weir/stream"
)

// A Sale is one purchase.
type Sale struct {
	Shop  string
	Time  time.Time
	Cents int64
}

// A Comparison sets an hour's sales beside yesterday's, which are zero if there were none.
type Comparison struct {
	Shop      string    `json:"shop"`
	Hour      time.Time `json:"hour"`
	Cents     int64     `json:"cents"`
	Yesterday int64     `json:"yesterday"`
}

type hourly = stream.Windowed[string, int64]

const day = 24 * time.Hour

func main() { stream.Main(define) }

func define(job *stream.Job) {
	sales := stream.Read(job, "sales", generator.Source(sampleSale, generator.Count(120)),
		stream.EventTime(func(s Sale) time.Time { return s.Time }), stream.MaxDelay(time.Minute))
	totals := stream.Aggregate(stream.KeyBy(sales, func(s Sale) string { return s.Shop }), "hourly", stream.Tumbling(time.Hour),
		stream.Aggregator[Sale, int64, int64]{
			Add:    func(cents *int64, s Sale) { *cents += s.Cents },
			Result: func(cents *int64) int64 { return *cents },
		})

	// A shop's totals all come from one task, in order of time.
	byShop := stream.KeyBy(totals, func(h hourly) string { return h.Key })
	compared := stream.Process(byShop, "compare", func(s *stream.Setup) stream.Func[hourly, Comparison] {
		history := stream.MapOf[time.Time, int64](s, "history", stream.TTL(day+time.Hour, stream.OnEventTime))
		return func(ctx *stream.Context[Comparison], h hourly) error {
			yesterday, _ := history.Get(h.Start.Add(-day))
			history.Set(h.Start, h.Value)
			ctx.Emit(Comparison{Shop: h.Key, Hour: h.Start, Cents: h.Value, Yesterday: yesterday})
			return nil
		}
	})
	stream.Write(compared, "comparisons", stdout.Sink[Comparison]())
}

// sampleSale has one shop sell a little more every quarter of an hour.
func sampleSale(i int64) Sale {
	return Sale{Shop: "harbour", Time: time.Date(2026, 1, 1, 0, int(15*i), 0, 0, time.UTC), Cents: 500 + 10*i}
}
