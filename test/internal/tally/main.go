// Command tally is the Go job of the operator's tests. It numbers the records of each key, so that its output
// shows any record that was lost or doubled and any state that was dropped. Its flags break it in chosen ways.
package main

import (
	"errors"
	"flag"
	"fmt"
	"time"

	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/connectors/generator"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/test/internal/tally/tallied"
)

var (
	out       = flag.String("out", "", "the folder to write to")
	version   = flag.String("version", "v1", "written into each row")
	count     = flag.Int64("count", 0, "end after this many records")
	arrivals  = flag.String("arrivals", "", "read as many records as the object `folder`/count says have arrived")
	cost      = flag.Duration("cost", 0, "the time that each record takes")
	gate      = flag.String("gate", "", "hold up each checkpoint for as long as the object `folder`/shut exists")
	panics    = flag.Bool("panic", false, "panic at the first record")
	trap      = flag.String("trap", "", "fail at each checkpoint for as long as the object `folder`/sprung exists")
	extraStep = flag.Bool("extra-step", false, "add a step with state of its own")
	textState = flag.Bool("text-state", false, "declare the state with another type")
)

func main() { stream.Main(define) }

func define(job *stream.Job) {
	if *out == "" {
		job.Fail(errors.New("-out is missing"))
	}
	byKey := stream.KeyBy(read(job), func(index int64) int64 { return index % tallied.Keys })
	rows := stream.Process(byKey, "tally", func(s *stream.Setup) stream.Func[int64, tallied.Row] {
		if *textState {
			stream.Value[string](s, "seen")
			return func(*stream.Context[tallied.Row], int64) error { return nil }
		}
		seen := stream.Value[int64](s, "seen")
		if *gate != "" {
			s.OnCheckpoint(func() error { return passGate(*gate) })
		}
		if *trap != "" {
			s.OnCheckpoint(func() error { return passTrap(*trap) })
		}
		return func(ctx *stream.Context[tallied.Row], index int64) error {
			if *panics {
				panic(fmt.Sprintf("version %s is broken", *version))
			}
			time.Sleep(*cost)
			before, _ := seen.Get()
			seen.Set(before + 1)
			ctx.Emit(tallied.Row{Index: index, Nth: before + 1, Version: *version})
			return nil
		}
	})
	if *extraStep {
		rows = rememberLast(rows)
	}
	stream.Write(rows, "out", file.Sink[tallied.Row](*out))
}

func rememberLast(rows stream.Stream[tallied.Row]) stream.Stream[tallied.Row] {
	byKey := stream.KeyBy(rows, func(r tallied.Row) int64 { return r.Index % tallied.Keys })
	return stream.Process(byKey, "extra", func(s *stream.Setup) stream.Func[tallied.Row, tallied.Row] {
		last := stream.Value[int64](s, "last")
		return func(ctx *stream.Context[tallied.Row], r tallied.Row) error {
			last.Set(r.Index)
			ctx.Emit(r)
			return nil
		}
	})
}

func read(job *stream.Job) stream.Stream[int64] {
	if *arrivals != "" {
		return stream.Read(job, "numbers", queue{*arrivals})
	}
	options := []generator.Option{generator.Splits(tallied.Splits)}
	if *count > 0 {
		options = append(options, generator.Count(*count))
	}
	return stream.Read(job, "numbers", generator.Source(func(index int64) int64 { return index }, options...), stream.RateLimit(100))
}
