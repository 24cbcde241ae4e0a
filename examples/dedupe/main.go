// Command dedupe passes on the first delivery of each order, and drops repeats for an hour.
package main

import (
	"fmt"
	"time"

	"github.com/weirstream/weir/connectors/generator"
	"github.com/weirstream/weir/connectors/stdout"
	"github.com/weirstream/weir/stream"
)

// An Order may be delivered more than once.
type Order struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
}

func main() { stream.Main(define) }

func define(job *stream.Job) {
	orders := stream.Read(job, "orders", generator.Source(sampleOrder, generator.Count(30), generator.Splits(1)),
		stream.EventTime(func(o Order) time.Time { return o.Time }), stream.MaxDelay(time.Minute))
	byID := stream.KeyBy(orders, func(o Order) string { return o.ID })
	unique := stream.Process(byID, "dedupe", func(s *stream.Setup) stream.Func[Order, Order] {
		// The TTL keeps state from growing with every order ever seen.
		seen := stream.Value[bool](s, "seen", stream.TTL(time.Hour, stream.OnEventTime))
		return func(ctx *stream.Context[Order], o Order) error {
			if _, repeat := seen.Get(); !repeat {
				seen.Set(true)
				ctx.Emit(o)
			}
			return nil
		}
	})
	stream.Write(unique, "unique", stdout.Sink[Order]())
}

// sampleOrder delivers each order three times.
func sampleOrder(i int64) Order {
	return Order{ID: fmt.Sprintf("order-%d", i/3), Time: time.Date(2026, 1, 1, 0, 0, int(i), 0, time.UTC)}
}
