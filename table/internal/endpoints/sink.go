package endpoints

import (
	"fmt"
	"slices"
	"time"

	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/connectors/stdout"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/formats/json"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/internal/upsert"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// BuildSink adds a [plan.Sink].
func BuildSink(w operator.Wiring, op *plan.Sink) {
	rows := w.In[0]
	if !takesRowsAsTheyCome(op) {
		rows = upsert.ForSink(w, op)
	}
	stream.Write(rows, w.Name, sink{op, expr.MustCompile(written(op))}.connect())
}

func takesRowsAsTheyCome(op *plan.Sink) bool {
	return op.Mode == plan.Append || op.Mode == plan.PassChanges
}

// written returns the record to write, as an expression over the rows that reach the connector.
func written(op *plan.Sink) *expr.Expr {
	if takesRowsAsTheyCome(op) {
		return op.Record
	}
	return expr.Column(upsert.Written, 0)
}

// CheckSink returns what a sink's connector finds wrong with its settings.
func CheckSink(op *plan.Sink) error { return validate(sink{Sink: op}.connect()) }

// sink is how one sink turns rows into output.
type sink struct {
	*plan.Sink
	record *expr.Program
}

func (s sink) connect() stream.Sink[row.Row] {
	switch c := s.Connector.(type) {
	case *plan.FileOutput:
		return s.files(c)
	case *plan.KafkaOutput:
		return s.messages(c)
	case *plan.PostgresOutput:
		return s.postgres(c)
	case *plan.IcebergOutput:
		return s.iceberg(c)
	case plan.Discard:
		return discard{c, s}
	}
	return stdout.SinkWith(s.lines())
}

// withRecord calls use with a frame whose one column is the record to write. An error gains the row's origin.
func (s sink) withRecord(r row.Row, eventTime time.Time, use func(*expr.Frame) error) error {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	w.Columns, w.Time = r.Values, eventtime.None
	if !eventTime.IsZero() {
		w.Time = eventTime.UnixNano()
	}
	record, err := s.record.Eval(&w.Frame)
	if err == nil {
		err = use(w.over(record))
	}
	return withOrigin(r, err)
}

func withOrigin(r row.Row, err error) error {
	if err != nil && r.Origin.String() != "" {
		return fmt.Errorf("%s: %w", r.Origin, err)
	}
	return err
}

// lines returns what appends a row as a line.
func (s sink) lines() func([]byte, row.Row) ([]byte, error) {
	isComputed := func(e *expr.Expr) bool { return e.Op != expr.OpColumn }
	hasRecordOfColumns := takesRowsAsTheyCome(s.Sink) && s.Record.IsRecord() && !slices.ContainsFunc(s.Record.Args, isComputed)
	if !hasRecordOfColumns {
		return s.appendLine
	}
	// Such a record need not be put together only to be written.
	var positions []int
	for _, column := range s.Record.Args {
		positions = append(positions, column.Index)
	}
	switch {
	case s.Fields != nil:
		return func(dst []byte, r row.Row) ([]byte, error) { return s.appendFields(dst, r, positions) }
	case s.Line == nil && s.Mode == plan.Append:
		appendColumns := json.Columns(s.Record.Names, positions)
		return func(dst []byte, r row.Row) ([]byte, error) { return appendColumns(dst, r.Values), nil }
	}
	return s.appendLine
}

func (s sink) appendFields(dst []byte, r row.Row, positions []int) ([]byte, error) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	w.fields = w.fields[:0]
	for _, at := range positions {
		w.fields = append(w.fields, r.Values[at])
	}
	dst, err := s.Fields(dst, w.fields, r.Change)
	return dst, withOrigin(r, err)
}

func (s sink) appendLine(dst []byte, r row.Row) ([]byte, error) {
	err := s.withRecord(r, time.Time{}, func(frame *expr.Frame) (err error) {
		switch record := frame.Columns[0]; {
		case s.Line != nil:
			dst, err = s.Line(dst, record, r.Change)
		case s.Mode == plan.Append:
			dst = json.Append(dst, record)
		default:
			dst = json.AppendChange(dst, record, r.Change)
		}
		return err
	})
	return dst, err
}

func (s sink) files(c *plan.FileOutput) stream.Sink[row.Row] {
	encoder, options := file.Encoder[row.Row]{JSON: s.lines(), Whole: s.wholeEncoding(c)}, slices.Clone(c.Options)
	if s.Mode != plan.Append {
		options = append(options, file.ByCheckpoint())
	}
	for _, partition := range c.PartitionBy {
		// Evaluated in place of the record, it spares putting that together.
		folder := sink{s.Sink, expr.MustCompile(overRow(partition.Expr, written(s.Sink)))}
		value := func(r row.Row, eventTime time.Time) (text string, err error) {
			err = folder.withRecord(r, eventTime, func(frame *expr.Frame) error {
				text = folderText(frame.Columns[0])
				return nil
			})
			return text, err
		}
		encoder.PartitionBy = append(encoder.PartitionBy, file.Partition[row.Row]{Name: partition.Name, Value: value})
	}
	return file.SinkWith(c.Path, encoder, options...)
}

// overRow returns an expression over a record as one over the row that the record is made of.
func overRow(e, record *expr.Expr) *expr.Expr {
	return e.Rewrite(func(part *expr.Expr) *expr.Expr {
		if _, path, isOfRecord := part.Path(); isOfRecord {
			return expr.Field(record, path...)
		}
		return nil
	})
}

// folderText gives text as it is, nothing for null, and anything else as canonical JSON.
func folderText(v row.Value) string {
	switch {
	case v.IsNull():
		return ""
	case v.IsNumber() || v.Kind() == row.Array || v.Kind() == row.Object:
		return string(v.AppendCanonical(nil))
	}
	return v.Text()
}
