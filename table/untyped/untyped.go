// Package untyped has the operators and functions of YAML's expressions, which look at the kind of each value
// as it comes. Nulls follow SQL, and integers stay exact. It is safe for concurrent use.
package untyped

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
)

// A function gives null when any argument is null, unless it is lenient.
type function struct {
	// params has a letter from paramKinds for each parameter. Those after a '|' are optional,
	// and a '*' at the end repeats the last one.
	params string
	run    expr.Operator
	// lenient functions take nulls.
	lenient bool
}

type paramKind struct {
	name string
	fits func(row.Value) bool
}

var paramKinds = map[byte]paramKind{
	's': {"text", func(v row.Value) bool { return v.Kind() == row.String }},
	'n': {"a number", row.Value.IsNumber},
	'i': {"an integer", func(v row.Value) bool { return v.Kind() == row.Int }},
	'a': {"an array", func(v row.Value) bool { return v.Kind() == row.Array }},
	'o': {"an object", hasMembers},
	'd': {"a duration", func(v row.Value) bool { return v.Kind() == row.Duration }},
	'v': {"a value", func(row.Value) bool { return true }},
}

func hasMembers(v row.Value) bool { return v.Kind() == row.Object || v.Kind() == row.Map }

// topics has the functions in the manual's order.
var topics = []struct {
	name      string
	functions map[string]function
}{
	{"Text", textFunctions}, {"Numbers", numberFunctions}, {"Conversion", conversionFunctions},
	{"Arrays", arrayFunctions}, {"Objects", objectFunctions}, {"Times", timeFunctions},
}

func find(name string) (function, bool) {
	for _, topic := range topics {
		if fn, found := topic.functions[name]; found {
			return fn, true
		}
	}
	return function{}, false
}

// IsFunction reports whether [Call] knows a name.
func IsFunction(name string) bool {
	_, found := find(name)
	return found
}

// Names lists the functions, loops included, in order.
func Names() []string {
	names := slices.Collect(maps.Keys(loops))
	for _, topic := range topics {
		names = slices.AppendSeq(names, maps.Keys(topic.functions))
	}
	slices.Sort(names)
	return names
}

// Call returns a call of the function with that name, which must exist.
func Call(name string, args ...*expr.Expr) (*expr.Expr, error) {
	fn, _ := find(name)
	return fn.checkedCall(name, args)
}

// Method returns a call of a method of times or durations. The receiver is the first argument.
func Method(name string, args ...*expr.Expr) (*expr.Expr, error) {
	method, found := methods[name]
	if !found {
		return nil, fmt.Errorf("there is no method %s; %s", name, spelling.Hint(name, slices.Sorted(maps.Keys(methods))))
	}
	return method.checkedCall(name, args)
}

func (fn function) signature() (required, optional string, repeats bool) {
	params, repeats := strings.CutSuffix(fn.params, "*")
	required, optional, _ = strings.Cut(params, "|")
	return required, optional, repeats
}

func (fn function) checkedCall(name string, args []*expr.Expr) (*expr.Expr, error) {
	required, optional, repeats := fn.signature()
	most := len(required) + len(optional)
	if len(args) < len(required) || len(args) > most && !repeats {
		count := fmt.Sprint(len(required))
		if repeats {
			count += " or more"
		} else if optional != "" {
			count += fmt.Sprint(" to ", most)
		}
		return nil, fmt.Errorf("%s is given %d arguments, but takes %s", name, len(args), count)
	}
	return fn.call(name, args...), checkTimeArguments(name, args)
}

func (fn function) call(name string, args ...*expr.Expr) *expr.Expr {
	required, optional, _ := fn.signature()
	params := required + optional
	kinds := make([]paramKind, len(args))
	for i := range kinds {
		kinds[i] = paramKinds[params[min(i, len(params)-1)]]
	}
	var op expr.Operator = func(values []row.Value) (row.Value, error) {
		for i, v := range values {
			if kind := &kinds[i]; !kind.fits(v) {
				return row.Value{}, fmt.Errorf("%s needs %s, not %s", name, kind.name, v.Describe())
			}
		}
		return fn.run(values)
	}
	if !fn.lenient {
		op = expr.Strict(op)
	}
	return call(name, op.Bind, args...)
}

// Manual returns the manual's table of functions, in Markdown.
func Manual() string {
	page := "| For | Functions |\n|---|---|\n"
	for _, topic := range topics {
		var usages []string
		for _, name := range slices.Sorted(maps.Keys(topic.functions)) {
			usages = append(usages, topic.functions[name].usage(name))
		}
		page += fmt.Sprintf("| %s | `%s` |\n", topic.name, strings.Join(usages, "` `"))
	}
	return page + fmt.Sprintf("| Predicates | `%s` |\n", strings.Join(slices.Sorted(maps.Keys(loops)), "` `"))
}

func (fn function) usage(name string) string {
	required, optional, repeats := fn.signature()
	var params []string
	for i, letter := range []byte(required + optional) {
		words := strings.Fields(paramKinds[letter].name)
		params = append(params, words[len(words)-1])
		if i >= len(required) {
			params[i] += "?"
		}
	}
	if repeats {
		params = append(params, "…")
	}
	return name + "(" + strings.Join(params, ", ") + ")"
}
