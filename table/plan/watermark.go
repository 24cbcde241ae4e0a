package plan

import (
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/types"
)

// Watermark gives each row, after its Columns, the watermark that its split had when the row was read, or null if
// there was none yet. No shuffle may lie between it and the source.
type Watermark struct{ Columns Columns }

func (w *Watermark) derive(in []Properties) Properties {
	out := w.Columns.inPlace(in[0])
	out.Schema = append(out.Schema, types.Field{Name: "watermark", Type: types.Of(types.Instant)})
	return out
}

func (w *Watermark) reads(int) []**expr.Expr { return w.Columns.pointers() }

func (w *Watermark) carried() []*Columns { return []*Columns{&w.Columns} }

// Describe implements [Op].
func (w *Watermark) Describe() Description { return Description{Kind: "add the watermark"} }
