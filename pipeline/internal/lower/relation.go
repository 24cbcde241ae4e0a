package lower

import (
	"slices"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
)

// A relation is an output of the plan as a pipeline sees it: a stream of records.
//
// A step passes on its input's columns and adds its own, and the record is an expression over these. So a record
// is put together only where something needs it whole, and reading one of its fields reads one column.
type relation struct {
	plan.Input
	record *expr.Expr
	// sources has those whose undeclared fields the record may hold.
	sources []*plan.Source
}

// recordsOf returns the output of a node whose first column is the record.
func recordsOf(n *plan.Node) relation {
	in := plan.Input{From: n}
	return relation{Input: in, record: firstColumn(in)}
}

func firstColumn(in plan.Input) *expr.Expr { return expr.Column(in.Properties().Schema, 0) }

// after returns r as it comes out of a node that passes on its columns.
func (r relation) after(n *plan.Node) relation {
	r.Input = plan.Input{From: n}
	return r
}

// columns returns what passes all of r's columns on.
func (r relation) columns() plan.Columns { return plan.AllOf(r.Properties().Schema) }

// column returns the column at an index, which counts from the end if it is negative.
func (r relation) column(index int) *expr.Expr {
	schema := r.Properties().Schema
	if index < 0 {
		index += len(schema)
	}
	return expr.Column(schema, index)
}

// whole returns the record as the one column for an operator to store. State keeps whole
// records, never a selection, so that a later version of the job may read any field.
func (r relation) whole() plan.Columns { return wholeOf(r.record) }

func wholeOf(record *expr.Expr) plan.Columns {
	return plan.Columns{{Name: expr.RecordName, Expr: record.Spelled(expr.RecordName)}}
}

// field returns a field that the job reads. Its sources learn of that, so that they can notice a slip.
func (r relation) field(name string) *expr.Expr {
	e := expr.Field(r.record, name)
	if _, path, _ := e.Path(); slices.Equal(path, []string{name}) {
		for _, source := range r.sources {
			if !slices.Contains(source.Mentioned, name) {
				source.Mentioned = append(source.Mentioned, name)
			}
		}
	}
	return e
}

// merge returns the records of the edges as one relation, and the zero relation if there are none.
func (s *step) merge(suffix string, edges []edge) (merged relation) {
	var inputs []relation
	union := &plan.Union{}
	for _, e := range edges {
		in := s.l.outputs[e]
		carriesLate := e.port == plan.Main && e.from.passesLate
		if carriesLate && !s.takesLate() && !in.Properties().Changes {
			in = in.after(s.l.timelyOf(e))
		}
		inputs, union.Columns = append(inputs, in), append(union.Columns, in.whole())
	}
	switch len(inputs) {
	case 0:
		return relation{}
	case 1:
		return inputs[0]
	}
	merged = recordsOf(s.addNode(suffix, union, inputsOf(inputs, false)))
	for _, in := range inputs {
		merged.sources = append(merged.sources, in.sources...)
	}
	return merged
}
