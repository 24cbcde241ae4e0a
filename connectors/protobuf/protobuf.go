// Package protobuf reads and writes the Go types that protoc generates, with or without a schema registry.
package protobuf

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/connectors/registry"
	"github.com/weirstream/weir/internal/confluent"
	"github.com/weirstream/weir/internal/framing"
)

// Config says how messages are framed.
type Config struct {
	// Registry, if set, has each message start with the id of its schema, as Confluent frames it.
	// Writing registers the message's file, and each file that it imports under that file's name.
	Registry registry.Config
}

// Format returns the format of messages of a generated type, such as *shop.Order.
// An outage of the registry is tried again.
func Format[T proto.Message](cfg Config) connectors.Format[T] {
	var none T
	if any(none) == nil {
		return &format[T]{invalid: errors.New("protobuf.Format needs a generated type, such as *shop.Order")}
	}
	f := &format[T]{kind: none.ProtoReflect().Type()}
	f.registry, f.invalid = confluent.New(confluent.Config(cfg.Registry), sr.TypeProtobuf)
	f.frames = confluent.NewCache(f.frame)
	f.written = confluent.NewCache(func(id int) (struct{}, error) {
		_, err := f.registry.ByID(id)
		return struct{}{}, err
	})
	return f
}

type format[T proto.Message] struct {
	kind protoreflect.MessageType
	// registry is nil without one.
	registry *confluent.Client
	frames   *confluent.Cache[connectors.Destination, []byte]
	// written has the ids that are known to be Protobuf's. Fields go by number, so reading needs no more.
	written *confluent.Cache[int, struct{}]
	invalid error
}

func (f *format[T]) Validate() error { return f.invalid }

func (f *format[T]) Decode(data []byte) (v T, err error) {
	if f.invalid != nil {
		return v, f.invalid
	}
	if f.registry != nil {
		data, err = f.unframe(data)
		if err != nil {
			return v, err
		}
	}
	m := f.kind.New().Interface()
	if err := proto.Unmarshal(data, m); err != nil {
		return v, fmt.Errorf("the message is no %s: %w%s", f.kind.Descriptor().FullName(), err, framing.Hint(data))
	}
	return m.(T), nil
}

func (f *format[T]) unframe(data []byte) ([]byte, error) {
	id, data, err := framing.Cut(data)
	if err != nil {
		return nil, err
	}
	if _, err := f.written.Get(id); err != nil {
		return nil, err
	}
	var space [4]int
	_, data, err = framing.CutIndexes(space[:0], data)
	return data, err
}

func (f *format[T]) Encode(v T, to connectors.Destination) ([]byte, error) {
	if f.invalid != nil {
		return nil, f.invalid
	}
	data := []byte{} // An empty message is no tombstone.
	if f.registry != nil {
		frame, err := f.frames.Get(to)
		if err != nil {
			return nil, err
		}
		data = append(data, frame...)
	}
	// Equal keys must be equal bytes.
	return proto.MarshalOptions{Deterministic: true}.MarshalAppend(data, v)
}

func (f *format[T]) frame(to connectors.Destination) ([]byte, error) {
	message := f.kind.Descriptor()
	text, references, err := f.describe(message.ParentFile())
	if err != nil {
		return nil, err
	}
	id, err := f.registry.Register(f.registry.SubjectOf(to.Topic, to.Key, string(message.FullName())), text, references...)
	return framing.AppendMessage(framing.Append(nil, id), message), err
}

// describe registers a file's imports. It returns the file's descriptor in Base64, which registries take for its text.
func (f *format[T]) describe(file protoreflect.FileDescriptor) (text string, references []sr.SchemaReference, err error) {
	for i := range file.Imports().Len() {
		imported := file.Imports().Get(i)
		if isBuiltIn(imported.Path()) {
			continue
		}
		text, own, err := f.describe(imported)
		if err != nil {
			return "", nil, err
		}
		reference, err := f.registry.RegisterImport(imported.Path(), text, own...)
		if err != nil {
			return "", nil, err
		}
		references = append(references, reference)
	}
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(protodesc.ToFileDescriptorProto(file))
	return base64.StdEncoding.EncodeToString(data), references, err
}

// isBuiltIn reports whether every registry knows a file without being told.
func isBuiltIn(path string) bool { return strings.HasPrefix(path, "google/protobuf/") }
