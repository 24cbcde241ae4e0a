package connect

import (
	"math"
	"slices"
	"time"

	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/sql/internal/format"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

// A messageWriter makes messages of a table's rows.
type messageWriter struct {
	key, value part
	upserts    bool
	// metadata has the key of each column, which is empty for a physical one.
	metadata []string
}

func kafkaSink(o options, values plan.Columns, in plan.Properties) *plan.Sink {
	w := messageWriter{upserts: o.upserts()}
	w.key, w.value = o.messageParts()
	config := o.sinkConfig()
	o.bind(&w.key, format.Destination{Topic: config.Topic, Key: true})
	o.bind(&w.value, format.Destination{Topic: config.Topic})
	for i, c := range o.Columns {
		w.metadata = append(w.metadata, c.Metadata)
		if c.Metadata == "" {
			continue
		}
		if c.Metadata != "headers" && c.Metadata != "timestamp" {
			c.Fail("of a message's metadata only headers and timestamp can be written; declare %s VIRTUAL", c.Name)
		}
		values[i].Expr = o.cast(c, values[i].Expr, kafkaMetadata[c.Metadata].Type)
	}
	sink := &plan.Sink{Connector: &plan.KafkaOutput{Config: config, Message: w.message}, Record: recordOf(values)}
	if events, is := w.value.format.(format.Debezium); is {
		o.checkEvents(events, in)
	} else if !w.upserts {
		o.refuseChanges(in, "use the connector upsert-kafka with a PRIMARY KEY")
	} else {
		sink.Key = o.keyIn(values)
	}
	return sink
}

// bind tells a part's format where it writes, if it must know.
func (t *Table) bind(p *part, to format.Destination) {
	if bound, is := p.format.(format.Bound); is {
		var err error
		p.format, err = bound.WritingTo(to, p.fields)
		if err != nil {
			t.Fail("the table %s cannot be written: %v", t.Name, err)
		}
	}
}

func (o options) sinkConfig() kafka.SinkConfig {
	if len(o.list("topic")) != 1 {
		o.fail("topic", "must name one topic for the table %s to be written", o.Name)
	}
	if o.oneOf("sink.partitioner", "default", "round-robin") == "round-robin" && o.has("key.format") {
		o.fail("sink.partitioner", "is round-robin, but in Weir a message's key always chooses its partition; remove it")
	}
	timeout := o.integer("properties.transaction.timeout.ms", 0, 1, math.MaxInt32)
	config := kafka.SinkConfig{Brokers: o.brokers(), Topic: o.list("topic")[0], Delivery: kafka.AtLeastOnce}
	config.TLS, config.SASL = o.under("properties.").login()
	guarantees := []string{"at-least-once", "exactly-once", "none"}
	promised := []string{o.oneOf("sink.delivery-guarantee", guarantees...), o.oneOf("sink.semantic", guarantees...)}
	if slices.Contains(promised, "exactly-once") {
		config.Delivery, config.TransactionTimeout = kafka.ExactlyOnce, time.Duration(timeout)*time.Millisecond
		config.TransactionalIDPrefix = o.text("sink.transactional-id-prefix", "")
	}
	return config
}

func (w messageWriter) message(record row.Value, change row.Change) (m kafka.Record, err error) {
	whole := format.Values(make([]row.Value, 0, len(w.metadata)), record)
	for i, v := range whole {
		if w.metadata[i] == "timestamp" && !v.IsNull() {
			m.Timestamp = v.Time()
		} else if w.metadata[i] == "headers" {
			m.Headers = headersIn(v)
		}
	}
	if w.key.format != nil {
		m.Key, err = w.key.append(nil, whole, row.Insert)
	}
	if isTombstone := w.upserts && change.Removes(); err == nil && !isTombstone {
		m.Value, err = w.value.append(nil, whole, change)
	}
	return m, err
}

func headersIn(entries row.Value) (headers []kafka.Header) {
	for name, value := range entries.Entries() {
		header := kafka.Header{Key: name.Text()}
		if !value.IsNull() {
			header.Value = []byte(value.Bytes())
		}
		headers = append(headers, header)
	}
	return headers
}
