package jobyaml

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/weirstream/weir/internal/password"
	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/table/row"
)

const (
	// maxWork bounds the values, and the bytes of text in sixteens, that aliases may expand to.
	maxWork     = 500_000
	maxMerges   = 16
	maxMistakes = 20
)

// oldBooleans are the words that YAML 1.1 reads as booleans.
var oldBooleans = map[string]bool{"y": true, "yes": true, "on": true, "true": true, "n": false, "no": false, "off": false, "false": false}

// walker checks YAML against the Go type that it is meant for, and turns it into plain values for encoding/json.
type walker struct {
	*Parsed
	source []string
	// order has the keys of each map as the file lists them.
	order    map[string][]string
	mistakes []error
	work     int
}

func (w *walker) sentence(node *yaml.Node, path, format string, args ...any) string {
	if path != "" {
		path += ": "
	}
	return fmt.Sprintf("%s:%d: %s%s", w.file, node.Line, path, fmt.Sprintf(format, args...))
}

// fail returns nil, which stands in for the faulty value.
func (w *walker) fail(node *yaml.Node, path, format string, args ...any) any {
	if len(w.mistakes) < maxMistakes {
		w.mistakes = append(w.mistakes, errors.New(w.sentence(node, path, format, args...)))
	}
	return nil
}

// open follows an alias, and returns nil once the file has proved too costly.
func (w *walker) open(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if w.work > maxWork {
		return nil
	}
	w.work += 1 + len(node.Value)/16
	if w.work > maxWork {
		w.fail(node, "", "the file's aliases expand past the limit for a manifest; write the values out")
		return nil
	}
	return node
}

func (w *walker) value(node *yaml.Node, t reflect.Type, path string) any {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	node = w.open(node)
	switch {
	case node == nil:
		return nil
	case w.isTagged(node):
		return w.fail(node, path, `YAML takes a leading ! for a tag; put the whole value in quotes, as in "!isRobot"`)
	case node.ShortTag() == "!!null":
		return nil
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return w.selfDecoding(node, t, path)
	case node.Kind == yaml.MappingNode && (t.Kind() == reflect.Struct || t.Kind() == reflect.Map):
		return w.mapping(node, t, path)
	case node.Kind == yaml.SequenceNode && t.Kind() == reflect.Slice:
		elements := make([]any, len(node.Content))
		for i, element := range node.Content {
			path := fmt.Sprintf("%s[%d]", path, i)
			w.lines[path] = element.Line
			elements[i] = w.element(element, t.Elem(), path)
		}
		return elements
	case node.Kind == yaml.ScalarNode:
		if v, ok := w.scalar(node, t, path); ok {
			return v
		}
		if strings.Contains(node.Value, "${") {
			return w.fail(node, path, "a variable can stand only for text, but this must be %s", describe(t))
		}
	}
	text := fmt.Sprintf("%q", row.Excerpt(password.Masked(node.Value)))
	found := map[yaml.Kind]string{yaml.MappingNode: "a mapping", yaml.SequenceNode: "a list", yaml.ScalarNode: text}
	return w.fail(node, path, "it is %s, but must be %s", found[node.Kind], describe(t))
}

// element is value for a list's element or a map's entry, where null is most likely a slip.
func (w *walker) element(node *yaml.Node, t reflect.Type, path string) any {
	if node.ShortTag() == "!!null" && !w.isTagged(node) {
		return w.fail(node, path, "it has no value; put quotes around the word null, or around an expression with a comma or a #")
	}
	return w.value(node, t, path)
}

// isTagged looks at the source too, because the parser drops the lone ! of `! isRobot` without a trace.
func (w *walker) isTagged(node *yaml.Node) bool {
	if strings.HasPrefix(node.Tag, "!") && !strings.HasPrefix(node.Tag, "!!") {
		return true
	}
	inSource := node.Line >= 1 && node.Line <= len(w.source)
	if node.Kind != yaml.ScalarNode || !inSource || !strings.Contains(w.source[node.Line-1], "! ") {
		return false
	}
	line := w.source[node.Line-1]
	w.work += len(line) / 1024
	column := 0
	for i := range line {
		column++
		if column == node.Column {
			return strings.HasPrefix(line[i:], "! ")
		}
	}
	return false
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "text; put it in quotes if it starts with [ or {"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list, written as [a, b] or as lines that start with -"
	case reflect.Map:
		return "a mapping of names to values"
	case reflect.Struct:
		if names := slices.Sorted(maps.Keys(fieldsOf(t))); len(names) > 0 {
			return "a mapping with fields from " + strings.Join(names, ", ")
		}
		return "{}"
	default:
		return fmt.Sprintf("a whole number of up to %d bits, without quotes", t.Bits())
	}
}

