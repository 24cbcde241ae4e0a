package expression

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/untyped"
)

const onlyInAggregate = "%s can stand only in the fields of an aggregate step, and not inside another aggregate"

func (l *lowering) callOrMethod(n *ast.CallNode) *expr.Expr {
	if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
		return l.call(callee.Value, n.Arguments)
	}
	callee := n.Callee.(*ast.MemberNode)
	args := l.lowerAll(append([]ast.Node{callee.Node}, n.Arguments...))
	return l.checked(untyped.Method(spelledText(callee.Property), args...))
}

func (l *lowering) call(name string, args []ast.Node) *expr.Expr {
	switch {
	case untyped.IsFunction(name):
		return l.checked(untyped.Call(name, l.lowerAll(args)...))
	case untyped.IsLoop(name):
		return l.loop(name, args)
	case name == "field":
		if path := fieldPath(&ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: args}); path != nil {
			return l.field(path[0])
		}
		return l.fail(`field takes one name in quotes, as in field("Cost Total $")`)
	case name == "eventTime":
		return l.eventTime(args)
	case name == "random" || name == "pick":
		return l.random(name, args)
	case name == "now":
		return l.fail("now() would give other results after a restart; use eventTime()")
	case slices.Contains(aggregateNames, name):
		return l.fail(onlyInAggregate, name)
	}
	known := slices.Concat(untyped.Names(), aggregateNames, []string{"field", "eventTime"})
	if nearest := spelling.Nearest(name, known); nearest != "" {
		return l.fail("there is no function %s; did you mean %s?", name, nearest)
	}
	return l.fail("there is no function %s", name)
}

func (l *lowering) loop(name string, args []ast.Node) *expr.Expr {
	if name == "count" && spell(args[0]) == "true" {
		return l.fail(onlyInAggregate, "count()")
	}
	array, extra := l.lower(args[0]), l.lowerAll(args[min(2, len(args)):])
	variables := [untyped.LoopVariables]string{"#", "#index"}
	if name == "reduce" {
		variables[2] = "#acc"
	}
	slot, forget := l.declare(variables[:]...)
	defer forget()
	var body ast.Node = &ast.PointerNode{}
	if len(args) > 1 {
		body = args[1]
	}
	if predicate, ok := body.(*ast.PredicateNode); ok {
		body = predicate.Node
	}
	return untyped.Loop(name, slot, append([]*expr.Expr{array, l.lower(body)}, extra...)...)
}

func (l *lowering) eventTime(args []ast.Node) *expr.Expr {
	switch {
	case len(args) > 0:
		return l.fail("eventTime takes no arguments")
	case !l.Timed:
		return l.fail("eventTime() needs records that have one; give every source before this an eventTime")
	}
	return expr.EventTime()
}

func (l *lowering) random(name string, args []ast.Node) *expr.Expr {
	switch {
	case !l.Random:
		return l.fail("%s would give other results after a restart, so only a generator's fields may use it", name)
	case len(args) > 1 || name == "pick" && len(args) == 0:
		return l.fail("write random() for a fraction, random(n) for an integer below n, or pick(array) for an element")
	}
	return untyped.Random(name, l.lowerAll(args)...)
}
