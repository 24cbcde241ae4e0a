package endpoints

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/readhook"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/internal/upsert"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// errTombstone stands for a tombstone that was written as a wrapper with nothing in it.
var errTombstone = errors.New("the event is empty")

// The parts of an event, in the order of their paths.
const (
	opPart = iota
	beforePart
	afterPart
	changedAtPart
	sentAtPart
	timePart
	eventParts
)

// debezium reads change events. It belongs to one goroutine.
type debezium[In any] struct {
	*source
	decode formats.Decoder[In]
	// values has the parts of a bare event, those of one in a wrapper, the wrapper's schema, and Kafka's metadata.
	values   []row.Value
	metadata []string
	logical  logicalTypes
	typed    formats.Decoder[row.Value]
	builder  row.Builder
	format   formats.Format[In]
}

func debeziumChanges[In any](s *source, format formats.Format[In]) decodeFunc[In, upsert.Change] {
	pool := sync.Pool{New: func() any { return newDebezium(s, format) }}
	return func(in In, origin connectors.Origin) (upsert.Change, error) {
		d := pool.Get().(*debezium[In])
		defer pool.Put(d)
		return d.change(in, origin)
	}
}

func newDebezium[In any](s *source, format formats.Format[In]) *debezium[In] {
	d := &debezium[In]{source: s, format: format}
	timePath := []string{"ts_ms"}
	if s.Time != nil {
		timePath = strings.Split(s.Time.Field, ".")
	}
	paths := [][]string{{"op"}, {"before"}, {"after"}, {"source", "ts_ms"}, {"ts_ms"}, timePath}
	for _, path := range paths[:eventParts] {
		paths = append(paths, slices.Concat([]string{"payload"}, path))
	}
	paths = append(paths, []string{"schema", "fields"})
	if kafka, ok := s.Connector.(*plan.KafkaInput); ok {
		for _, field := range kafka.Metadata {
			d.metadata, paths = append(d.metadata, field.Name), append(paths, []string{field.Name})
		}
	}
	images := types.Schema{{Name: "before", Type: types.RecordOf(s.Declared)}, {Name: "after", Type: types.RecordOf(s.Declared)}}
	d.decode, d.values = format(formats.Selection{Paths: paths, Declared: images}), make([]row.Value, len(paths))
	d.typed = formats.Typed(formats.Objects, s.Declared)(formats.Selection{Paths: [][]string{nil}})
	return d
}

func (d *debezium[In]) change(in In, origin connectors.Origin) (c upsert.Change, err error) {
	if err := d.decode(in, d.values); err != nil {
		return c, err
	}
	event := d.values[:eventParts]
	if event[opPart].IsNull() {
		event = d.values[eventParts : 2*eventParts]
	}
	d.logical.read(d.values[2*eventParts], d.Declared)
	switch op := event[opPart]; op.Text() {
	case "c", "r", "u":
		return d.upsert(event, origin)
	case "d":
		return d.delete(event, origin)
	case "m": // a message that an application put into the database's log
		return c, readhook.ErrSkip
	case "t":
		return c, errors.New("the event is a truncate, which Weir cannot apply; " +
			"rebuild the job's state from a new snapshot, or set such events aside by reading the source's errors")
	case "null":
		return c, d.notAnEvent(in)
	default:
		return c, fmt.Errorf("the event's op is %s, but must be c, r, u or d", op.Describe())
	}
}

func (d *debezium[In]) notAnEvent(in In) error {
	record, _ := wholeOf(d.source, d.format)(in) // It has been decoded before.
	if payload, wrapped := record.Lookup("payload"); wrapped && payload.IsNull() {
		return errTombstone
	}
	return errors.New("the record has no `op`, so it is not a Debezium event; if it is a plain row, remove envelope")
}

func (d *debezium[In]) upsert(event []row.Value, origin connectors.Origin) (c upsert.Change, err error) {
	after := event[afterPart]
	if after.Kind() != row.Object {
		return c, fmt.Errorf("the event's `after` is %s, but must be the row", after.Describe())
	}
	after = d.builder.With(d.logical.apply(after, &d.builder), d.metadata, d.values[2*eventParts+1:])
	record := make([]row.Value, 1)
	if err := d.typed(after, record); err != nil {
		return c, err
	}
	c, err = d.upsertOf(record[0], origin)
	if err != nil {
		return c, err
	}
	if former := d.keyBefore(event); former != c.Key && event[opPart].Text() == "u" {
		c.Former = former
	}
	if d.Time == nil {
		return c, nil
	}
	v, found := reach(c.Record, d.Time.Field)
	if v.IsNull() && !event[timePart].IsNull() {
		v, found = event[timePart], true
	}
	c.Time, err = d.timeOf(v, found, false)
	return c, err
}

// keyBefore is empty where `before` is missing or lacks the key, as it does unless the database logs whole rows.
func (d *debezium[In]) keyBefore(event []row.Value) row.Key {
	key, _ := d.keyIn(d.logical.apply(event[beforePart], &d.builder))
	return key
}

func (d *debezium[In]) delete(event []row.Value, origin connectors.Origin) (c upsert.Change, err error) {
	c = d.changeAt(origin)
	c.Key = d.keyBefore(event)
	if d.Time == nil {
		return c, nil
	}
	// The row's own time says when it was made, not when it was deleted.
	if own, _ := reach(event[beforePart], d.Time.Field); own.IsNull() && !event[timePart].IsNull() {
		c.Untimed = false
		c.Time, err = d.timeOf(event[timePart], true, false)
		return c, err
	}
	for _, millis := range []row.Value{event[sentAtPart], event[changedAtPart]} {
		if millis.Kind() == row.Int {
			c.Time = eventtime.FromTime(time.UnixMilli(millis.Int()))
		}
	}
	return c, nil
}
