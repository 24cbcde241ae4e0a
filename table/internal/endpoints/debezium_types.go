package endpoints

import (
	"encoding/base64"
	"strconv"
	"time"

	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// logicalTypes undoes the way in which Kafka Connect writes decimals as bytes and times as numbers, for the fields
// that have a declared type. It goes by an event's schema, and remembers the last one.
type logicalTypes struct {
	schema  row.Value
	learned bool
	names   []string
	readers []func(row.Value) row.Value
}

// unitsOfTime has the logical types that count from 1970, or from midnight.
var unitsOfTime = map[string]time.Duration{
	"io.debezium.time.Timestamp":              time.Millisecond,
	"io.debezium.time.MicroTimestamp":         time.Microsecond,
	"io.debezium.time.NanoTimestamp":          time.Nanosecond,
	"io.debezium.time.Time":                   time.Millisecond,
	"io.debezium.time.MicroTime":              time.Microsecond,
	"io.debezium.time.NanoTime":               time.Nanosecond,
	"org.apache.kafka.connect.data.Timestamp": time.Millisecond,
	"org.apache.kafka.connect.data.Time":      time.Millisecond,
}

// read takes the `fields` of a wrapper's schema, which are null for an event without one.
func (l *logicalTypes) read(schema row.Value, declared types.Schema) {
	if len(declared) == 0 || l.learned && schema == l.schema {
		return
	}
	*l = logicalTypes{schema: schema.Detached(), learned: true}
	columns := map[string]row.Value{}
	for part := range schema.Elements() {
		if part.Member("field").Text() == "after" {
			for column := range part.Member("fields").Elements() {
				columns[column.Member("field").Text()] = column
			}
		}
	}
	for _, field := range declared {
		if reader := logicalReader(columns[field.Name], field.Type.Kind); reader != nil {
			l.names, l.readers = append(l.names, field.Name), append(l.readers, reader)
		}
	}
}

// logicalReader returns nil for a column that needs none. A reader leaves alone what it cannot read.
func logicalReader(column row.Value, declared types.Kind) func(row.Value) row.Value {
	name := column.Member("name").Text()
	unit, isTime := unitsOfTime[name]
	switch {
	case name == "org.apache.kafka.connect.data.Decimal":
		scale := column.Reach([]string{"parameters", "scale"})
		return func(v row.Value) row.Value { return decimalOfBytes(v, scale, v) }
	case name == "io.debezium.data.VariableScaleDecimal":
		return func(v row.Value) row.Value { return decimalOfBytes(v.Member("value"), v.Member("scale"), v) }
	case declared.IsNumber():
		return nil
	case isTime:
		return func(v row.Value) row.Value { return momentOf(v, int64(time.Second/unit), 1) }
	case declared == types.Date:
		return func(v row.Value) row.Value { return momentOf(v, 1, 24*60*60) }
	}
	return nil
}

// momentOf reads a count of units, of which there are that many in so many seconds.
func momentOf(count row.Value, units, seconds int64) row.Value {
	if count.Kind() != row.Int {
		return count
	}
	n := count.Int()
	return row.OfTimestamp(time.Unix(n/units*seconds, n%units*(int64(time.Second)/units)).UTC())
}

// decimalOfBytes reads Base64 of an integer in two's complement.
func decimalOfBytes(encoded, scale, otherwise row.Value) row.Value {
	data, err := base64.StdEncoding.DecodeString(encoded.Text())
	places, scaleErr := strconv.ParseUint(scale.Text(), 10, 8)
	isDecoded := err == nil && encoded.Kind() == row.String && len(data) > 0
	if !isDecoded || scaleErr != nil {
		return otherwise
	}
	if v, err := formats.DecimalOfBytes(data, int64(places)); err == nil {
		return v
	}
	return otherwise
}

func (l *logicalTypes) apply(object row.Value, b *row.Builder) row.Value {
	if len(l.names) == 0 || object.Kind() != row.Object {
		return object
	}
	object = b.With(object, nil, nil) // which spares parsing it for each field
	values := make([]row.Value, len(l.names))
	for i, name := range l.names {
		values[i] = l.readers[i](object.Member(name))
	}
	return b.With(object, l.names, values)
}
