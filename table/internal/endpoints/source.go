// Package endpoints builds a plan's sources and sinks from the public connectors.
//
// Building one does no I/O. The functions that it hands to connectors are called concurrently.
package endpoints

import (
	"slices"
	"time"

	"github.com/weirstream/weir/capture"
	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/readhook"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/formats/csv"
	"github.com/weirstream/weir/table/formats/json"
	"github.com/weirstream/weir/table/internal/operator"
	"github.com/weirstream/weir/table/internal/upsert"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// Sources adds the sources of a plan to a job. It belongs to one goroutine.
type Sources struct {
	job  *stream.Job
	plan *plan.Plan
	// rows and changes have what each source reads, for the source that continues it.
	rows    map[*plan.Node]operator.Rows
	changes map[*plan.Node]stream.Stream[upsert.Change]
	// logs has the one source of each database whose changes are read.
	logs map[string]*capture.Log
}

// NewSources returns what adds the plan's sources to the job.
func NewSources(job *stream.Job, p *plan.Plan) *Sources {
	return &Sources{
		job, p, map[*plan.Node]operator.Rows{}, map[*plan.Node]stream.Stream[upsert.Change]{}, map[string]*capture.Log{},
	}
}

// Build adds a source. One that it continues must have been added before.
func (all *Sources) Build(w operator.Wiring, op *plan.Source) operator.Outputs {
	s := newSource(w.Name, op)
	if input, ok := op.Connector.(*plan.PostgresChanges); ok {
		return all.buildCaptured(w, s, input)
	}
	if op.Table != nil && op.Table.Unkeyed {
		return all.buildEdits(w, s)
	}
	if op.Table != nil {
		return all.buildTable(w, s)
	}
	// The stream rejects a record that is too far ahead, and then it must still be whole.
	s.keepsWhole = w.BadRead && op.Time != nil && op.Time.MaxAhead != nil
	options := readOptions(op, func(r row.Row) time.Time { return time.Unix(0, r.Time) },
		readhook.Hooks[row.Row]{Stamp: s.stamp, Describe: s.describe, Warm: row.Warm, Spent: s.spares.takeBack})
	if op.After != nil {
		options = append(options, stream.After(all.rows[op.After]))
	}
	rows := stream.Read(all.job, w.Name, connect(op, s.rowDecoders()), options...)
	all.rows[w.Node] = rows
	return operator.Outputs{Main: rows, Late: stream.Late[row.Row](rows), Bad: operator.BadOf(rows)}
}

// longAgo is the event time that moves no watermark.
var longAgo = time.Date(1680, 1, 1, 0, 0, 0, 0, time.UTC)

func (all *Sources) buildTable(w operator.Wiring, s *source) operator.Outputs {
	eventTime := func(c upsert.Change) time.Time {
		if c.Untimed {
			return longAgo
		}
		return time.Unix(0, c.Time)
	}
	options := readOptions(s.Source, eventTime, readhook.Hooks[upsert.Change]{
		KeepLate: true,
		Stamp:    func(c *upsert.Change, watermark int64) { c.Watermark = watermark },
		Describe: func(c upsert.Change) (string, []byte) { return c.Origin.String(), c.Record.AppendJSON(nil) },
	})
	if s.After != nil {
		options = append(options, stream.After(all.changes[s.After]))
	}
	changes := stream.Read(all.job, w.Name, connect(s.Source, s.changeDecoders()), options...)
	all.changes[w.Node] = changes
	out := operator.Outputs{Bad: operator.BadOf(changes)}
	isContinued := slices.ContainsFunc(all.plan.Nodes, func(n *plan.Node) bool {
		next, isSource := n.Op.(*plan.Source)
		return isSource && next.After == w.Node
	})
	isLookedUpAsOf := slices.ContainsFunc(all.plan.Nodes, func(n *plan.Node) bool {
		_, isAsOf := n.Op.(*plan.LookupAsOf)
		return isAsOf && slices.Contains(n.Inputs[1].Upstream(), w.Node)
	})
	if !isContinued {
		out.Main = upsert.ToMultiset(w.Node, changes, isLookedUpAsOf)
	}
	return out
}

func readOptions[T any](op *plan.Source, eventTime func(T) time.Time, hooks readhook.Hooks[T]) []stream.ReadOption {
	options := []stream.ReadOption{stream.RateLimit(op.RateLimit)}
	if op.Preload {
		options = append(options, stream.Preload())
	}
	if op.Decoding != nil {
		hooks.Advice = "mend the input or the table's declaration"
	}
	t := op.Time
	if t == nil {
		untimed := readhook.Hooks[T]{Warm: hooks.Warm, Spent: hooks.Spent, Advice: hooks.Advice}
		return append(options, readhook.Option[stream.ReadOption](untimed))
	}
	hooks.KeepLate = hooks.KeepLate || t.KeepLate
	options = append(options,
		stream.EventTime(eventTime), stream.IdleTimeout(t.IdleTimeout), readhook.Option[stream.ReadOption](hooks))
	if t.MaxDelay != nil {
		options = append(options, stream.MaxDelay(*t.MaxDelay))
	}
	if t.MaxAhead != nil {
		options = append(options, stream.MaxAhead(*t.MaxAhead))
	}
	return options
}

// decodeFunc turns what a connector has read into a record of the stream.
type decodeFunc[In, Out any] = func(In, connectors.Origin) (Out, error)

// decoders has a function for each thing that a connector hands over.
type decoders[Out any] struct {
	line      decodeFunc[[]byte, Out]
	text      decodeFunc[[]byte, Out]
	cells     decodeFunc[file.Row, Out]
	cursor    decodeFunc[formats.Cursor, Out]
	message   decodeFunc[kafka.Record, Out]
	generated decodeFunc[row.Value, Out]
}

func (s *source) rowDecoders() decoders[row.Row] {
	if pickers, ok := s.pickers(); ok {
		return pickers
	}
	if s.Decoding != nil {
		return decodedAs(s, (*decoding).inserted)
	}
	return decoders[row.Row]{
		line:      rowsOf(s, json.Format),
		cells:     rowsOf(s, csv.Format),
		cursor:    withoutSpellingCheck(s, rowsOf(s, formats.Cursors)),
		message:   s.messageRows(),
		generated: rowsOf(s, formats.Objects),
	}
}

func (s *source) changeDecoders() decoders[upsert.Change] {
	if s.Decoding != nil {
		return decodedAs(s, (*decoding).change)
	}
	return decoders[upsert.Change]{
		line:      s.lineChanges(json.Format),
		cells:     changesOf(s, csv.Format),
		cursor:    changesOf(s, formats.Cursors),
		message:   s.messageChanges(),
		generated: changesOf(s, formats.Objects),
	}
}

func connect[Out any](op *plan.Source, d decoders[Out]) stream.Source[Out] {
	switch c := op.Connector.(type) {
	case *plan.FileInput:
		decoder := file.Decoder[Out]{JSON: d.line, CSV: d.cells, Text: d.text, Whole: wholeDecoders(d.cursor)}
		return file.SourceWith(c.Path, decoder, c.Options...)
	case *plan.KafkaInput:
		return kafka.SourceWith(c.Config, d.message)
	case *plan.PostgresInput:
		return any(postgresScan{op, c}).(stream.Source[Out]) // It is never a table, so Out is a row.
	}
	return newGeneration(op.Connector.(*plan.Generator), d.generated).source()
}

// CheckSource returns what a source's connector finds wrong with its settings.
func CheckSource(op *plan.Source) error {
	if input, ok := op.Connector.(*plan.PostgresChanges); ok {
		return checkCaptured(input)
	}
	s := newSource("", op)
	s.spellingChecked.Do(func() {}) // which is left to the job that runs
	if g, ok := op.Connector.(*plan.Generator); ok {
		_, err := newGeneration(g, s.rowDecoders().generated).record(0)
		return err
	}
	return validate(connect(op, s.rowDecoders()))
}

func validate(connector any) error {
	if v, ok := connector.(stream.Validator); ok {
		return v.Validate()
	}
	return nil
}
