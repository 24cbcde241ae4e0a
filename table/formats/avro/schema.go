package avro

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/avro"

	"github.com/weirstream/weir/internal/avroschema"
	"github.com/weirstream/weir/table/types"
)

type kind uint8

const (
	nullKind kind = iota
	booleanKind
	intKind
	longKind
	floatKind
	doubleKind
	bytesKind
	stringKind
	fixedKind
	enumKind
	arrayKind
	mapKind
	recordKind
	unionKind
)

var kindNames = []string{
	"null", "boolean", "int", "long", "float", "double", "bytes", "string", "fixed", "enum", "array", "map", "record", "union",
}

// A node is a type in a schema. A name that is used again is the same node, so nodes may form cycles.
type node struct {
	kind kind
	// name is the full name of a record, an enum or a fixed.
	name, doc string
	aliases   []string
	meaning
	size     int
	symbols  []string
	fallback string
	element  *node
	branches []*node
	fields   []field
}

type field struct {
	name    string
	aliases []string
	*node
	// fallback returns the default, encoded. It is nil for a field without one.
	fallback func() ([]byte, error)
}

// A meaning is a logical type.
type meaning struct {
	// means is Any for a plain value, and String for a UUID.
	means            types.Kind
	unit             time.Duration
	precision, scale int
}

const day = 24 * time.Hour

// logicalTimes has Avro's own, and connectTimes those that Debezium marks with connect.name.
var (
	logicalTimes = map[string]meaning{
		"date":                   {means: types.Date, unit: day},
		"time-millis":            {means: types.Time, unit: time.Millisecond},
		"time-micros":            {means: types.Time, unit: time.Microsecond},
		"timestamp-millis":       {means: types.Instant, unit: time.Millisecond},
		"timestamp-micros":       {means: types.Instant, unit: time.Microsecond},
		"timestamp-nanos":        {means: types.Instant, unit: time.Nanosecond},
		"local-timestamp-millis": {means: types.Timestamp, unit: time.Millisecond},
		"local-timestamp-micros": {means: types.Timestamp, unit: time.Microsecond},
		"local-timestamp-nanos":  {means: types.Timestamp, unit: time.Nanosecond},
	}
	connectTimes = map[string]meaning{
		"io.debezium.time.Date":           logicalTimes["date"],
		"io.debezium.time.Time":           logicalTimes["time-millis"],
		"io.debezium.time.MicroTime":      logicalTimes["time-micros"],
		"io.debezium.time.NanoTime":       {means: types.Time, unit: time.Nanosecond},
		"io.debezium.time.Timestamp":      logicalTimes["local-timestamp-millis"],
		"io.debezium.time.MicroTimestamp": logicalTimes["local-timestamp-micros"],
		"io.debezium.time.NanoTimestamp":  logicalTimes["local-timestamp-nanos"],
	}
)

// variableDecimal is Debezium's record of a scale and a value, for a NUMERIC without a scale.
const variableDecimal = "io.debezium.data.VariableScaleDecimal"

func meaningOf(n *node, from *avro.SchemaNode) meaning {
	isBytes := n.kind == bytesKind || n.kind == fixedKind
	switch {
	case isBytes && from.LogicalType == "decimal" && from.Precision > 0:
		return meaning{means: types.Decimal, precision: from.Precision, scale: from.Scale}
	case n.kind == fixedKind && from.LogicalType == "uuid" && n.size == 16:
		return meaning{means: types.String}
	case n.name == variableDecimal:
		return meaning{means: types.Decimal}
	case n.kind != intKind && n.kind != longKind:
		return meaning{}
	}
	if m, found := logicalTimes[from.LogicalType]; found {
		return m
	}
	name, _ := from.Props["connect.name"].(string)
	return connectTimes[name]
}

// nodesOf returns the root of a valid schema.
func nodesOf(schema *avro.Schema) *node { return definitions{}.node(schema.Root(), "") }

// definitions has the named types so far.
type definitions map[string]*node

func (d definitions) node(from *avro.SchemaNode, namespace string) *node {
	at := slices.Index(kindNames, from.Type)
	if from.Type == "error" {
		at = int(recordKind)
	}
	if at < 0 {
		if inside, found := d[namespace+"."+from.Type]; found {
			return inside
		}
		return d[strings.TrimPrefix(from.Type, ".")]
	}
	n := &node{kind: kind(at), doc: from.Doc, size: from.Size, symbols: from.Symbols, fallback: from.EnumDefault}
	if n.isNamed() {
		n.name, n.aliases = avroschema.FullName(from), from.Aliases
		d[n.name], namespace = n, n.name[:max(0, strings.LastIndex(n.name, "."))]
	}
	n.meaning = meaningOf(n, from)
	switch n.kind {
	case arrayKind:
		n.element = d.node(from.Items, namespace)
	case mapKind:
		n.element = d.node(from.Values, namespace)
	case unionKind:
		for i := range from.Branches {
			n.branches = append(n.branches, d.node(&from.Branches[i], namespace))
		}
	case recordKind:
		for i := range from.Fields {
			f := &from.Fields[i]
			n.fields = append(n.fields, field{f.Name, f.Aliases, d.node(&f.Type, namespace), encodedDefault(f)})
		}
	}
	return n
}

func encodedDefault(f *avro.SchemaField) func() ([]byte, error) {
	if !f.HasDefault {
		return nil
	}
	return sync.OnceValues(func() ([]byte, error) {
		schema, err := f.Type.Schema()
		if err != nil {
			return nil, err
		}
		return schema.Encode(f.Default)
	})
}

func (n *node) isNamed() bool {
	return n.kind == recordKind || n.kind == enumKind || n.kind == fixedKind
}

// branch returns the position of a union's first branch of a kind, or -1.
func (n *node) branch(k kind) int {
	return slices.IndexFunc(n.branches, func(b *node) bool { return b.kind == k })
}

func (n *node) fieldAt(name string) int {
	return slices.IndexFunc(n.fields, func(f field) bool { return f.name == name })
}

func (n *node) holdsRecords() bool { return n.kind == recordKind || n.branch(recordKind) >= 0 }

// String names the type in an error.
func (n *node) String() string {
	switch {
	case n.means == types.Decimal:
		return strings.ToLower(types.DecimalOf(n.precision, n.scale).String())
	case n.logicalType() != "":
		return n.logicalType()
	case n.isNamed():
		return kindNames[n.kind] + " " + n.name
	case n.kind != unionKind:
		return kindNames[n.kind]
	}
	names := make([]string, len(n.branches))
	for i, b := range n.branches {
		names[i] = b.String()
	}
	return "[" + strings.Join(names, ", ") + "]"
}

// logicalType returns Avro's name for a kind of time, if it has one.
func (m meaning) logicalType() string {
	for name, other := range logicalTimes {
		if m == other {
			return name
		}
	}
	return ""
}
