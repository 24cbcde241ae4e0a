package iceberg

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Kind is a type without its parameters.
type Kind uint8

// The kinds. All but the first are those of Iceberg's format 2.
const (
	// Dynamic is the type of a job's field whose values each have their own.
	Dynamic Kind = iota
	Boolean
	Int
	Long
	Float
	Double
	Date
	Time
	Timestamp
	TimestampTZ
	String
	UUID
	Binary
	Fixed
	Decimal
	Struct
	List
	Map
)

var kindNames = []string{
	"untyped", "boolean", "int", "long", "float", "double", "date", "time", "timestamp", "timestamptz", "string",
	"uuid", "binary", "fixed", "decimal", "struct", "list", "map",
}

const maxPrecision = 38

// Type is the type of a table's column, or of what a job has for one.
type Type struct {
	Kind Kind
	// Precision and Scale are a decimal's, and Length is the bytes of a fixed.
	Precision, Scale, Length int
	// Fields has a struct's fields, a list's element, or a map's key and value.
	Fields Fields
	// Also lists other kinds that a job's values can be written as. Open says that its struct may have more fields.
	Also []Kind
	Open bool
}

// Field is a column, or a part of one.
type Field struct {
	ID       int    `json:"id"`
	Name     string `json:"name"`
	Required bool   `json:"required"`
	Type     Type   `json:"type"`
	Doc      string `json:"doc,omitempty"`
}

// Fields is the fields of a struct, in order.
type Fields []Field

// Index returns the position of the field with that name, or -1.
func (fs Fields) Index(name string) int {
	return slices.IndexFunc(fs, func(f Field) bool { return f.Name == name })
}

// Names returns the fields' names.
func (fs Fields) Names() []string {
	names := make([]string, len(fs))
	for i, f := range fs {
		names[i] = f.Name
	}
	return names
}

// locate returns the positions that lead through structs to the field with an id, or nil.
func (fs Fields) locate(id int) (path []int, found Field) {
	for i, f := range fs {
		if f.ID == id {
			return []int{i}, f
		}
		if f.Type.Kind != Struct {
			continue
		}
		if rest, inner := f.Type.Fields.locate(id); rest != nil {
			inner.Name = f.Name + "." + inner.Name
			return append([]int{i}, rest...), inner
		}
	}
	return nil, Field{}
}

// named returns the field with that name, or the one that a name with dots leads to through structs.
func (fs Fields) named(name string) (Field, bool) {
	if at := fs.Index(name); at >= 0 {
		return fs[at], true
	}
	outer, rest, _ := strings.Cut(name, ".")
	if at := fs.Index(outer); at >= 0 && fs[at].Type.Kind == Struct {
		return fs[at].Type.Fields.named(rest)
	}
	return Field{}, false
}

// ListOf returns the type of lists whose elements may be null.
func ListOf(element Type) Type {
	return Type{Kind: List, Fields: Fields{{Name: "element", Type: element}}}
}

// MapOf returns the type of maps whose values may be null.
func MapOf(key, value Type) Type {
	return Type{Kind: Map, Fields: Fields{{Name: "key", Required: true, Type: key}, {Name: "value", Type: value}}}
}

func (t Type) isNested() bool { return t.Kind >= Struct }

func (t Type) isFloating() bool { return t.Kind == Float || t.Kind == Double }

// holdsBytes reports whether the type's values are in [Value.Bytes].
func (t Type) holdsBytes() bool { return t.Kind >= String && t.Kind <= Decimal }

// String spells a type without parts as Iceberg does, and names only the kind of others.
func (t Type) String() string {
	switch t.Kind {
	case Decimal:
		return fmt.Sprintf("decimal(%d, %d)", t.Precision, t.Scale)
	case Fixed:
		return fmt.Sprintf("fixed[%d]", t.Length)
	}
	return kindNames[t.Kind]
}

