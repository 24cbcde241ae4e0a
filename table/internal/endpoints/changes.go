package endpoints

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/readhook"
	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/internal/upsert"
	"github.com/weirstream/weir/table/row"
)

// changeAt returns a delete of no row yet, in its place in the table's order.
func (s *source) changeAt(origin connectors.Origin) upsert.Change {
	part, _ := origin.Position()
	return upsert.Change{
		Version: upsert.Version{Source: s.name, Part: part}, Origin: origin,
		Time: eventtime.None, Watermark: eventtime.None, Untimed: true,
	}
}

// changesOf returns what decodes the records of a table. A delete may come without its key.
func changesOf[In any](s *source, format formats.Format[In]) decodeFunc[In, upsert.Change] {
	if s.Table.Debezium {
		return debeziumChanges(s, format)
	}
	whole, fromCSV := wholeOf(s, withTypes(s, format)), isCSV[In]()
	return func(in In, origin connectors.Origin) (upsert.Change, error) {
		record, err := whole(in)
		if err != nil {
			return upsert.Change{}, err
		}
		c, err := s.upsertOf(record, origin)
		if err == nil && s.Time != nil {
			v, found := reach(record, s.Time.Field)
			c.Time, err = s.timeOf(v, found, fromCSV)
		}
		return c, err
	}
}

// upsertOf returns the change that puts a record into the table, but for its time.
func (s *source) upsertOf(record row.Value, origin connectors.Origin) (c upsert.Change, err error) {
	s.spellingChecked.Do(func() { s.warnOfSlips(record, origin) })
	c = s.changeAt(origin)
	c.Record, c.Untimed = record, false
	if !s.Table.ByMessage {
		c.Key, err = s.keyIn(record)
	}
	return c, err
}

// keyIn returns the primary key of an object, whose fields need not have their declared types yet.
func (s *source) keyIn(object row.Value) (row.Key, error) {
	var space [4]row.Value
	parts := space[:0]
	for _, name := range s.Table.Key {
		v, _ := reach(object, name)
		parts = append(parts, v)
	}
	return s.keyOf(parts)
}

func (s *source) keyOf(parts []row.Value) (_ row.Key, err error) {
	for i, name := range s.Table.Key {
		if parts[i].IsNull() {
			return "", fmt.Errorf("the field %q is missing or null, but primaryKey names it", name)
		}
		if at := s.Declared.Index(name); at >= 0 {
			parts[i], err = cast.To(parts[i], s.Declared[at].Type)
			if err != nil {
				return "", fmt.Errorf("field %q: %w", name, err)
			}
		}
	}
	return row.KeyOf(parts...), nil
}

// isNothing reports whether a value is how tools spell a tombstone when they copy a topic.
func isNothing(value []byte) bool {
	return len(value) < 8 && (len(bytes.TrimSpace(value)) == 0 || string(bytes.TrimSpace(value)) == "null")
}

func (s *source) lineChanges(format formats.Format[[]byte]) decodeFunc[[]byte, upsert.Change] {
	decode := changesOf(s, format)
	return func(line []byte, origin connectors.Origin) (upsert.Change, error) {
		if s.Table.Debezium && isNothing(line) {
			return upsert.Change{}, readhook.ErrSkip
		}
		c, err := decode(line, origin)
		switch {
		case errors.Is(err, errTombstone):
			return c, readhook.ErrSkip // The delete before it has said all.
		case err == nil && c.Record.IsNull() && c.Key == "":
			return c, errors.New("the delete's `before` lacks the primary key, so there is no telling which row it means")
		}
		return c, err
	}
}
