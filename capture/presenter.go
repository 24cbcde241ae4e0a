package capture

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/weirstream/weir/capture/pglog"
	"github.com/weirstream/weir/stream"
)

// presenter decodes stored rows, each by the columns that its table had when it was read, and emits their changes.
type presenter[T, Out any] struct {
	table Table[T]
	emit  func(*stream.Context[Out], Change[T])
	// isFirstTask picks the one that stores what all tasks know.
	isFirstTask bool
	shapes      map[uint32]pglog.Row
	decoders    map[uint32]Decoder[T]
	values      []pglog.Value
}

func newPresenter[T, Out any](s *stream.Setup, t Table[T], emit func(*stream.Context[Out], Change[T])) *presenter[T, Out] {
	index, _ := s.Task()
	p := &presenter[T, Out]{
		table: t, emit: emit, isFirstTask: index == 0, shapes: map[uint32]pglog.Row{}, decoders: map[uint32]Decoder[T]{},
	}
	shapes := stream.UnionList[pglog.Row](s, "shapes")
	s.OnOpen(func(context.Context) error {
		for described := range shapes.All() {
			p.learn(described)
		}
		return nil
	})
	s.OnCheckpoint(func() error {
		shapes.Clear()
		if p.isFirstTask {
			shapes.Replace(slices.Collect(maps.Values(p.shapes)))
		}
		return nil
	})
	return p
}

func (p *presenter[T, Out]) learn(described pglog.Row) { p.shapes[described.Shape] = described }

func (p *presenter[T, Out]) decoderOf(shape uint32) (Decoder[T], error) {
	if decode := p.decoders[shape]; decode != nil {
		return decode, nil
	}
	columns, err := pglog.ParseShape(p.shapes[shape].Cells)
	if err == nil {
		p.decoders[shape], err = p.table.NewDecoder(columns)
	}
	if err != nil {
		return nil, fmt.Errorf("the stored rows of the table %s: %w", p.table.Name, err)
	}
	return p.decoders[shape], nil
}

const logKeepsIt = "the log keeps this value; to get past it once the row is mended, drop the job's slot and resume " +
	"with snapshot: WhenNeeded, or 'debezium.snapshot.mode' = 'when_needed' in SQL"

// show emits what leads from one content of a key to another.
func (p *presenter[T, Out]) show(ctx *stream.Context[Out], e pglog.Event, before, after stored) error {
	removed, added := before.Count, after.Count
	if isSame(before.Row, after.Row) {
		kept := min(removed, added)
		removed, added = removed-kept, added-kept
	}
	c := Change[T]{Time: e.Time, Watermark: e.Watermark}
	if removed > 0 {
		decode, err := p.decoderOf(before.Row.Shape)
		if err != nil {
			return err
		}
		c.Before, err = p.decode(decode, before.Row)
		if err != nil {
			removed = 0 // It was rejected when it came.
		}
	}
	if added > 0 {
		decode, err := p.decoderOf(after.Row.Shape)
		if err != nil {
			return err
		}
		c.After, err = p.decode(decode, after.Row)
		if err != nil {
			added = 0
			if after.Row.Committed != 0 {
				err = fmt.Errorf("%w (%s)", err, logKeepsIt)
			}
			ctx.Reject(stream.BadRecord{
				Origin: pglog.Origin(p.table.Name, e.Key), Error: err.Error(), Data: p.asJSON(after.Row),
			})
		}
	}
	for i := range max(removed, added) {
		c.HasBefore, c.HasAfter = i < removed, i < added
		p.emit(ctx, c)
	}
	return nil
}

func (p *presenter[T, Out]) decode(decode Decoder[T], row pglog.Row) (T, error) {
	p.values = row.AppendValues(p.values[:0])
	return decode(p.values, row.Committed)
}

// asJSON returns an object with the text of each column.
func (p *presenter[T, Out]) asJSON(row pglog.Row) []byte {
	columns, _ := pglog.ParseShape(p.shapes[row.Shape].Cells) // It has given a decoder.
	texts := map[string]*string{}
	for i, v := range row.AppendValues(nil) {
		texts[columns[i].Name] = nil
		if !v.Null {
			texts[columns[i].Name] = &v.Text
		}
	}
	data, _ := json.Marshal(texts) // It holds only text.
	return data
}