func (w *walker) scalar(node *yaml.Node, t reflect.Type, path string) (any, bool) {
	switch t.Kind() {
	case reflect.String:
		if tag := node.ShortTag(); isOldBoolean(node) || tag == "!!int" || tag == "!!float" {
			w.warn(node, path)
		}
		return node.Value, true
	case reflect.Bool:
		return oldBooleans[strings.ToLower(node.Value)], isOldBoolean(node)
	case reflect.Int, reflect.Int32, reflect.Int64:
		var n int64
		var f float64
		ok := node.Decode(&n) == nil && node.Decode(&f) == nil && f == float64(n)
		return n, ok && !t.OverflowInt(n)
	default:
		return nil, false
	}
}

func isOldBoolean(node *yaml.Node) bool {
	_, is := oldBooleans[strings.ToLower(node.Value)]
	return is && node.Style == 0
}

func (w *walker) warn(node *yaml.Node, path string) {
	w.Warnings = append(w.Warnings, w.sentence(node, path, "kubectl would not read %s as text; write \"%[1]s\" before you apply this file", node.Value))
}

func (w *walker) selfDecoding(node *yaml.Node, t reflect.Type, path string) any {
	var plain any
	err := node.Decode(&plain)
	if err == nil {
		err = reencode(plain, reflect.New(t).Interface())
	}
	switch {
	case err != nil && t == reflect.TypeFor[resource.Quantity]():
		return w.fail(node, path, "%q is not a quantity such as 256Mi or 1Gi for bytes, or 500m for half a CPU", row.Excerpt(node.Value))
	case err != nil:
		return w.fail(node, path, "%s", strings.Join(strings.Fields(err.Error()), " "))
	}
	return plain
}

func (w *walker) mapping(node *yaml.Node, t reflect.Type, path string) any {
	plain, fields := map[string]any{}, fieldsOf(t)
	for _, pair := range w.pairs(node, path, 0) {
		key, value := pair[0], pair[1]
		name := key.Value
		inner := strings.TrimPrefix(path+"."+name, ".")
		w.lines[inner] = key.Line
		switch field, known := fields[name]; {
		case t.Kind() == reflect.Map:
			if isOldBoolean(key) {
				w.warn(key, inner)
			}
			plain[name], w.order[path] = w.element(value, t.Elem(), inner), append(w.order[path], name)
		case known:
			plain[name] = w.value(value, field, inner)
		default:
			w.fail(key, inner, "unknown field %q; %s", row.Excerpt(name), spelling.Hint(name, slices.Sorted(maps.Keys(fields))))
		}
	}
	return plain
}

// pairs returns a mapping's keys and values, followed by those that it merges in with << and does not override.
func (w *walker) pairs(node *yaml.Node, path string, depth int) (pairs [][2]*yaml.Node) {
	if node.Kind != yaml.MappingNode || depth > maxMerges {
		w.fail(node, path, "<< takes a mapping that does not hold itself")
		w.work = maxWork + 1
		return nil
	}
	seen := map[string]int{}
	var merged []*yaml.Node
	for i := 0; i < len(node.Content); i += 2 {
		key, value := w.open(node.Content[i]), w.open(node.Content[i+1])
		switch {
		case key == nil || value == nil:
			return nil
		case key.Kind != yaml.ScalarNode:
			w.fail(key, path, "a field's name must be text; put quotes around a value that starts with {")
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case seen[key.Value] > 0:
			w.fail(key, path, "%q is set twice, first on line %d; remove one", row.Excerpt(key.Value), seen[key.Value])
		default:
			seen[key.Value], pairs = key.Line, append(pairs, [2]*yaml.Node{key, value})
		}
	}
	for _, source := range merged {
		source = w.open(source)
		if source == nil {
			return nil
		}
		for _, pair := range w.pairs(source, path, depth+1) {
			if key := pair[0]; seen[key.Value] == 0 {
				seen[key.Value], pairs = key.Line, append(pairs, pair)
			}
		}
	}
	return pairs
}

// fieldsOf returns the types of a struct's fields by their names in JSON, and none for a map.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	if t.Kind() != reflect.Struct {
		return fields
	}
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "" && field.Anonymous {
			maps.Copy(fields, fieldsOf(field.Type))
		} else if name != "" && name != "-" {
			fields[name] = field.Type
		}
	}
	return fields
}
