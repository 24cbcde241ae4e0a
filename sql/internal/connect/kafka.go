package connect

import (
	"math"
	"strings"
	"time"

	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

func kafkaKeys(v vocabulary, o options) {
	v.addFormat(o.valueOptions())
	if o.upserts() || o.has("key.format") {
		v.addFormat(o.under("key."))
	}
	if !o.upserts() {
		v.add(applied, "", "key.fields scan.startup.mode scan.startup.timestamp-millis sink.partitioner")
	}
	v.add(applied, "", `topic topic-pattern key.fields-prefix value.fields-include scan.bounded.mode
		scan.bounded.timestamp-millis scan.topic-partition-discovery.interval sink.delivery-guarantee sink.semantic
		sink.transactional-id-prefix`)
	v.add(applied, "properties.", `bootstrap.servers group.id auto.offset.reset isolation.level transaction.timeout.ms
		security.protocol sasl.mechanism sasl.jaas.config ssl.truststore.type ssl.truststore.certificates
		ssl.keystore.type ssl.keystore.certificate.chain ssl.keystore.key`)
	v.add(ignored, "", "properties.* sink.buffer-flush.* sink.transaction-naming-strategy")
	v.add(refused, "", `scan.startup.specific-offsets scan.bounded.specific-offsets
		properties.ssl.truststore.location properties.ssl.keystore.location`)
}

func (o options) upserts() bool { return o.connectorName() == "upsert-kafka" }

func (o options) valueOptions() options {
	if o.has("format") && o.has("value.format") {
		o.fail("format", "cannot be set together with 'value.format'")
	}
	if o.has("value.format") || o.upserts() {
		return o.under("value.")
	}
	return o
}

// messageParts returns what a message's key and value hold. The key may have no format.
func (o options) messageParts() (key, value part) {
	names, prefix := o.list("key.fields"), o.text("key.fields-prefix", "")
	switch {
	case o.upserts() && len(o.PrimaryKey) == 0:
		o.Fail("the table %s needs a PRIMARY KEY, from which upsert-kafka makes each message's key", o.Name)
	case o.upserts():
		names = o.PrimaryKey
	case o.has("key.format") != (len(names) > 0):
		o.fail("key.fields", "and 'key.format' must be set together")
	}
	all := o.physical(nil)
	for _, name := range names {
		at := all.fields.Index(name)
		if at < 0 || !strings.HasPrefix(name, prefix) {
			o.fail("key.fields", "has %s, but must name physical columns that start with 'key.fields-prefix'", name)
		}
		key.fields = append(key.fields, types.Field{Name: strings.TrimPrefix(name, prefix), Type: all.fields[at].Type})
		key.columns = append(key.columns, all.columns[at])
	}
	if len(names) > 0 {
		key.format = o.under("key.").format(key.fields)
	}
	value = all
	if o.oneOf("value.fields-include", "ALL", "EXCEPT_KEY") == "EXCEPT_KEY" {
		value = o.physical(names)
	}
	value.format = o.valueOptions().format(value.fields)
	switch {
	case key.hasChanges() || o.upserts() && value.hasChanges():
		o.Fail("Debezium's events can only be the values of the connector kafka")
	case len(o.PrimaryKey) > 0 && !o.upserts() && !value.hasChanges():
		o.Fail("the table %s has a PRIMARY KEY, which needs the connector upsert-kafka or a format of Debezium", o.Name)
	}
	return key, value
}

func (o options) brokers() []string {
	o.required("properties.bootstrap.servers")
	return separated(o.private("properties.bootstrap.servers", "unknown:9092"), ",")
}

func kafkaSource(o options) *plan.Source {
	r := &reader{Table: o.Table, upserts: o.upserts()}
	r.key, r.value = o.messageParts()
	r.addMetadata(kafkaMetadata, "value.")
	config := kafka.SourceConfig{
		Brokers: o.brokers(), Topics: o.list("topic"), TopicPattern: o.text("topic-pattern", ""),
		Group: o.text("properties.group.id", ""), StartFrom: o.start(), StopAt: o.stop(),
		DiscoverEvery:   o.duration("scan.topic-partition-discovery.interval"),
		ReadUncommitted: o.oneOf("properties.isolation.level", "read_committed", "read_uncommitted") == "read_uncommitted",
	}
	config.TLS, config.SASL = o.under("properties.").login()
	if o.has("topic") == o.has("topic-pattern") {
		o.fail("topic", "or 'topic-pattern' must be set for the table %s, but not both", o.Name)
	}
	return r.source(&plan.KafkaInput{Config: config})
}

func (o options) start() kafka.Position {
	if o.upserts() {
		return kafka.Earliest
	}
	switch o.oneOf("scan.startup.mode", "group-offsets", "earliest-offset", "latest-offset", "timestamp") {
	case "earliest-offset":
		return kafka.Earliest
	case "latest-offset":
		return kafka.Latest
	case "timestamp":
		return o.position("scan.startup.timestamp-millis")
	}
	if !o.has("properties.group.id") {
		o.fail("scan.startup.mode", "is group-offsets, which needs 'properties.group.id'; or set it to earliest-offset")
	}
	if o.oneOf("properties.auto.offset.reset", "earliest", "latest", "none") == "latest" {
		return kafka.CommittedOrLatest
	}
	return kafka.Committed
}

func (o options) stop() kafka.Position {
	switch o.oneOf("scan.bounded.mode", "unbounded", "latest-offset", "group-offsets", "timestamp") {
	case "latest-offset":
		return kafka.Latest
	case "group-offsets":
		return kafka.Committed
	case "timestamp":
		return o.position("scan.bounded.timestamp-millis")
	}
	return ""
}

func (o options) position(key string) kafka.Position {
	o.required(key)
	return kafka.At(time.UnixMilli(o.integer(key, 0, 0, math.MaxInt64/int64(time.Millisecond))))
}

func ofMessage(t types.Type, get func(kafka.Record) row.Value) metadata {
	return metadata{t, func(in plan.Reading) (row.Value, error) { return get(in.Record), nil }}
}

var kafkaMetadata = map[string]metadata{
	"topic":     ofMessage(text, func(m kafka.Record) row.Value { return row.OfString(m.Topic) }),
	"partition": ofMessage(types.Of(types.Int), func(m kafka.Record) row.Value { return row.OfInt(int64(m.Partition)) }),
	"offset":    ofMessage(types.Of(types.BigInt), func(m kafka.Record) row.Value { return row.OfInt(m.Offset) }),
	"headers":   ofMessage(types.MapOf(text, types.Of(types.Bytes)), headersOf),
	"timestamp": ofMessage(types.Type{Kind: types.Instant, Precision: 3}, func(m kafka.Record) row.Value {
		return row.OfInstant(m.Timestamp)
	}),
}

// headersOf keeps the last header of each name.
func headersOf(m kafka.Record) row.Value {
	var pairs []row.Value
	valueAt := map[string]int{}
	for _, header := range m.Headers {
		name := strings.ToValidUTF8(header.Key, "\uFFFD")
		if valueAt[name] == 0 {
			pairs = append(pairs, row.OfString(name), row.Value{})
			valueAt[name] = len(pairs) - 1
		}
		pairs[valueAt[name]] = (row.Value{})
		if header.Value != nil {
			pairs[valueAt[name]] = row.OfBytes(string(header.Value))
		}
	}
	return row.OfMap(pairs)
}
