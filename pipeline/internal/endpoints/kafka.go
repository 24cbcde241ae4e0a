package endpoints

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/pipeline/internal/formula"
	"github.com/weirstream/weir/pipeline/internal/row"
	"github.com/weirstream/weir/pipeline/internal/timefmt"
	"github.com/weirstream/weir/stream"
)

// messageDecoding turns Kafka messages into rows.
type messageDecoding struct {
	*decoding
	table bool
	// names has the fields that come from metadata, and sources where each comes from.
	names, sources []string
}

func kafkaSource(at check.Place, spec *v1alpha1.KafkaSource, d *decoding, table bool, secrets Secrets) stream.Source[row.Row] {
	m := &messageDecoding{decoding: d, table: table, names: slices.Sorted(maps.Keys(spec.Metadata))}
	for _, name := range m.names {
		at := at.Field("metadata").Field(name)
		at.Require(spec.Metadata[name])
		m.sources = append(m.sources, at.OneOf(spec.Metadata[name], slices.Sorted(maps.Keys(metadata))...))
	}
	return kafka.SourceWith(kafka.SourceConfig{
		Brokers: spec.Brokers, TLS: kafkaTLS(at.Field("tls"), spec.TLS, secrets), SASL: kafkaSASL(at.Field("sasl"), spec.SASL, secrets),
		Topics: spec.Topics, TopicPattern: spec.TopicPattern, Group: spec.Group,
		StartFrom: kafka.Position(spec.StartFrom), StopAt: kafka.Position(spec.StopAt),
		DiscoverEvery:   at.Field("discoverEvery").Positive(spec.DiscoverEvery),
		ReadUncommitted: spec.ReadUncommitted, SkipDeleted: spec.SkipDeleted,
	}, m.decode)
}

func (m *messageDecoding) decode(message kafka.Record, origin connectors.Origin) (r row.Row, err error) {
	switch {
	case message.Value == nil && !m.table:
		return r, errors.New("the message is a tombstone, which only a source that nothing but a lookup reads can take")
	case !utf8.Valid(message.Value):
		return r, errors.New("the message is not UTF-8 text, so it is not JSON")
	case message.Value != nil:
		if r, err = m.timed(m.fieldsOf(message, origin)); err != nil {
			return r, err
		}
	}
	if m.table && message.Key != nil {
		r.Message = &row.Message{Key: message.Topic + " " + strconv.Quote(string(message.Key)), Tombstone: message.Value == nil}
	}
	return r, nil
}

func (m *messageDecoding) fieldsOf(message kafka.Record, origin connectors.Origin) (row.Row, error) {
	dec := m.decoders.Get().(*decoder)
	defer m.decoders.Put(dec)
	m.checkSpelling(message.Value, origin, m.names...)
	r, err := dec.Decode(message.Value, origin)
	if err != nil || len(m.names) == 0 {
		return r, err
	}
	values := make([]row.Value, len(m.names))
	for i, source := range m.sources {
		values[i] = metadata[source](message)
	}
	return dec.builder.With(r, m.names, values), nil
}

// messageEncoding turns rows into Kafka messages. Key, timestamp and headerList may be nil.
type messageEncoding struct {
	key, timestamp, headerList *formula.Formula
	headerNames                []string
	headers                    []*formula.Formula
}

func kafkaSink(at check.Place, spec *v1alpha1.KafkaSink, options formula.Options, secrets Secrets) stream.Sink[row.Row] {
	var m messageEncoding
	if spec.Key != "" {
		m.key = at.Field("key").Formula(spec.Key, options)
	}
	if spec.Timestamp != "" {
		m.timestamp = at.Field("timestamp").Formula(spec.Timestamp, options)
	}
	if spec.HeaderList != "" {
		m.headerList = at.Field("headerList").Formula(spec.HeaderList, options)
	}
	m.headerNames, m.headers = at.Field("headers").Formulas(spec.Headers, nil, options)
	return kafka.SinkWith(kafka.SinkConfig{
		Brokers: spec.Brokers, TLS: kafkaTLS(at.Field("tls"), spec.TLS, secrets), SASL: kafkaSASL(at.Field("sasl"), spec.SASL, secrets),
		Topic: spec.Topic, Delivery: kafka.Delivery(spec.Delivery),
		TransactionTimeout:    at.Field("transactionTimeout").Positive(spec.TransactionTimeout),
		TransactionalIDPrefix: spec.TransactionalIDPrefix, AcceptLostTransactions: spec.AcceptLostTransactions,
	}, m.encode)
}

func (m *messageEncoding) encode(r row.Row, eventTime time.Time) (message kafka.Record, err error) {
	message.Value = r.AppendJSON(make([]byte, 0, r.HeapSize()*3/2))
	if err := m.addKeyAndHeaders(&message, r, eventTime); err != nil {
		if origin := r.Origin.String(); origin != "" {
			err = fmt.Errorf("%s: %w", origin, err)
		}
		return message, err
	}
	if m.timestamp == nil {
		return message, nil
	}
	v, err := m.timestamp.Eval(r, eventTime.UnixNano())
	if err == nil && !v.IsNull() {
		message.Timestamp, err = timefmt.Format{}.Parse(v)
	}
	if err != nil {
		return message, fmt.Errorf("the message's timestamp: %w", err)
	}
	return message, nil
}

func (m *messageEncoding) addKeyAndHeaders(message *kafka.Record, r row.Row, eventTime time.Time) error {
	if m.key != nil {
		v, err := m.key.Eval(r, eventTime.UnixNano())
		if err == nil {
			message.Key, err = wireBytes(v)
		}
		if err != nil {
			return fmt.Errorf("the message's key: %w", err)
		}
	}
	if m.headerList != nil {
		v, err := m.headerList.Eval(r, eventTime.UnixNano())
		if err == nil {
			message.Headers, err = listedHeaders(v)
		}
		if err != nil {
			return fmt.Errorf("headerList: %w", err)
		}
	}
	for i, name := range m.headerNames {
		v, err := m.headers[i].Eval(r, eventTime.UnixNano())
		if err == nil {
			message.Headers, err = appendHeader(message.Headers, name, v)
		}
		if err != nil {
			return fmt.Errorf("the header %q: %w", name, err)
		}
	}
	return nil
}
