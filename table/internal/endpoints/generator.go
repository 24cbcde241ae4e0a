package endpoints

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/generator"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/upsert"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

type generation[Out any] struct {
	*plan.Generator
	decode   decodeFunc[row.Value, Out]
	names    []string
	programs expr.Programs
	// seeds gives each field its own random numbers, so that adding a field changes no other.
	seeds []uint64
}

// workspace is the memory that evaluating expressions outside a step reuses.
type workspace struct {
	expr.Frame
	builder row.Builder
	record  [1]row.Value
	fields  []row.Value
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// over returns a frame whose one column is the record.
func (w *workspace) over(record row.Value) *expr.Frame {
	w.record[0] = record
	w.Columns = w.record[:]
	return &w.Frame
}

func newGeneration[Out any](spec *plan.Generator, decode decodeFunc[row.Value, Out]) *generation[Out] {
	g := &generation[Out]{
		Generator: spec, decode: decode,
		names: spec.Fields.Schema().Names(), programs: expr.MustCompileAll(spec.Fields.Exprs()),
	}
	for _, name := range g.names {
		g.seeds = append(g.seeds, xxh3.HashStringSeed(name, uint64(spec.Seed)))
	}
	return g
}

func (g *generation[Out]) source() stream.Source[Out] {
	var options []generator.Option
	if g.Count > 0 {
		options = append(options, generator.Count(g.Count))
	}
	return generator.Source(func(index int64) Out {
		out, err := g.record(index)
		if err != nil {
			panic(err) // This is how a generator fails its step.
		}
		return out
	}, options...)
}

func (g *generation[Out]) record(index int64) (out Out, err error) {
	record, err := g.fieldsAt(index)
	if err == nil {
		out, err = g.decode(record, connectors.Origin{})
	}
	if err != nil {
		return out, fmt.Errorf("generated record %d: %w", index, err)
	}
	// Splits take turns at the indexes, so a table's records arrive in any order.
	if change, ok := any(&out).(*upsert.Change); ok {
		change.Version.Offset = index
	}
	return out, nil
}

func (g *generation[Out]) timeAt(index int64) (time.Time, error) {
	if g.ByClock {
		return time.Now().UTC(), nil
	}
	at := g.Start.Add(time.Duration(index) * g.Interval)
	if index > eventtime.End/int64(g.Interval) || !eventtime.InRange(at) {
		return at, errors.New("its time lies past the year 2261; shorten the interval")
	}
	return at, nil
}

func (g *generation[Out]) fieldsAt(index int64) (record row.Value, err error) {
	at, err := g.timeAt(index)
	if err != nil {
		return record, err
	}
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	w.builder.Add("index", row.OfInt(index))
	w.builder.Add("time", row.OfString(at.Format(time.RFC3339Nano)))
	record = w.builder.Record()

	var indexBytes [8]byte
	binary.LittleEndian.PutUint64(indexBytes[:], uint64(index))
	frame, values := w.over(record), make([]row.Value, len(g.programs))
	frame.Time = eventtime.None
	for i, program := range g.programs {
		frame.Random.Seed(g.seeds[i], xxh3.HashSeed(indexBytes[:], g.seeds[i]))
		values[i], err = program.Eval(frame)
		if err != nil {
			return record, err
		}
	}
	return w.builder.With(record, g.names, values), nil
}
