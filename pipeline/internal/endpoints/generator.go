package endpoints

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/generator"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/formula"
	"github.com/weirstream/weir/pipeline/internal/row"
	"github.com/weirstream/weir/pipeline/internal/timefmt"
	"github.com/weirstream/weir/stream"
)

type generation struct {
	*decoding
	start    time.Time
	interval time.Duration
	names    []string
	formulas []*formula.Formula
	// seeds gives each field its own random numbers, so that adding a field changes no other.
	seeds []uint64
}

func generatorSource(at check.Place, spec *v1alpha1.GeneratorSource, d *decoding) stream.Source[row.Row] {
	start, err := timefmt.Format{}.Parse(row.OfString(cmp.Or(spec.Start, "2026-01-01T00:00:00Z")))
	if err != nil {
		at.Field("start").Fail("%q is not a time like 2026-01-01T00:00:00Z", spec.Start)
	}
	g := &generation{decoding: d, start: start.UTC(), interval: at.Field("interval").Positive(cmp.Or(spec.Interval, "1s"))}
	g.names, g.formulas = at.Field("fields").Formulas(spec.Fields, nil, formula.Options{Random: true})
	for i, name := range g.names {
		g.seeds = append(g.seeds, xxh3.HashStringSeed(name, uint64(spec.Seed)))
		if unknown := g.formulas[i].Reads.Except("index", "time").Names(); len(unknown) > 0 {
			at.Field("fields").Field(name).Fail("it reads %s, but a generator has only index and time; quote text twice, as in '\"%[1]s\"', or use a map step", unknown[0])
		}
	}
	var options []generator.Option
	if spec.Count != nil {
		if *spec.Count < 1 {
			at.Field("count").Fail("it must be at least 1; leave it out for a source that never ends")
		}
		options = append(options, generator.Count(*spec.Count))
	}
	if !at.Failed() {
		_, err := g.record(0)
		at.Report(err)
	}
	return generator.Source(func(index int64) row.Row {
		g.spellingChecked.Do(func() {
			g.warnOfSlips(append([]string{"index", "time"}, g.names...), fmt.Sprint("generated record ", index))
		})
		r, err := g.record(index)
		if err != nil {
			panic(err) // This is how a generator fails its step.
		}
		return r
	}, options...)
}

func (g *generation) record(index int64) (row.Row, error) {
	r, err := g.timed(g.fieldsAt(index))
	if err != nil {
		return r, fmt.Errorf("generated record %d: %w", index, err)
	}
	return r, nil
}

func (g *generation) fieldsAt(index int64) (r row.Row, err error) {
	at := g.start.Add(time.Duration(index) * g.interval)
	if index > eventtime.End/int64(g.interval) || !eventtime.InRange(at) {
		return r, errors.New("its time lies past the year 2261; shorten the interval")
	}
	dec := g.decoders.Get().(*decoder)
	defer g.decoders.Put(dec)
	dec.builder.Add("index", row.OfInt(index))
	dec.builder.Add("time", row.OfString(at.Format(time.RFC3339Nano)))
	r = dec.builder.Row(connectors.Origin{})

	var indexBytes [8]byte
	binary.LittleEndian.PutUint64(indexBytes[:], uint64(index))
	values := make([]row.Value, len(g.formulas))
	for i, f := range g.formulas {
		if values[i], err = f.Generate(r, eventtime.None, g.seeds[i], xxh3.HashSeed(indexBytes[:], g.seeds[i])); err != nil {
			return r, err
		}
	}
	return dec.builder.With(r, g.names, values), nil
}
