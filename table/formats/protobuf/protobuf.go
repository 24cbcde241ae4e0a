// Package protobuf is the format of Protobuf messages, whose schemas it compiles from their text.
package protobuf

import (
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/weirstream/weir/internal/confluent"
	"github.com/weirstream/weir/internal/framing"
	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/internal/warning"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

type codec struct {
	formats.Settings
	// given and registry are nil where the user has set none.
	given    protoreflect.MessageDescriptor
	registry *confluent.Client
	written  *confluent.Cache[int, protoreflect.FileDescriptor]
}

// New returns the codec of Protobuf messages. With a registry, a given schema is the one that they are read as.
func New(s formats.Settings) (_ formats.Codec, err error) {
	c := &codec{Settings: s}
	c.registry, err = confluent.New(confluent.Config(s.Registry), sr.TypeProtobuf)
	if err != nil {
		return nil, err
	}
	c.written = confluent.NewCache(func(id int) (protoreflect.FileDescriptor, error) {
		return compileRegistered(c.registry.ByID(id))
	})
	switch {
	case s.Schema == "" && c.registry == nil:
		return nil, errors.New("a Protobuf message needs a schema, which is the text of its .proto file, or a registry")
	case s.Schema == "":
		return c, nil
	}
	file, err := compile(confluent.Schema{Text: s.Schema})
	if err != nil {
		return nil, fmt.Errorf("the schema is not the text of a valid .proto file: %w", err)
	}
	c.given, err = messageNamed(file, s.Message)
	return c, err
}

func compileRegistered(s confluent.Schema, err error) (protoreflect.FileDescriptor, error) {
	if err != nil {
		return nil, err
	}
	file, err := compile(s)
	if err != nil {
		return nil, fmt.Errorf("schema %d is not valid: %w", s.ID, err)
	}
	return file, nil
}

// A map takes two levels of a value for one of the parser's.
var parser = proto.UnmarshalOptions{RecursionLimit: row.MaxDepth/2 - 4}

func (c *codec) Decoder(s formats.Selection) formats.Decoder[[]byte] {
	r, tree, declared := &reader{defaults: c.Defaults}, s.Tree(), types.RecordOf(s.Declared)
	checked := map[protoreflect.MessageDescriptor]bool{}
	return func(data []byte, values []row.Value) error {
		clear(values)
		d, content, err := c.unframe(data)
		if err != nil {
			return err
		}
		if !checked[d] {
			checked[d] = true
			warnOfSlips(d, s.Declared)
		}
		m := dynamicpb.NewMessage(d)
		if err := parser.Unmarshal(content, m); err != nil {
			return fmt.Errorf("the message is no %s: %w%s", d.FullName(), err, framing.Hint(content))
		}
		if err := checkWireTypes(m); err != nil {
			return err
		}
		return r.pick(m, tree, declared, values)
	}
}

// warnOfSlips gives no error, because an older schema may lack a field that was added later.
func warnOfSlips(d protoreflect.MessageDescriptor, declared types.Schema) {
	var present []string
	for i := range d.Fields().Len() {
		present = append(present, string(d.Fields().Get(i).Name()))
	}
	for name, meant := range spelling.Slips(declared.Names(), present) {
		warning.Once("FieldMissing", string(d.FullName())+" "+name,
			"The message %s has no field %q, so it is null. Is %q meant?", d.FullName(), name, meant)
	}
}

// unframe returns the type to read a message as, and what follows its frame if it has one.
func (c *codec) unframe(data []byte) (protoreflect.MessageDescriptor, []byte, error) {
	if c.registry == nil {
		return c.given, data, nil
	}
	id, data, err := framing.Cut(data)
	if err != nil {
		return nil, nil, err
	}
	file, err := c.written.Get(id)
	if err != nil {
		return nil, nil, err
	}
	var space [4]int
	indexes, data, err := framing.CutIndexes(space[:0], data)
	if err != nil {
		return nil, nil, err
	}
	written, err := messageAt(file, indexes)
	if err != nil {
		return nil, nil, fmt.Errorf("schema %d: %w", id, err)
	}
	read, name := written, c.Message[strings.LastIndexAny(c.Message, ".$")+1:]
	if c.given != nil {
		read, name = c.given, string(c.given.Name())
	}
	if name != "" && name != string(written.Name()) {
		return nil, nil, fmt.Errorf("the message is a %s of schema %d, but the job reads %s", written.FullName(), id, name)
	}
	return read, data, nil
}

// A destination is the type that is written, and the frame before each message.
type destination struct {
	message protoreflect.MessageDescriptor
	frame   []byte
}

func (c *codec) Encoder(t formats.Target) (formats.Encoder, error) {
	if c.given == nil && c.registry.NamesByRecord() && !strings.Contains(c.Message, ".") {
		return nil, errors.New("subjects are named by record, which needs a schema or the message's full name")
	}
	for _, f := range t.Type.Fields {
		if c.given != nil && c.given.Fields().ByName(protoreflect.Name(f.Name)) == nil {
			return nil, noField(c.given, f.Name)
		}
	}
	find := confluent.UntilDone(func() (destination, error) { return c.destination(t) })
	return func(dst []byte, v row.Value) ([]byte, error) {
		to, err := find()
		if err != nil {
			return nil, err
		}
		m := dynamicpb.NewMessage(to.message)
		if err := fill(m, v); err != nil {
			return nil, err
		}
		dst = append(dst, to.frame...)
		if dst == nil {
			dst = []byte{} // An empty message is no tombstone.
		}
		// Equal keys must be equal bytes.
		return proto.MarshalOptions{Deterministic: true}.MarshalAppend(dst, m)
	}, nil
}

func (c *codec) destination(t formats.Target) (to destination, err error) {
	var id int
	to.message = c.given
	switch {
	case c.registry == nil:
		return to, nil
	case c.given != nil:
		id, err = c.registry.Register(c.registry.SubjectOf(t.Topic, t.Key, string(c.given.FullName())), c.Schema)
	default:
		id, to.message, err = c.latest(c.registry.SubjectOf(t.Topic, t.Key, c.Message))
	}
	if err != nil {
		return to, err
	}
	to.frame = framing.AppendMessage(framing.Append(nil, id), to.message)
	return to, nil
}

func (c *codec) latest(subject string) (id int, _ protoreflect.MessageDescriptor, _ error) {
	found, err := c.registry.Latest(subject)
	if errors.Is(err, confluent.ErrAbsent) {
		return 0, nil, fmt.Errorf("%w; register one, or give the sink the text of its .proto file as its schema", err)
	}
	file, err := compileRegistered(found, err)
	if err != nil {
		return 0, nil, err
	}
	m, err := messageNamed(file, c.Message)
	return found.ID, m, err
}
