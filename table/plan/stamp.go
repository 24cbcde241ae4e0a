package plan

import (
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/types"
)

// A Fact is something that a source knows of a row.
type Fact string

// The facts.
const (
	// Watermark is the Instant that its split's watermark had reached, or null if there was none yet.
	Watermark Fact = "watermark"
	// Position is Bytes that sort by file or partition, and then as its records do.
	Position Fact = "position"
)

// Stamp gives each row a fact, after its Columns. No shuffle may lie between it and the source.
type Stamp struct {
	Fact    Fact
	Columns Columns
}

func (s *Stamp) derive(in []Properties) Properties {
	out, kind := s.Columns.inPlace(in[0]), types.Instant
	if s.Fact == Position {
		kind = types.Bytes
	}
	out.Schema = append(out.Schema, types.Field{Name: "the row's " + string(s.Fact), Type: types.Of(kind)})
	return out
}

func (s *Stamp) reads(int) []**expr.Expr { return s.Columns.pointers() }

func (s *Stamp) carried() []*Columns { return []*Columns{&s.Columns} }

// Describe implements [Op].
func (s *Stamp) Describe() Description { return Description{Kind: "add the " + string(s.Fact)} }
