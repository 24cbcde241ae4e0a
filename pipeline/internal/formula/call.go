package formula

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/pipeline/internal/row"
)

// A function gives null when any argument is null, unless it is lenient.
type function struct {
	// params has a letter from paramKinds for each parameter. Those after a '|' are optional,
	// and a '*' at the end repeats the last one.
	params string
	run    operator
	// lenient functions take nulls.
	lenient bool
}

var paramKinds = map[byte]struct {
	name string
	fits func(row.Value) bool
}{
	's': {"text", func(v row.Value) bool { return v.Kind() == row.String }},
	'n': {"a number", row.Value.IsNumber},
	'i': {"an integer", func(v row.Value) bool { return v.Kind() == row.Int }},
	'a': {"an array", func(v row.Value) bool { return v.Kind() == row.Array }},
	'o': {"an object", func(v row.Value) bool { return v.Kind() == row.Object }},
	'd': {"a duration", func(v row.Value) bool { return v.Kind() == row.Duration }},
	'v': {"a value", func(row.Value) bool { return true }},
}

var functions = merged(textFunctions, numberFunctions, collectionFunctions, timeFunctions)

func merged(tables ...map[string]function) map[string]function {
	all := map[string]function{}
	for _, table := range tables {
		maps.Copy(all, table)
	}
	return all
}

func (c *compiler) callOrMethod(n *ast.CallNode) (term, error) {
	if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
		return c.call(callee.Value, n.Arguments)
	}
	callee := n.Callee.(*ast.MemberNode)
	name := callee.Property.(*ast.StringNode).Value
	method, ok := methods[name]
	if !ok {
		return term{}, fmt.Errorf("there is no method %s; %s", name, spelling.Hint(name, slices.Sorted(maps.Keys(methods))))
	}
	return c.apply(name, method, append([]ast.Node{callee.Node}, n.Arguments...))
}

func (c *compiler) call(name string, args []ast.Node) (term, error) {
	if fn, ok := functions[name]; ok {
		return c.apply(name, fn, args)
	}
	if loop, ok := loops[name]; ok {
		return c.loop(name, loop, args)
	}
	switch name {
	case "field":
		if path := fieldPath(&ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: args}); path != nil {
			return c.field(path[0])
		}
		return term{}, errors.New(`field takes one name in quotes, as in field("Cost Total $")`)
	case "eventTime":
		return c.eventTime(args)
	case "random", "pick":
		return c.random(name, args)
	case "now":
		return term{}, errors.New("now() would give other results after a restart; use eventTime()")
	}
	if slices.Contains(aggregateNames, name) {
		return term{}, fmt.Errorf("%s can stand only in the fields of an aggregate step, and not inside another aggregate", name)
	}
	known := slices.Concat(slices.Sorted(maps.Keys(functions)), slices.Sorted(maps.Keys(loops)), aggregateNames, []string{"field", "eventTime"})
	if nearest := spelling.Nearest(name, known); nearest != "" {
		return term{}, fmt.Errorf("there is no function %s; did you mean %s?", name, nearest)
	}
	return term{}, fmt.Errorf("there is no function %s", name)
}

func (c *compiler) apply(name string, fn function, args []ast.Node) (term, error) {
	params, repeats := strings.CutSuffix(fn.params, "*")
	required, optional, _ := strings.Cut(params, "|")
	params = required + optional
	if len(args) < len(required) || len(args) > len(params) && !repeats {
		count := fmt.Sprint(len(required))
		if repeats {
			count += " or more"
		} else if optional != "" {
			count += fmt.Sprint(" to ", len(params))
		}
		return term{}, fmt.Errorf("%s is given %d arguments, but takes %s", name, len(args), count)
	}
	op := func(values []row.Value) (row.Value, error) {
		for i, v := range values {
			if kind := paramKinds[params[min(i, len(params)-1)]]; !kind.fits(v) {
				return row.Value{}, fmt.Errorf("%s needs %s, not %s", name, kind.name, v.Describe())
			}
		}
		return fn.run(values)
	}
	if !fn.lenient {
		op = strict(op)
	}
	if err := checkTimeArguments(name, args); err != nil {
		return term{}, err
	}
	return c.operation(op, args...)
}

func (c *compiler) eventTime(args []ast.Node) (term, error) {
	switch {
	case len(args) > 0:
		return term{}, errors.New("eventTime takes no arguments")
	case !c.Timed:
		return term{}, errors.New("eventTime() needs records that have one; give every source before this an eventTime")
	}
	return term{eval: func(f frame) (row.Value, error) { return row.OfTime(eventtime.ToTime(f.time)), nil }}, nil
}

// random compiles random(), random(n) and pick(array).
func (c *compiler) random(name string, args []ast.Node) (term, error) {
	switch {
	case !c.Random:
		return term{}, fmt.Errorf("%s would give other results after a restart, so only a generator's fields may use it", name)
	case len(args) > 1 || name == "pick" && len(args) == 0:
		return term{}, errors.New("write random() for a fraction, random(n) for an integer below n, or pick(array) for an element")
	}
	terms, err := c.compileAll(args...)
	c.scoped = true
	return term{eval: func(f frame) (row.Value, error) {
		draw := f.scope.random.Uint64()
		if len(terms) == 0 {
			return row.OfFloat(float64(draw>>11) / (1 << 53))
		}
		v, err := terms[0].eval(f)
		if err != nil {
			return v, err
		}
		if elements := slices.Collect(v.Elements()); name == "pick" && len(elements) > 0 {
			return elements[draw%uint64(len(elements))], f.spend(v.HeapSize())
		}
		if name == "random" && v.Kind() == row.Int && v.Int() > 0 {
			return row.OfInt(int64(draw % uint64(v.Int()))), nil
		}
		return v, fmt.Errorf("%s cannot choose from %s", name, v.Describe())
	}}, err
}
