package standin

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/internal/origin"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/internal/endpoints"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// Input is a source, or a table in a database that the job looks rows up in.
type Input struct {
	Name string
	// Fields names those that are declared or read. Closed says that rows can have no others.
	Fields []string
	Closed bool
	// LookedUp says that a real job has this table's rows before those of the other inputs.
	LookedUp bool
	// Timed says that it has a watermark.
	Timed bool

	job *Job
	// A script may read one table in several ways.
	sources []*plan.Node
	fetched []*fetchedTable
	// rows counts those so far, and present how often a table without a key has each.
	rows    int64
	present map[row.Key]int
	ended   bool
}

func (in *Input) addSource(n *plan.Node, op *plan.Source, typed bool) {
	source := &plan.Source{
		Connector: &plan.FileInput{Path: n.Name}, Declared: op.Declared, Columns: op.Columns, Mentioned: op.Mentioned,
		Time: op.Time, After: op.After, Preload: op.Preload,
	}
	if typed {
		source.Decoding = decodingOf(op.Declared)
	}
	if t := op.Table; t != nil {
		source.Table = &plan.Table{Key: t.Key, ByMessage: t.ByMessage, ForgetDeletes: t.ForgetDeletes}
		source.Table.Unkeyed = len(t.Key) == 0 && !t.ByMessage
	}
	n.Op, in.sources, in.present = source, append(in.sources, n), map[row.Key]int{}
	in.Fields, in.Closed = slices.Concat(op.Declared.Names(), endpoints.FieldsRead(source)), typed
	in.Fields = slices.Compact(slices.Sorted(slices.Values(in.Fields)))
	in.LookedUp, in.Timed = in.LookedUp || op.Preload, op.Time != nil
}

// decodingOf reads a JSON object with the table's columns, whatever the table's own format is.
func decodingOf(columns types.Schema) plan.Decoding {
	decode := func(in plan.Reading) (plan.Decoded, error) {
		record, err := row.ParseJSON(string(in.Value))
		if err == nil {
			record, err = cast.To(record, types.RowOf(columns))
		}
		var values []row.Value
		for _, value := range record.Members() {
			values = append(values, value)
		}
		return plan.Decoded{Added: values}, err
	}
	return func([]bool) func(plan.Reading) (plan.Decoded, error) { return decode }
}

// Push has the job read a record, which the change adds or removes. In a table with a key, it replaces the row with
// that key, and only the key is needed to remove one.
func (in *Input) Push(record row.Value, change row.Change) error {
	if in.ended {
		return fmt.Errorf("%q has ended, and takes no more rows", in.Name)
	}
	for _, t := range in.fetched {
		if err := t.apply(record, change); err != nil {
			return err
		}
	}
	if len(in.sources) == 0 {
		return nil
	}
	if err := in.checkChange(in.sources[0].Op.(*plan.Source).Table, record, change); err != nil {
		return err
	}
	in.rows++
	return in.job.host.try(func() {
		for _, n := range in.sources {
			in.job.read(n, record, change, origin.Rows(in.Name).At(in.rows))
		}
	})
}

func (in *Input) checkChange(t *plan.Table, record row.Value, change row.Change) error {
	if change.Removes() && (t == nil || t.ByMessage) {
		return fmt.Errorf("%q only has rows added; to remove one, it needs a primary key or a format of changes", in.Name)
	}
	if t == nil || !t.Unkeyed {
		return nil
	}
	identity := row.KeyOf(WithoutNulls(record))
	in.present[identity] += int(change.Sign())
	if in.present[identity] < 0 {
		return errors.New("no such row was added; the table declares no primary key, so give the whole row to remove")
	}
	return nil
}

// WithoutNulls returns an object without the fields that are null, which mean the same as missing ones.
func WithoutNulls(record row.Value) row.Value {
	var b row.Builder
	for name, value := range record.Members() {
		if !value.IsNull() {
			b.Add(name, value)
		}
	}
	return b.Record()
}

func (j *Job) read(n *plan.Node, record row.Value, change row.Change, at connectors.Origin) {
	op, line := n.Op.(*plan.Source), record.AppendJSON(nil)
	bad := stream.BadRecord{Origin: at.String(), Data: line}
	switch {
	case op.Table == nil:
		r, err := endpoints.RowDecoder(n.Name, op)(line, at)
		push(j, n, r, bad, err)
	case op.Table.Unkeyed:
		r, err := endpoints.RowDecoder(n.Name, op)(line, at)
		push(j, n, endpoints.EditOf(r, change), bad, err)
	case change.Removes():
		c, err := endpoints.Deletion(n.Name, op, record, at)
		push(j, n, c, bad, err)
	default:
		c, err := endpoints.ChangeDecoder(n.Name, op)(line, at)
		push(j, n, c, bad, err)
	}
}

// push has a source read a record or, if that could not be decoded, reject it.
func push[T any](j *Job, source *plan.Node, record T, bad stream.BadRecord, err error) {
	if err == nil {
		streamtest.Push(j.harness, source.Name, record)
		return
	}
	bad.Error = err.Error()
	streamtest.PushBad[T](j.harness, source.Name, bad)
}

// readLiteral gives a source the one record of which the job makes its own rows.
func (j *Job) readLiteral(n *plan.Node) {
	j.read(n, new(row.Builder).Record(), row.Insert, connectors.Origin{})
	j.harness.Finish(n.Name)
}

// AdvanceWatermark promises that no row before that time is to come.
func (in *Input) AdvanceWatermark(to time.Time) error {
	return in.job.host.try(func() {
		for _, n := range in.sources {
			in.job.harness.AdvanceWatermark(to.Add(-time.Nanosecond), n.Name)
		}
	})
}

// End promises that no row at all is to come.
func (in *Input) End() error {
	in.ended = true
	return in.job.host.try(func() {
		for _, n := range in.sources {
			in.job.harness.Finish(n.Name)
		}
	})
}
