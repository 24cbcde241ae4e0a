package plan

import "github.com/weirstream/weir/table/expr"

// Source reads rows from outside.
type Source struct {
	// Columns are over one column, the record as it was read: that column, or fields of it.
	Columns Columns
	// Timed says that rows have an event time.
	Timed bool
	// Endless says that the source never ends.
	Endless bool
	// After is the source that must end first. Its rows come out of this one.
	After *Node
	// Preload keeps the other sources waiting until this one's initial content has been processed.
	Preload bool
}

func (s *Source) derive([]Properties) Properties {
	return Properties{Schema: s.Columns.Schema(), Timed: s.Timed}
}

func (s *Source) reads(int) []**expr.Expr { return nil }

func (s *Source) carried() []*Columns { return []*Columns{&s.Columns} }

// Describe implements [Op].
func (s *Source) Describe() Description {
	return Description{Kind: "source", Details: []string{"reads " + s.Columns.String()}}
}
