package endpoints

import (
	"fmt"
	"strings"
	"time"

	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/formats/json"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/timefmt"
)

// messagePart puts the value of one of a sink's expressions into a message.
type messagePart struct {
	what    string
	program *expr.Program
	set     func(*kafka.Record, row.Value) error
}

// encoded gives nil for null. Without an encoder, it spells a value in the plain way.
func encoded(v row.Value, encode formats.Encoder, plain func(row.Value) ([]byte, error)) ([]byte, error) {
	if encode == nil || v.IsNull() {
		return plain(v)
	}
	return encode(nil, v)
}

func partsOf(c *plan.KafkaOutput) (parts []messagePart) {
	add := func(what string, e *expr.Expr, set func(*kafka.Record, row.Value) error) {
		if e != nil {
			parts = append(parts, messagePart{what, expr.MustCompile(e), set})
		}
	}
	add("the message's key", c.Key, func(m *kafka.Record, v row.Value) (err error) {
		m.Key, err = encoded(v, c.EncodeKey, wireBytes)
		return err
	})
	add("the message's value", c.Value, func(m *kafka.Record, v row.Value) (err error) {
		m.Value, err = encoded(v, c.EncodeValue, valueBytes)
		return err
	})
	add("headerList", c.HeaderList, func(m *kafka.Record, v row.Value) (err error) {
		m.Headers, err = listedHeaders(v)
		return err
	})
	for _, header := range c.Headers {
		add(fmt.Sprintf("the header %q", header.Name), header.Expr, func(m *kafka.Record, v row.Value) (err error) {
			m.Headers, err = appendHeader(m.Headers, header.Name, v)
			return err
		})
	}
	add("the message's timestamp", c.Timestamp, func(m *kafka.Record, v row.Value) (err error) {
		if !v.IsNull() {
			m.Timestamp, err = timefmt.Format{}.Parse(v)
		}
		return err
	})
	return parts
}

// valueBytes is like [wireBytes], but JSON stays as it was written, since nothing compares values.
func valueBytes(v row.Value) ([]byte, error) {
	isJSON := v.Kind() == row.Object || v.Kind() == row.Array || v.IsNumber()
	if _, isBytes := untagged(bytesTag, v); !isBytes && isJSON {
		return json.Append(nil, v), nil
	}
	return wireBytes(v)
}

func recordBytes(record row.Value) ([]byte, error) {
	return json.Append(make([]byte, 0, record.HeapSize()*3/2), record), nil
}

// keyFields returns the fields of a record that are its primary key, with their own types. A dot becomes _.
func keyFields(record row.Value, names []string) row.Value {
	var b row.Builder
	for _, name := range names {
		v, _ := reach(record, name)
		b.Add(strings.ReplaceAll(name, ".", "_"), v)
	}
	return b.Record()
}

func (s sink) messages(c *plan.KafkaOutput) stream.Sink[row.Row] {
	if c.Message != nil {
		return kafka.SinkWith(c.Config, func(r row.Row, eventTime time.Time) (message kafka.Record, err error) {
			err = s.withRecord(r, eventTime, func(frame *expr.Frame) (err error) {
				message, err = c.Message(frame.Columns[0], r.Change)
				return err
			})
			return message, err
		})
	}
	parts, keyNames := partsOf(c), s.Key.Schema().Names()
	return kafka.SinkWith(c.Config, func(r row.Row, eventTime time.Time) (message kafka.Record, err error) {
		makesKey := len(keyNames) > 0 && c.Key == nil
		if makesKey && c.EncodeKey == nil {
			// Equal keys must be equal bytes, however their rows spell them.
			key := row.Key(r.Values[1].Text()).AppendValues(nil, len(keyNames))
			message.Key = json.Append(nil, new(row.Builder).Of(keyNames, key))
		}
		err = s.withRecord(r, eventTime, func(frame *expr.Frame) (err error) {
			record := frame.Columns[0]
			if makesKey && c.EncodeKey != nil {
				message.Key, err = c.EncodeKey(nil, keyFields(record, keyNames))
				if err != nil {
					return fmt.Errorf("the message's key: %w", err)
				}
			}
			if c.Value == nil && !r.Change.Removes() {
				message.Value, err = encoded(record, c.EncodeValue, recordBytes)
				if err != nil {
					return err
				}
			}
			for _, part := range parts {
				v, err := part.program.Eval(frame)
				if err == nil {
					err = part.set(&message, v)
				}
				if err != nil {
					return fmt.Errorf("%s: %w", part.what, err)
				}
			}
			return nil
		})
		if r.Change.Removes() {
			message.Value = nil
		}
		return message, err
	})
}
