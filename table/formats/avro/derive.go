package avro

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/types"
)

// flinkName is what Flink calls a table's record. With another name, a subject that Flink began would refuse it.
const flinkName = "org.apache.flink.avro.generated.record"

// A deriver makes the Avro types of SQL's.
type deriver struct{ noLocalTimes bool }

var plainKinds = map[types.Kind]kind{
	types.Null: nullKind, types.Boolean: booleanKind, types.TinyInt: intKind, types.SmallInt: intKind, types.Int: intKind,
	types.BigInt: longKind, types.Float: floatKind, types.Double: doubleKind, types.String: stringKind, types.Bytes: bytesKind,
}

func checkName(name string) error {
	isForeign := func(r rune) bool {
		isWordPart := r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)
		return r > unicode.MaxASCII || !isWordPart
	}
	if name == "" || unicode.IsDigit(rune(name[0])) || strings.ContainsFunc(name, isForeign) {
		return fmt.Errorf("an Avro field cannot be named %q; give it a name of A-Z, a-z, 0-9 and _ that starts with no digit", name)
	}
	return nil
}

func union(branches ...*node) *node { return &node{kind: unionKind, branches: branches} }

// nullable returns the type with null, unless it is NOT NULL. A record in it gets the name.
func (d deriver) nullable(t types.Type, name string) (*node, error) {
	n, err := d.node(t, name)
	if err != nil || t.NotNull || n.kind == nullKind {
		return n, err
	}
	return union(&node{}, n), nil
}

func (d deriver) node(t types.Type, name string) (n *node, err error) {
	if k, found := plainKinds[t.Kind]; found {
		return &node{kind: k}, nil
	}
	switch {
	case t.Kind == types.Decimal:
		return &node{kind: bytesKind, meaning: meaning{means: t.Kind, precision: t.Precision, scale: t.Scale}}, nil
	case t.Kind >= types.Date && t.Kind <= types.Instant:
		return d.clock(t), nil
	case t.Kind == types.Row:
		return d.record(t.Fields, name)
	case t.Kind == types.Array:
		n = &node{kind: arrayKind}
	case t.Kind == types.Map && t.Key().Kind == types.String:
		n = &node{kind: mapKind}
	default:
		return nil, fmt.Errorf("there is no Avro type for %v; cast it to another, and a map's keys to STRING", t.Nullable())
	}
	n.element, err = d.nullable(t.Element(), name)
	return n, err
}

func (d deriver) clock(t types.Type) *node {
	n := &node{kind: longKind, meaning: meaning{means: t.Kind, unit: time.Microsecond}}
	switch {
	case t.Kind == types.Date:
		n.kind, n.unit = intKind, day
	case t.Kind == types.Time && t.Precision <= 3:
		n.kind, n.unit = intKind, time.Millisecond
	case t.Precision <= 3:
		n.unit = time.Millisecond
	case t.Precision > 6 && t.Kind != types.Time:
		n.unit = time.Nanosecond
	}
	if t.Kind == types.Timestamp && d.noLocalTimes {
		n.means = types.Instant
	}
	return n
}

func (d deriver) record(fields types.Schema, name string) (*node, error) {
	n := &node{kind: recordKind, name: name}
	for _, f := range fields {
		if err := checkName(f.Name); err != nil {
			return nil, err
		}
		part, err := d.nullable(f.Type, name+"_"+f.Name)
		if err != nil {
			return nil, formats.InField(f.Name, err)
		}
		n.fields = append(n.fields, field{name: f.Name, node: part})
	}
	return n, nil
}

// spell returns the text of a schema that was derived or inferred. A field that may be null has that as its default.
func spell(n *node) string { return string(speller{}.spell(n)) }

// A speller knows the names so far, since the fields a_b and a.b would give their types the same.
type speller map[string]bool

type spelledType struct {
	Type        string          `json:"type"`
	Name        string          `json:"name,omitempty"`
	Doc         string          `json:"doc,omitempty"`
	Fields      []spelledField  `json:"fields,omitzero"`
	Items       json.RawMessage `json:"items,omitempty"`
	Values      json.RawMessage `json:"values,omitempty"`
	Size        int             `json:"size,omitempty"`
	LogicalType string          `json:"logicalType,omitempty"`
	Precision   int             `json:"precision,omitempty"`
	Scale       *int            `json:"scale,omitempty"`
}

type spelledField struct {
	Name    string          `json:"name"`
	Type    json.RawMessage `json:"type"`
	Default json.RawMessage `json:"default,omitempty"`
}

func (s speller) spell(n *node) json.RawMessage {
	t := spelledType{Type: kindNames[n.kind], Name: n.name, Doc: n.doc, Size: n.size, LogicalType: n.logicalType()}
	for n.isNamed() && s[t.Name] {
		t.Name += "_"
	}
	s[t.Name] = true
	var spelled any = &t
	switch {
	case n.kind == unionKind:
		var branches []json.RawMessage
		for _, branch := range n.branches {
			branches = append(branches, s.spell(branch))
		}
		spelled = branches
	case n.kind == recordKind:
		t.Fields = s.fields(n)
	case n.kind == arrayKind:
		t.Items = s.spell(n.element)
	case n.kind == mapKind:
		t.Values = s.spell(n.element)
	case n.means == types.Decimal:
		t.LogicalType, t.Precision, t.Scale = "decimal", n.precision, &n.scale
	case t.LogicalType == "":
		spelled = t.Type
	}
	text, _ := json.Marshal(spelled) // It holds only what JSON has.
	return text
}

func (s speller) fields(n *node) []spelledField {
	fields := make([]spelledField, len(n.fields))
	for i, f := range n.fields {
		fields[i] = spelledField{Name: f.name, Type: s.spell(f.node)}
		if f.branch(nullKind) == 0 {
			fields[i].Default = json.RawMessage("null")
		}
	}
	return fields
}
