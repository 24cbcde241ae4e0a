// Package avroschema parses Avro schemas, and is safe for concurrent use.
package avroschema

import (
	"fmt"
	"strings"

	"github.com/twmb/avro"

	"github.com/weirstream/weir/internal/confluent"
)

// Parse reads a schema that a user has given.
func Parse(text string) (*avro.Schema, error) {
	schema, err := avro.Parse(strings.TrimPrefix(text, "\uFEFF"))
	if err != nil {
		return nil, fmt.Errorf("the schema is not Avro's JSON, as in an .avsc file: %w", err)
	}
	return schema, nil
}

// GivenOrOf parses a given schema. Without one, it returns that of a Go type.
func GivenOrOf[T any](text string) (*avro.Schema, error) {
	if text != "" {
		return Parse(text)
	}
	schema, err := avro.SchemaFor[T]()
	if err != nil {
		return nil, fmt.Errorf("set Schema, since none follows from the Go type: %w", err)
	}
	return schema, nil
}

// Registered reads a schema from a registry, with those that it refers to.
func Registered(s confluent.Schema) (*avro.Schema, error) {
	var known avro.SchemaCache
	for _, imported := range s.Imports {
		if _, err := known.Parse(imported.Text); err != nil {
			return nil, fmt.Errorf("schema %d refers to %s, which is not valid: %w", s.ID, imported.Name, err)
		}
	}
	schema, err := known.Parse(s.Text)
	if err != nil {
		return nil, fmt.Errorf("schema %d is not valid: %w", s.ID, err)
	}
	return schema, nil
}

// FullName returns the name of a record, enum or fixed with its namespace, and the type of anything else.
func FullName(n *avro.SchemaNode) string {
	switch {
	case n.Name == "":
		return n.Type
	case n.Namespace == "" || strings.Contains(n.Name, "."):
		return n.Name
	}
	return n.Namespace + "." + n.Name
}

// Leftover is the error for a message that goes on after its value.
func Leftover(count int) error {
	return fmt.Errorf("%d bytes are left after the value, so it was written with another schema", count)
}
