package endpoints

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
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

func kafkaTLS(at check.Place, spec *v1alpha1.KafkaTLS, secrets Secrets) *tls.Config {
	if spec == nil {
		return nil
	}
	config := &tls.Config{ServerName: spec.ServerName, MinVersion: tls.VersionTLS12}
	ref, at := spec.SecretRef, at.Field("secretRef")
	if ref == nil {
		return config
	}
	certificate := secrets.read(at, ref, "tls.crt", false)
	if authorities := secrets.read(at, ref, "ca.crt", certificate == ""); authorities != "" {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(authorities)) {
			at.Fail("ca.crt in the Secret %q holds no PEM certificate", ref.Name)
		}
	}
	if certificate != "" {
		pair, err := tls.X509KeyPair([]byte(certificate), []byte(secrets.read(at, ref, "tls.key", true)))
		if err != nil {
			at.Fail("tls.crt and tls.key in the Secret %q are not a certificate and its key: %v", ref.Name, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config
}

func kafkaSASL(at check.Place, spec *v1alpha1.KafkaSASL, secrets Secrets) *kafka.SASL {
	if spec == nil {
		return nil
	}
	return &kafka.SASL{
		Mechanism: at.Field("mechanism").OneOf(spec.Mechanism, "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"),
		Username:  secrets.read(at.Field("secretRef"), &spec.SecretRef, "username", true),
		Password:  secrets.read(at.Field("secretRef"), &spec.SecretRef, "password", true),
	}
}

var metadata = map[string]func(kafka.Record) (row.Value, error){
	"key":     messageKey,
	"headers": messageHeaders,
	"timestamp": func(m kafka.Record) (row.Value, error) {
		return row.OfString(m.Timestamp.UTC().Format(time.RFC3339Nano)), nil
	},
	"topic":     func(m kafka.Record) (row.Value, error) { return row.OfString(m.Topic), nil },
	"partition": func(m kafka.Record) (row.Value, error) { return row.OfInt(int64(m.Partition)), nil },
	"offset":    func(m kafka.Record) (row.Value, error) { return row.OfInt(m.Offset), nil },
}

func messageKey(m kafka.Record) (row.Value, error) {
	switch {
	case m.Key == nil:
		return row.Value{}, nil
	case !utf8.Valid(m.Key):
		return row.Value{}, errors.New("the message's key is not UTF-8 text, so it cannot be a field")
	}
	return row.OfString(string(m.Key)), nil
}

// messageHeaders is lenient with bytes that are not text, since tracing libraries add binary headers unasked.
func messageHeaders(m kafka.Record) (row.Value, error) {
	return row.OfFields(func(yield func(string, row.Value) bool) {
		for _, header := range m.Headers {
			var v row.Value
			if header.Value != nil {
				v = row.OfString(strings.ToValidUTF8(string(header.Value), "\uFFFD"))
			}
			if !yield(strings.ToValidUTF8(header.Key, "\uFFFD"), v) {
				return
			}
		}
	}).Object(), nil
}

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
		Topics: spec.Topics, Group: spec.Group, StartFrom: kafka.Position(spec.StartFrom), StopAt: kafka.Position(spec.StopAt),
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
		if values[i], err = metadata[source](message); err != nil {
			return r, err
		}
	}
	return dec.builder.With(r, m.names, values), nil
}

// messageEncoding turns rows into Kafka messages. Key and timestamp may be nil.
type messageEncoding struct {
	key, timestamp *formula.Formula
	headerNames    []string
	headers        []*formula.Formula
}

func kafkaSink(at check.Place, spec *v1alpha1.KafkaSink, options formula.Options, secrets Secrets) stream.Sink[row.Row] {
	var m messageEncoding
	if spec.Key != "" {
		m.key = at.Field("key").Formula(spec.Key, options)
	}
	if spec.Timestamp != "" {
		m.timestamp = at.Field("timestamp").Formula(spec.Timestamp, options)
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
	if m.key != nil {
		if message.Key, err = textOf(m.key, r, eventTime); err != nil {
			return message, err
		}
	}
	for i, header := range m.headers {
		value, err := textOf(header, r, eventTime)
		if err != nil {
			return message, err
		}
		if value != nil {
			message.Headers = append(message.Headers, kafka.Header{Key: m.headerNames[i], Value: value})
		}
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
