package jobtest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/table/row"
)

// These bound what aliases make of a file.
const (
	maxValues = 1_000_000
	maxDepth  = 100
)

// A mistake is something wrong in a file of cases. It stops the work as a panic, until [catch].
type mistake struct{ error }

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case mistake:
		*err = cause.error
	default:
		panic(cause)
	}
}

func (f *file) place(n *yaml.Node) string { return fmt.Sprintf("%s:%d:%d", f.path, n.Line, n.Column) }

func (f *file) fail(at *yaml.Node, format string, args ...any) {
	panic(mistake{fmt.Errorf("%s: %s", f.place(at), fmt.Sprintf(format, args...))})
}

// resolved follows an alias, and counts the node against the limit.
func (f *file) resolved(n *yaml.Node) *yaml.Node {
	f.spent += 1 + len(n.Value)/16
	if f.spent > maxValues {
		f.fail(n, "with its aliases written out, the file has more than the limit of %d values", maxValues)
	}
	if n.Kind == yaml.AliasNode {
		return f.resolved(n.Alias)
	}
	return n
}

func isEmpty(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

type entry struct{ key, value *yaml.Node }

// entries returns those of a mapping, with the ones that << merges into it. What says what it should have been.
func (f *file) entries(n *yaml.Node, what string) []entry { return f.entriesAt(n, what, 0) }

func (f *file) entriesAt(written *yaml.Node, what string, depth int) (all []entry) {
	n := f.resolved(written)
	isMapping := n.Kind == yaml.MappingNode || isEmpty(n)
	if !isMapping || depth > maxDepth {
		f.fail(written, "expected %s", what)
	}
	var merged []entry
	seen := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := f.resolved(pair[0])
		switch {
		case key.Kind != yaml.ScalarNode:
			f.fail(key, "expected a name")
		case key.ShortTag() == "!!merge":
			merged = append(merged, f.entriesAt(pair[1], what, depth+1)...)
		case seen[key.Value]:
			f.fail(key, "%q is given twice", key.Value)
		default:
			seen[key.Value], all = true, append(all, entry{key, pair[1]})
		}
	}
	return append(all, slices.DeleteFunc(merged, func(e entry) bool { return seen[e.key.Value] })...)
}

// fields returns the entries of a mapping by their keys, which must be among the known ones.
func (f *file) fields(n *yaml.Node, what string, known ...string) map[string]entry {
	byKey := map[string]entry{}
	for _, e := range f.entries(n, what+", with "+strings.Join(known, ", ")) {
		if !slices.Contains(known, e.key.Value) {
			f.fail(e.key, "%s has no field %q; %s", what, e.key.Value, spelling.Hint(e.key.Value, known))
		}
		byKey[e.key.Value] = e
	}
	return byKey
}

// items returns those of a list, which may be missing.
func (f *file) items(written *yaml.Node, what string) []*yaml.Node {
	if written == nil {
		return nil
	}
	n := f.resolved(written)
	if n.Kind != yaml.SequenceNode && !isEmpty(n) {
		f.fail(written, "expected a list of %s", what)
	}
	return n.Content
}

func (f *file) text(written *yaml.Node, what string) string {
	n := f.resolved(written)
	if n.Kind != yaml.ScalarNode || isEmpty(n) {
		f.fail(written, "expected %s", what)
	}
	return n.Value
}

func (f *file) value(n *yaml.Node) row.Value {
	v, err := row.ParseJSON(string(f.appendJSON(nil, n, 0)))
	if err != nil {
		f.fail(n, "%v", err)
	}
	return v
}

// appendJSON keeps every digit of a number, and takes a time as the text that it is written as.
func (f *file) appendJSON(dst []byte, written *yaml.Node, depth int) []byte {
	n := f.resolved(written)
	if depth > maxDepth {
		f.fail(written, "this value nests deeper than the limit of %d levels", maxDepth)
	}
	switch tag := n.ShortTag(); {
	case n.Kind == yaml.MappingNode:
		dst = append(dst, '{')
		for _, e := range f.entries(n, "an object") {
			dst = append(row.OfString(e.key.Value).AppendJSON(dst), ':')
			dst = append(f.appendJSON(dst, e.value, depth+1), ',')
		}
		return closed(dst, '}')
	case n.Kind == yaml.SequenceNode:
		dst = append(dst, '[')
		for _, item := range n.Content {
			dst = append(f.appendJSON(dst, item, depth+1), ',')
		}
		return closed(dst, ']')
	case tag == "!!null":
		return append(dst, "null"...)
	case tag == "!!bool":
		return append(dst, strings.ToLower(n.Value)...)
	case tag != "!!int" && tag != "!!float":
		return row.OfString(n.Value).AppendJSON(dst)
	case !json.Valid([]byte(n.Value)):
		f.fail(n, "%s may be text or a number; put it in quotes, or write the number as JSON does", n.Value)
	}
	return append(dst, n.Value...)
}

// closed puts the bracket in the place of the last comma, if there is one.
func closed(dst []byte, bracket byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, bracket)
}

// nodeOf returns parsed JSON as YAML on one line.
func nodeOf(v row.Value) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode}
	switch v.Kind() {
	case row.Object:
		n.Kind, n.Style = yaml.MappingNode, yaml.FlowStyle
		for name, member := range v.Members() {
			n.Content = append(n.Content, nodeOf(row.OfString(name)), nodeOf(member))
		}
	case row.Array:
		n.Kind, n.Style = yaml.SequenceNode, yaml.FlowStyle
		for element := range v.Elements() {
			n.Content = append(n.Content, nodeOf(element))
		}
	case row.String:
		n.Tag, n.Value = "!!str", v.Text()
		if strings.ContainsAny(n.Value, ":,\n") || n.Value == "<<" {
			n.Style = yaml.DoubleQuotedStyle
		}
	default:
		n.Value = string(v.AppendJSON(nil))
	}
	return n
}

func encoded(n *yaml.Node) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(n); err != nil {
		panic(mistake{err})
	}
	return strings.TrimRight(text.String(), "\n")
}
