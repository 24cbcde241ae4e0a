package fetch

import (
	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/table/internal/pgvalue"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

func (f *fetcher) keyEncoder(t *pg.Table) (encoder pg.Encoder[row.Packed], err error) {
	positions, err := t.Positions(f.Key.Schema().Names())
	if err != nil {
		return encoder, err
	}
	writers := make([]pgvalue.Writer, len(positions))
	for i, at := range positions {
		writers[i], err = pgvalue.WriterOf(t.Columns[at], f.Key[i].Expr.Type)
		if err != nil {
			return encoder, err
		}
	}
	var parts []row.Value
	encode := func(key row.Packed, to *pg.Row) error {
		parts = key.AppendValues(parts[:0])
		for i, at := range positions {
			text, err := writers[i](to.Buffer(at), parts[i])
			if err != nil {
				return err
			}
			to.Set(at, text)
		}
		return nil
	}
	return pg.Encoder[row.Packed]{Columns: positions, Encode: encode}, nil
}

func (f *fetcher) rowDecoder(t *pg.Table) (decoder pg.Decoder[row.Value], err error) {
	fields := f.Fields
	if fields == nil {
		for _, c := range t.Columns {
			fields = append(fields, types.Field{Name: c.Name})
		}
	}
	reader, err := pgvalue.RowReaderOf(t, fields)
	if err != nil {
		return decoder, err
	}
	var builder row.Builder
	names, values := fields.Names(), make([]row.Value, len(fields))
	decode := func(texts [][][]byte) (row.Value, error) {
		records := make([]row.Value, len(texts))
		for i := range records {
			if err := reader.Read(texts[i], values); err != nil {
				return row.Value{}, err
			}
			records[i] = builder.Of(names, values)
		}
		return row.OfList(records), nil
	}
	return pg.Decoder[row.Value]{Columns: reader.Columns, Decode: decode}, nil
}
