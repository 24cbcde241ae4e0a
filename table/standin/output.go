package standin

import (
	"slices"

	"github.com/weirstream/weir/stream/streamtest"
	"github.com/weirstream/weir/table/formats/json"
	"github.com/weirstream/weir/table/internal/endpoints"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// Output is a sink, or a table that several INSERTs write.
type Output struct {
	Name string
	// Fields names those of its rows, and is nil if they may have any.
	Fields []string
	// IsTable says that rows may be replaced or removed.
	IsTable bool

	job   *Job
	sinks []*plan.Node
	rows  []written
}

type written struct {
	// key is the sink's or, if that has none, the whole record.
	key    string
	record row.Value
}

func (out *Output) addSink(n *plan.Node, op *plan.Sink, options Options) {
	op.Connector, op.Line, op.Fields = plan.Discard{}, appendJSON, nil
	if options.Line != nil {
		op.Line = options.Line(op.Record.Type.Fields)
	}
	if t := op.Record.Type; t.Kind == types.Row {
		out.Fields = t.Fields.Names()
	}
	out.sinks, out.IsTable = append(out.sinks, n), out.IsTable || op.Mode != plan.Append
}

func appendJSON(dst []byte, record row.Value, _ row.Change) ([]byte, error) {
	return json.Append(dst, record), nil
}

// Take returns a table's rows as they are now, and otherwise those since the last call. Each is parsed JSON.
// It should follow a [Job.Checkpoint].
func (out *Output) Take() (records []row.Value, err error) {
	for _, n := range out.sinks {
		for _, r := range streamtest.Take[row.Row](out.job.harness, n.Name) {
			if err := out.apply(n.Op.(*plan.Sink), r); err != nil {
				return nil, Failure{err}
			}
		}
	}
	for _, w := range out.rows {
		records = append(records, w.record)
	}
	if !out.IsTable {
		out.rows = nil
	}
	return records, nil
}

func (out *Output) apply(op *plan.Sink, r row.Row) error {
	line, err := endpoints.EncodeLine(op, r)
	if err != nil {
		return err
	}
	record, err := row.ParseJSON(string(line))
	if err != nil {
		return err
	}
	key, keyed := string(row.KeyOf(record)), len(op.Key) > 0
	if keyed {
		key = endpoints.WrittenKey(r)
	}
	if keyed || r.Change.Removes() {
		if at := slices.IndexFunc(out.rows, func(w written) bool { return w.key == key }); at >= 0 {
			out.rows = slices.Delete(out.rows, at, at+1)
		}
	}
	if !r.Change.Removes() {
		out.rows = append(out.rows, written{key, record})
	}
	return nil
}
