package endpoints

import (
	"fmt"
	"time"

	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/expr"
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

func partsOf(c *plan.KafkaOutput) (parts []messagePart) {
	add := func(what string, e *expr.Expr, set func(*kafka.Record, row.Value) error) {
		if e != nil {
			parts = append(parts, messagePart{what, expr.MustCompile(e), set})
		}
	}
	add("the message's key", c.Key, func(m *kafka.Record, v row.Value) (err error) {
		m.Key, err = wireBytes(v)
		return err
	})
	add("the message's value", c.Value, setValue)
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

// setValue is like [wireBytes], but JSON stays as it was written, since nothing compares values.
func setValue(m *kafka.Record, v row.Value) (err error) {
	if _, isBytes := untagged(bytesTag, v); !isBytes && (v.Kind() == row.Object || v.Kind() == row.Array || v.IsNumber()) {
		m.Value = json.Append(nil, v)
		return nil
	}
	m.Value, err = wireBytes(v)
	return err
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
		if len(keyNames) > 0 && c.Key == nil {
			// Equal keys must be equal bytes, however their rows spell them.
			key := row.Key(r.Values[1].Text()).Values(len(keyNames))
			message.Key = json.Append(nil, new(row.Builder).Of(keyNames, key))
		}
		err = s.withRecord(r, eventTime, func(frame *expr.Frame) error {
			if record := frame.Columns[0]; c.Value == nil && !r.Change.Removes() {
				message.Value = json.Append(make([]byte, 0, record.HeapSize()*3/2), record)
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
