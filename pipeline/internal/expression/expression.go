// Package expression lowers a pipeline's expressions, which have the syntax of expr, to the table engine's tree.
//
// It takes expr's parser but not its machine, whose nulls are errors and whose integers wrap.
// What it makes depends on the record alone. It is safe for concurrent use.
package expression

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
)

const maxNodes = 10_000

// Scope says what an expression may use.
type Scope struct {
	// Field resolves a bare name.
	Field func(name string) *expr.Expr
	// Timed allows eventTime().
	Timed bool
	// Random allows random() and pick().
	Random bool
	// Group makes it an expression over the aggregates of a group. Field then serves their arguments.
	Group *Group
	// Reveal gives the value of a text literal, in which the values of Secrets have yet to be put. It may be nil.
	Reveal func(string) string
}

// Formula is a lowered expression.
type Formula struct {
	*expr.Expr
	// Name is the last name of an expression that is a field path, and otherwise empty.
	Name string
}

// Lower checks an expression. Its error is one line, which does not repeat the expression's place.
func Lower(text string, scope Scope) (Formula, error) {
	tree, err := parser.Parse(spellCountAll(text))
	if err != nil {
		return Formula{}, syntaxError(text, err)
	}
	if nodes := maxNodes; !fits(tree.Node, &nodes) {
		return Formula{}, fmt.Errorf("the expression has more than the limit of %d parts", maxNodes)
	}
	return lowerTree(tree.Node, scope)
}

func lowerTree(node ast.Node, scope Scope) (Formula, error) {
	l := &lowering{Scope: scope}
	f := Formula{Expr: l.lower(node).Spelled(spell(node))}
	if l.err != nil {
		return Formula{}, l.err
	}
	if path := fieldPath(node); path != nil && scope.Group == nil {
		f.Name = path[len(path)-1]
	}
	_, err := expr.Compile(f.Expr)
	return f, err
}

// fits reports whether a tree has at most that many nodes. The parser shares the middle of a < b < c,
// so a short expression can stand for a huge tree, and a walk over it must be able to stop.
func fits(node ast.Node, left *int) (ok bool) {
	defer func() { ok = recover() == nil }()
	ast.Walk(&node, countdown{left})
	return true
}

type countdown struct{ left *int }

func (c countdown) Visit(*ast.Node) {
	*c.left--
	if *c.left < 0 {
		panic("too many nodes")
	}
}

// spellCountAll turns count() and count(*), which the parser refuses, into count(true).
func spellCountAll(text string) string {
	tokens, err := lexer.Lex(file.NewSource(text))
	if err != nil {
		return text
	}
	runes := []rune(text)
	for i := len(tokens) - 4; i >= 0; i-- {
		if !tokens[i].Is(lexer.Identifier, "count") || !tokens[i+1].Is(lexer.Bracket, "(") {
			continue
		}
		closer := tokens[i+2]
		if closer.Is(lexer.Operator, "*") {
			closer = tokens[i+3]
		}
		if from, to := tokens[i+1].To, closer.From; closer.Is(lexer.Bracket, ")") && from <= to && to < len(runes) {
			runes = slices.Replace(runes, from, to, []rune("true")...)
		}
	}
	return string(runes)
}

func syntaxError(text string, err error) error {
	shown := row.Excerpt(strings.Join(strings.Fields(text), " "))
	var located *file.Error
	if !errors.As(err, &located) {
		return fmt.Errorf("`%s` is not an expression: %w", shown, err)
	}
	message, hint := located.Message, ""
	switch {
	case strings.HasSuffix(message, "EOF"):
		return fmt.Errorf("`%s` is not an expression: it ends too soon; if YAML cut it at a comma or a #, put it in quotes", shown)
	case strings.Contains(message, `Operator("=")`):
		hint = "; compare with =="
	case strings.Contains(message, "Identifier("):
		hint = `; operators are and, or, not, in and == nil, and a name with spaces is written field("a name")`
	}
	return fmt.Errorf("`%s` is not an expression: %s at character %d%s", shown, strings.ReplaceAll(message, "\n", " "), located.From+1, hint)
}
