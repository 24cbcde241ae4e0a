// Command windows reports each sensor's mean temperature over ten minutes, every five.
package main

import (
	"fmt"
	"time"

	"github.com/weirstream/weir/connectors/generator"
	"github.com/weirstream/weir/connectors/stdout"
	"github.com/weirstream/weir/stream"
)

// A Reading is one measurement.
type Reading struct {
	Sensor  string    `json:"sensor"`
	Time    time.Time `json:"time"`
	Celsius float64   `json:"celsius"`
}

type total struct {
	Sum   float64
	Count int64
}

// Merge lets the sliding windows share their parts, so each reading is added only once.
var mean = stream.Aggregator[Reading, total, float64]{
	Add:    func(t *total, r Reading) { t.Sum, t.Count = t.Sum+r.Celsius, t.Count+1 },
	Merge:  func(t *total, other total) { t.Sum, t.Count = t.Sum+other.Sum, t.Count+other.Count },
	Result: func(t *total) float64 { return t.Sum / float64(t.Count) },
}

func main() { stream.Main(define) }

func define(job *stream.Job) {
	readings := stream.Read(job, "readings", generator.Source(sampleReading, generator.Count(120)),
		stream.EventTime(func(r Reading) time.Time { return r.Time }), stream.MaxDelay(time.Minute))
	bySensor := stream.KeyBy(readings, func(r Reading) string { return r.Sensor })
	means := stream.Aggregate(bySensor, "mean", stream.Sliding(10*time.Minute, 5*time.Minute), mean)
	stream.Write(means, "means", stdout.Sink[stream.Windowed[string, float64]]())
	stream.Write(stream.Late[Reading](readings), "late", stdout.Sink[Reading]())
}

// sampleReading has two sensors take turns, ten seconds apart.
func sampleReading(i int64) Reading {
	return Reading{
		Sensor:  fmt.Sprintf("sensor-%d", i%2),
		Time:    time.Date(2026, 1, 1, 0, 0, int(10*i), 0, time.UTC),
		Celsius: 18 + float64(i%7),
	}
}
