package join

import (
	"slices"

	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/internal/layout"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/internal/upsert"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/worker/graph"
	"github.com/weirstream/weir/worker/jobgraph"
)

const tableColumns = "table column"

// A lookupTable holds the rows of the current key.
type lookupTable interface {
	apply(change operator.Keyed, stored row.Packed)
	current(key row.Key) (row.Packed, bool)
}

// BuildLookup adds a [plan.Lookup]. The table is keyed state, so it may outgrow memory.
func BuildLookup(w operator.Wiring, op *plan.Lookup) operator.Outputs {
	w.Stored = describeLookup(w, op)
	values := op.Table.Columns.Exprs()
	if op.Message != nil {
		values = append(values, op.Message)
	}
	records := operator.WithKeys(w, 0, "input", operator.Keying{Key: op.Key, Values: op.Columns.Exprs()})
	changes := operator.WithKeys(w, 1, "with", operator.Keying{Key: op.Table.Key, Values: values, DropNulls: true})
	keyed := operator.ByKey(stream.Union(records, changes))
	setup := func(s *stream.Setup) (stream.Func[operator.Keyed, row.Row], func(string) error) {
		l := w.Stored.In(s)
		last := newLastRows(s, l, op)
		var table lookupTable = last
		if w.Inputs[1].Properties().Changes && op.Message == nil {
			table = newAllRows(s, w, keyed)
		}
		return looking(table, operator.NewPacker(l, tableColumns), len(op.Columns)), last.forget
	}
	out := stream.ProcessBroadcast(keyed, replacedMessages(w), w.Name, setup,
		w.Stored.Option(), withoutWatermarkOf(w.Name+".with"))
	return operator.Outputs{Main: out, Bad: operator.BadOf(records, changes)}
}

func describeLookup(w operator.Wiring, op *plan.Lookup) *layout.Step {
	key := expr.Texts(op.Table.Key)
	d := &layout.Step{
		Name: w.Name, Kind: "lookup", Keys: key, Format1: layout.Format1Lookup(key), Feed: operator.FeedOf(w.Inputs[1]),
		Lists: []layout.List{operator.StoredColumns(tableColumns, op.Table.Columns)},
	}
	if op.Message != nil {
		// Format 1 had such tables, but not their sources' state, which therefore starts later than the lookup's.
		d.Feed.From, d.Feed.InFormat1 = nil, true
	}
	return d
}

// withoutWatermarkOf keeps a table that is silent, or has no event time, from holding back the records' watermark.
func withoutWatermarkOf(helper string) stream.StepOption {
	return jobgraph.StepOption[stream.StepOption](func(node *graph.Node) {
		for i, in := range node.Inputs {
			node.Inputs[i].Untimed = in.From.Name == helper
		}
	})
}

func looking(table lookupTable, packer *operator.Packer, width int) stream.Func[operator.Keyed, row.Row] {
	return func(ctx *context, r operator.Keyed) error {
		if r.Second {
			table.apply(r, packer.Pack(r.Values))
			return nil
		}
		var match row.Packed
		var found bool
		if !r.HasNull && !r.Change.Removes() {
			match, found = table.current(r.Key)
		}
		values := slices.Grow(slices.Clip(r.Values[:width]), packer.Width()+1)
		ctx.Emit(r.With(append(packer.Append(values, match), row.OfBool(found))))
		return nil
	}
}

// replacedMessages returns the keys of the messages that replace rows which a lookup still has from format 1.
func replacedMessages(w operator.Wiring) stream.Stream[string] {
	var firsts []stream.Stream[string]
	for _, source := range w.In[2:] {
		firsts = append(firsts, upsert.FirstMessages(source))
	}
	if firsts == nil {
		return stream.FlatMap(w.In[1], w.Name+".messages", func(*stream.Context[string], row.Row) error { return nil })
	}
	return stream.Process(stream.Union(firsts[0], firsts[1:]...), w.Name+".messages", func(s *stream.Setup) stream.Func[string, string] {
		matters := w.Stored.In(s).FromFormat1()
		return func(ctx *stream.Context[string], message string) error {
			if matters {
				ctx.Emit(message)
			}
			return nil
		}
	})
}