// ParseType reads the name of a type without parts.
func ParseType(name string) (Type, error) {
	compact := strings.ReplaceAll(name, " ", "")
	if kind := slices.Index(kindNames, compact); kind > int(Dynamic) && kind < int(Fixed) {
		return Type{Kind: Kind(kind)}, nil
	}
	t := Type{Kind: Fixed}
	if _, err := fmt.Sscanf(compact, "fixed[%d]", &t.Length); err == nil && t.Length > 0 {
		return t, nil
	}
	t = Type{Kind: Decimal}
	_, err := fmt.Sscanf(compact, "decimal(%d,%d)", &t.Precision, &t.Scale)
	precisionFits := t.Precision >= 1 && t.Precision <= maxPrecision
	scaleFits := t.Scale >= 0 && t.Scale <= t.Precision
	if err != nil || !precisionFits || !scaleFits {
		return Type{}, fmt.Errorf("%q is none of the types that Weir writes, which are %s, fixed[16] and decimal(10, 2)",
			name, strings.Join(kindNames[Boolean:Fixed], ", "))
	}
	return t, nil
}

// nestedType is the JSON of a struct, a list or a map.
type nestedType struct {
	Type            string `json:"type"`
	Fields          Fields `json:"fields,omitzero"`
	ElementID       int    `json:"element-id,omitzero"`
	Element         *Type  `json:"element,omitzero"`
	ElementRequired *bool  `json:"element-required,omitzero"`
	KeyID           int    `json:"key-id,omitzero"`
	Key             *Type  `json:"key,omitzero"`
	ValueID         int    `json:"value-id,omitzero"`
	Value           *Type  `json:"value,omitzero"`
	ValueRequired   *bool  `json:"value-required,omitzero"`
}

// MarshalJSON writes the type as a table's metadata has it.
func (t Type) MarshalJSON() ([]byte, error) {
	n := nestedType{Type: t.String()}
	switch t.Kind {
	case Struct:
		n.Fields = t.Fields
	case List:
		element := &t.Fields[0]
		n.ElementID, n.Element, n.ElementRequired = element.ID, &element.Type, &element.Required
	case Map:
		key, value := &t.Fields[0], &t.Fields[1]
		n.KeyID, n.Key = key.ID, &key.Type
		n.ValueID, n.Value, n.ValueRequired = value.ID, &value.Type, &value.Required
	default:
		return json.Marshal(n.Type)
	}
	return json.Marshal(n)
}

// UnmarshalJSON reverses MarshalJSON.
func (t *Type) UnmarshalJSON(data []byte) (err error) {
	var name string
	err = json.Unmarshal(data, &name)
	if err == nil {
		*t, err = ParseType(name)
		return err
	}
	n := nestedType{ElementRequired: new(false), ValueRequired: new(false)}
	if err := json.Unmarshal(data, &n); err != nil {
		return err
	}
	hasEntries := n.Key != nil && n.Value != nil && n.ValueRequired != nil
	switch {
	case n.Type == "struct":
		*t = Type{Kind: Struct, Fields: n.Fields}
	case n.Type == "list" && n.Element != nil && n.ElementRequired != nil:
		*t = ListOf(*n.Element)
		t.Fields[0].ID, t.Fields[0].Required = n.ElementID, *n.ElementRequired
	case n.Type == "map" && hasEntries:
		*t = MapOf(*n.Key, *n.Value)
		t.Fields[0].ID, t.Fields[1].ID, t.Fields[1].Required = n.KeyID, n.ValueID, *n.ValueRequired
	default:
		return fmt.Errorf("%s is no type", data)
	}
	return nil
}

// Schema is one version of a table's columns.
type Schema struct {
	Type   string `json:"type"`
	ID     int    `json:"schema-id"`
	Fields Fields `json:"fields"`
	KeyIDs []int  `json:"identifier-field-ids,omitempty"`
}

// Key returns the names of the identifier fields.
func (s Schema) Key() (names []string) {
	for _, id := range s.KeyIDs {
		_, f := s.Fields.locate(id)
		names = append(names, f.Name)
	}
	return names
}

// numbered returns a copy in which each field has the next id after *last.
func (fs Fields) numbered(last *int) Fields {
	fs = slices.Clone(fs)
	for i := range fs {
		*last++
		fs[i].ID = *last
	}
	for i := range fs {
		fs[i].Type.Fields = fs[i].Type.Fields.numbered(last)
	}
	return fs
}
