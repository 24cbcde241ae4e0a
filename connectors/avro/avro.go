// Package avro reads and writes Go values as Avro, with a schema registry or a given schema.
//
// Struct fields match by their name or their avro tag, as in github.com/twmb/avro, which does the encoding.
package avro

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/registry"
	"github.com/weirstream/weir/internal/avroschema"
	"github.com/weirstream/weir/internal/confluent"
	"github.com/weirstream/weir/internal/framing"
)

// Config says which schema values have.
type Config struct {
	// Schema is the text of an .avsc file. Values are written with it, and resolved to it when they are read.
	// Without it they are written with the schema of their Go type, and read by the names of its fields.
	Schema string
	// Registry, if set, has each message start with the id of its schema, as Confluent frames it.
	Registry registry.Config
}

// Format returns the format of messages that each hold a T. An outage of the registry is tried again.
func Format[T any](cfg Config) connectors.Format[T] {
	f := &format[T]{isGiven: cfg.Schema != ""}
	f.written, f.ids = confluent.NewCache(f.resolve), confluent.NewCache(f.register)
	f.registry, f.invalid = confluent.New(confluent.Config(cfg.Registry), sr.TypeAvro)
	f.own, f.unwritable = avroschema.GivenOrOf[T](cfg.Schema)
	if f.isGiven || f.registry == nil {
		f.invalid = errors.Join(f.invalid, f.unwritable)
	}
	return f
}

type format[T any] struct {
	own     *avro.Schema
	isGiven bool
	// registry is nil without one.
	registry *confluent.Client
	written  *confluent.Cache[int, *avro.Schema]
	ids      *confluent.Cache[connectors.Destination, int]
	// unwritable says why there is no schema of its own, and invalid why the format cannot be used at all.
	unwritable, invalid error
}

func (f *format[T]) Validate() error { return f.invalid }

func (f *format[T]) resolve(id int) (*avro.Schema, error) {
	found, err := f.registry.ByID(id)
	if err != nil {
		return nil, err
	}
	written, err := avroschema.Registered(found)
	if err != nil || !f.isGiven {
		return written, err
	}
	resolved, err := avro.Resolve(written, f.own)
	if err != nil {
		return nil, fmt.Errorf("schema %d cannot be read as the job's: %w", id, err)
	}
	return resolved, nil
}

func (f *format[T]) register(to connectors.Destination) (int, error) {
	subject := f.registry.SubjectOf(to.Topic, to.Key, avroschema.FullName(f.own.Root()))
	return f.registry.Register(subject, f.own.String())
}

func (f *format[T]) Decode(data []byte) (v T, err error) {
	if f.invalid != nil {
		return v, f.invalid
	}
	if f.registry == nil {
		v, err = decodeAll[T](f.own, data)
		if err != nil {
			err = fmt.Errorf("%w%s", err, framing.Hint(data))
		}
		return v, err
	}
	id, data, err := framing.Cut(data)
	if err != nil {
		return v, err
	}
	schema, err := f.written.Get(id)
	if err != nil {
		return v, err
	}
	v, err = decodeAll[T](schema, data)
	if err != nil {
		err = fmt.Errorf("with schema %d: %w", id, err)
	}
	return v, err
}

func decodeAll[T any](schema *avro.Schema, data []byte) (v T, err error) {
	rest, err := schema.Decode(data, &v, avro.SkipUnknown())
	if err == nil && len(rest) > 0 {
		err = avroschema.Leftover(len(rest))
	}
	return v, err
}

func (f *format[T]) Encode(v T, to connectors.Destination) ([]byte, error) {
	if err := cmp.Or(f.invalid, f.unwritable); err != nil {
		return nil, err
	}
	data := make([]byte, 0, 128)
	if f.registry != nil {
		id, err := f.ids.Get(to)
		if err != nil {
			return nil, err
		}
		data = framing.Append(data, id)
	}
	return f.own.AppendEncode(data, &v)
}
