package protobuf

import (
	"context"
	"embed"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/weirstream/weir/internal/confluent"
	"github.com/weirstream/weir/internal/spelling"
)

// builtIn has files that registries know without being told, besides Google's well-known ones.
//
//go:embed builtin
var builtIn embed.FS

const rootFile = "schema.proto"

func compile(s confluent.Schema) (protoreflect.FileDescriptor, error) {
	texts := map[string]string{rootFile: s.Text}
	for _, imported := range s.Imports {
		texts[imported.Name] = imported.Text
	}
	find := func(name string) (protocompile.SearchResult, error) {
		if text, found := texts[name]; found {
			return sourceOf(name, text), nil
		}
		if text, err := builtIn.ReadFile("builtin/" + name); err == nil {
			return sourceOf(name, string(text)), nil
		}
		return protocompile.SearchResult{}, fmt.Errorf("the import %q is not known; put its definitions into the schema, "+
			"or register the schema with a reference to it", name)
	}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(protocompile.ResolverFunc(find))}
	files, err := compiler.Compile(context.Background(), rootFile)
	if err != nil {
		return nil, err
	}
	return files[0], nil
}

// sourceOf also takes a descriptor in Base64, as clients register one and some registries give it back.
func sourceOf(name, text string) protocompile.SearchResult {
	descriptor := new(descriptorpb.FileDescriptorProto)
	if data, err := base64.StdEncoding.DecodeString(text); err == nil && proto.Unmarshal(data, descriptor) == nil {
		descriptor.Name = &name
		return protocompile.SearchResult{Proto: descriptor}
	}
	return protocompile.SearchResult{Source: strings.NewReader(text)}
}

// messageNamed takes a full name, the last parts of one, or the name of its Java class. Without one it gives the first.
func messageNamed(file protoreflect.FileDescriptor, name string) (protoreflect.MessageDescriptor, error) {
	all := allMessages(nil, file.Messages())
	if len(all) == 0 {
		return nil, errors.New("the schema defines no message")
	}
	if name == "" {
		return all[0], nil
	}
	for rest := strings.ReplaceAll(name, "$", "."); rest != ""; _, rest, _ = strings.Cut(rest, ".") {
		var ending []protoreflect.MessageDescriptor
		for _, m := range all {
			if full := string(m.FullName()); full == rest || full == string(file.Package())+"."+rest {
				return m, nil
			} else if strings.HasSuffix(full, "."+rest) {
				ending = append(ending, m)
			}
		}
		if len(ending) == 1 {
			return ending[0], nil
		}
	}
	names := make([]string, len(all))
	for i, m := range all {
		names[i] = string(m.FullName())
	}
	return nil, fmt.Errorf("the schema has no message %q; %s", name, spelling.Hint(name, names))
}

func allMessages(all []protoreflect.MessageDescriptor, list protoreflect.MessageDescriptors) []protoreflect.MessageDescriptor {
	for i := range list.Len() {
		if m := list.Get(i); !m.IsMapEntry() {
			all = allMessages(append(all, m), m.Messages())
		}
	}
	return all
}

// messageAt returns the message that a frame names.
func messageAt(file protoreflect.FileDescriptor, indexes []int) (m protoreflect.MessageDescriptor, err error) {
	list := file.Messages()
	for _, index := range indexes {
		if index >= list.Len() {
			return nil, fmt.Errorf("it has no message at the position %v, which the frame names", indexes)
		}
		m = list.Get(index)
		list = m.Messages()
	}
	return m, nil
}
