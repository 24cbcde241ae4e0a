package endpoints

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/readhook"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/internal/upsert"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// messages returns the format of whole messages: their values with their metadata. A tombstone has only the latter.
func messages(input *plan.KafkaInput, format formats.Format[[]byte]) formats.Format[kafka.Record] {
	return func(s formats.Selection) formats.Decoder[kafka.Record] {
		var names []string
		var getters []func(kafka.Record) row.Value
		for _, field := range input.Metadata {
			if slices.ContainsFunc(s.Paths, func(path []string) bool { return len(path) == 0 || path[0] == field.Name }) {
				names, getters = append(names, field.Name), append(getters, metadata[field.Kind])
			}
		}
		decode, empty := format(s), formats.Objects(s)
		overlay, fields := formats.NewOverlay(s.Paths, names), make([]row.Value, len(names))
		return func(message kafka.Record, values []row.Value) (err error) {
			switch {
			case message.Value == nil:
				err = empty(row.Value{}, values)
			case !utf8.Valid(message.Value):
				err = errors.New("the message is not UTF-8 text, so it is not JSON")
			default:
				err = decode(message.Value, values)
			}
			if err != nil || len(names) == 0 {
				return err
			}
			for i, get := range getters {
				fields[i] = get(message)
			}
			overlay.Apply(values, fields)
			return nil
		}
	}
}

// messageRows returns nil unless the source reads Kafka.
func (s *source) messageRows(format formats.Format[[]byte]) decodeFunc[kafka.Record, row.Row] {
	input, ok := s.Connector.(*plan.KafkaInput)
	if !ok {
		return nil
	}
	decode := rowsOf(s, messages(input, format))
	return func(message kafka.Record, origin connectors.Origin) (row.Row, error) {
		switch {
		case message.Value != nil || input.Tombstones == plan.KeepTombstones:
			return decode(message, origin)
		case input.Tombstones == plan.SkipTombstones:
			return row.Row{}, readhook.ErrSkip
		}
		return row.Row{}, fmt.Errorf("the message is a tombstone for the key %s; "+
			"give the source a primaryKey to make it a table, or set kafka.tombstones to Skip or Keep",
			textOrBytes(message.Key).AppendJSON(nil))
	}
}

// messageChanges returns nil unless the source reads Kafka.
func (s *source) messageChanges(format formats.Format[[]byte]) decodeFunc[kafka.Record, upsert.Change] {
	input, ok := s.Connector.(*plan.KafkaInput)
	if !ok {
		return nil
	}
	decode := changesOf(s, messages(input, format))
	goesByTimestamp := s.Time != nil && slices.Contains(input.Metadata, plan.MetadataField{Name: s.Time.Field, Kind: "timestamp"})
	return func(message kafka.Record, origin connectors.Origin) (c upsert.Change, err error) {
		err = errTombstone
		if !isNothing(message.Value) {
			c, err = decode(message, origin)
		}
		isTombstone := errors.Is(err, errTombstone)
		if isTombstone {
			c = s.changeAt(origin)
		} else if err != nil {
			return c, err
		}
		c.Version.Timestamp, c.Version.Offset = message.Timestamp.UnixMilli(), message.Offset
		if s.Time != nil && c.Untimed && (c.Time == eventtime.None || goesByTimestamp) {
			c.Time, c.Untimed = eventtime.FromTime(message.Timestamp), !goesByTimestamp
		}
		switch {
		case message.Key != nil:
			s.addMessageKey(&c, message)
		case isTombstone && (s.Table.ByMessage || s.Table.Debezium):
			return c, readhook.ErrSkip
		case c.Record.IsNull() && c.Key == "":
			return c, errors.New("the message deletes a row, but has no key to say which")
		}
		return c, nil
	}
}

func (s *source) addMessageKey(c *upsert.Change, message kafka.Record) {
	// Lookups of format 1 stored this spelling.
	spell := func() string { return message.Topic + " " + strconv.Quote(string(message.Key)) }
	switch isDelete := c.Record.IsNull(); {
	case s.Table.ByMessage:
		c.Message = spell()
		c.Key = row.KeyOf(row.OfString(c.Message))
	case isDelete && c.Key == "":
		c.Message, c.Key = spell(), s.keySpeltBy(message.Key)
	case !isDelete && c.Key != s.keySpeltBy(message.Key):
		c.Message = spell()
	}
}

// keySpeltBy returns the primary key that a message key spells, or "" if it spells none. That is an object
// with its fields, perhaps in Kafka Connect's wrapper, an array of them, or the only one, as JSON or as plain text.
func (s *source) keySpeltBy(messageKey []byte) (key row.Key) {
	if !utf8.Valid(messageKey) {
		return ""
	}
	text := string(messageKey)
	v, err := row.ParseJSON(text)
	if err != nil {
		v = row.OfString(text)
	}
	if _, wrapped := v.Lookup("schema"); wrapped && !v.Member("payload").IsNull() {
		v = v.Member("payload")
	}
	parts := []row.Value{v}
	if v.Kind() == row.Array {
		parts = slices.Collect(v.Elements())
	}
	// An error only means that it spells none.
	if v.Kind() == row.Object {
		key, _ = s.keyIn(v)
	} else if len(parts) == len(s.Table.Key) {
		key, _ = s.keyOf(parts)
	}
	return key
}
