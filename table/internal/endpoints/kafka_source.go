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
	"github.com/weirstream/weir/internal/framing"
	"github.com/weirstream/weir/internal/readhook"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/formats/json"
	"github.com/weirstream/weir/table/internal/upsert"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// valuesOf returns the format of a source's values.
func valuesOf(input *plan.KafkaInput) formats.Format[[]byte] {
	return func(s formats.Selection) formats.Decoder[[]byte] {
		if input.Values != nil {
			s.Single = formats.ValueField
			return input.Values.Decoder(s)
		}
		decode := json.Format(s)
		return func(data []byte, values []row.Value) error {
			if err := framing.NotJSON(data); err != nil {
				return err
			}
			if !utf8.Valid(data) {
				return errors.New("the message is not UTF-8 text, so it is not JSON")
			}
			return decode(data, values)
		}
	}
}

// keysOf returns what decodes a key that has a format, and nil for a source without one.
func (s *source) keysOf(input *plan.KafkaInput) func([]byte) (row.Value, error) {
	if input.Keys == nil {
		return nil
	}
	decode := pooled(input.Keys.Decoder, formats.Selection{Paths: [][]string{nil}, Declared: s.Declared}, &spares{})
	return func(key []byte) (row.Value, error) {
		if key == nil {
			return row.Value{}, nil
		}
		values, err := decode(key)
		if err != nil {
			return row.Value{}, fmt.Errorf("the message's key: %w", err)
		}
		return values[0], nil
	}
}

// messages returns the format of whole messages: their values with their metadata. A tombstone has only the latter.
func (s *source) messages(input *plan.KafkaInput) formats.Format[kafka.Record] {
	decodeKey := s.keysOf(input)
	return func(s formats.Selection) formats.Decoder[kafka.Record] {
		var names []string
		var getters []func(kafka.Record) row.Value
		var keysAt []int
		for _, field := range input.Metadata {
			if slices.ContainsFunc(s.Paths, func(path []string) bool { return len(path) == 0 || path[0] == field.Name }) {
				if field.Kind == "key" && decodeKey != nil {
					keysAt = append(keysAt, len(names))
				}
				names, getters = append(names, field.Name), append(getters, metadata[field.Kind])
			}
		}
		decode, empty := valuesOf(input)(s), formats.Objects(s)
		overlay, fields := formats.NewOverlay(s.Paths, names), make([]row.Value, len(names))
		return func(message kafka.Record, values []row.Value) (err error) {
			if message.Value == nil {
				err = empty(row.Value{}, values)
			} else {
				err = decode(message.Value, values)
			}
			if err != nil || len(names) == 0 {
				return err
			}
			for i, get := range getters {
				fields[i] = get(message)
			}
			for _, at := range keysAt {
				fields[at], err = decodeKey(message.Key)
				if err != nil {
					return err
				}
			}
			overlay.Apply(values, fields)
			return nil
		}
	}
}

// messageRows returns nil unless the source reads Kafka.
func (s *source) messageRows() decodeFunc[kafka.Record, row.Row] {
	input, ok := s.Connector.(*plan.KafkaInput)
	if !ok {
		return nil
	}
	decode := rowsOf(s, s.messages(input))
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
func (s *source) messageChanges() decodeFunc[kafka.Record, upsert.Change] {
	input, ok := s.Connector.(*plan.KafkaInput)
	if !ok {
		return nil
	}
	decode, decodeKey := changesOf(s, s.messages(input)), s.keysOf(input)
	goesByTimestamp := s.Time != nil && slices.Contains(input.Metadata, plan.MetadataField{Name: s.Time.Field, Kind: "timestamp"})
	return func(message kafka.Record, origin connectors.Origin) (c upsert.Change, err error) {
		err = errTombstone
		if isJSON := input.Values == nil; message.Value != nil && (!isJSON || !isNothing(message.Value)) {
			c, err = decode(message, origin)
		}
		isTombstone := errors.Is(err, errTombstone)
		if isTombstone {
			c = s.changeAt(origin)
		} else if err != nil {
			return c, err
		}
		c.Version.Timestamp, c.Version.Offset = message.Timestamp.UnixMilli(), message.Offset
		lacksTime := s.Time != nil && c.Untimed
		if lacksTime && (c.Time == eventtime.None || goesByTimestamp) {
			c.Time, c.Untimed = eventtime.FromTime(message.Timestamp), !goesByTimestamp
		}
		switch {
		case message.Key != nil && decodeKey != nil:
			key, err := decodeKey(message.Key)
			if err != nil {
				return c, err
			}
			message.Key = key.AppendCanonical(nil) // which stays the same when the key's schema gets another id
			s.addMessageKey(&c, message, func() row.Value { return key })
		case message.Key != nil:
			s.addMessageKey(&c, message, func() row.Value { return parseKey(message.Key) })
		case isTombstone && (s.Table.ByMessage || s.Table.Debezium):
			return c, readhook.ErrSkip
		case c.Record.IsNull() && c.Key == "":
			return c, errors.New("the message deletes a row, but has no key to say which")
		}
		return c, nil
	}
}

func (s *source) addMessageKey(c *upsert.Change, message kafka.Record, key func() row.Value) {
	// Lookups of format 1 stored this spelling.
	spell := func() string { return message.Topic + " " + strconv.Quote(string(message.Key)) }
	switch isDelete := c.Record.IsNull(); {
	case s.Table.ByMessage:
		c.Message = spell()
		c.Key = row.KeyOf(row.OfString(c.Message))
	case isDelete && c.Key == "":
		c.Message, c.Key = spell(), s.keySpeltBy(key())
	case !isDelete && c.Key != s.keySpeltBy(key()):
		c.Message = spell()
	}
}

// parseKey reads JSON, perhaps in Kafka Connect's wrapper, or plain text. It gives null for other bytes.
func parseKey(messageKey []byte) row.Value {
	if !utf8.Valid(messageKey) {
		return row.Value{}
	}
	text := string(messageKey)
	v, err := row.ParseJSON(text)
	if err != nil {
		v = row.OfString(text)
	}
	if _, wrapped := v.Lookup("schema"); wrapped && !v.Member("payload").IsNull() {
		v = v.Member("payload")
	}
	return v
}

// keySpeltBy returns the primary key that a message key spells, or "" if it spells none.
// That is an object with its fields, an array of them, or the only one.
func (s *source) keySpeltBy(v row.Value) (key row.Key) {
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
