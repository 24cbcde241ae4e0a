package planner

import (
	"slices"
	"strings"

	"github.com/weirstream/weir/table/expr"
)

// Stored layouts hold the Text of expressions, so nothing in this file may ever spell one differently.

const (
	proctimeText = "PROCTIME()"
	// A text that is longer than this ends in a digest, or those of nested views would double with each.
	longestText = 240
)

var infix = []string{"+", "-", "*", "/", "%", "||", "=", "<>", "<", "<=", ">", ">=", "AND", "OR", "IS DISTINCT FROM"}

// spelled gives e the Text of a call.
func spelled(name string, e *expr.Expr, args ...*expr.Expr) *expr.Expr {
	texts := expr.Texts(args)
	if len(args) == 2 && slices.Contains(infix, name) {
		return e.Spelled(shortened("(" + texts[0] + " " + name + " " + texts[1] + ")"))
	}
	return e.Spelled(shortened(name + "(" + strings.Join(texts, ", ") + ")"))
}

func shortened(text string) string {
	if len(text) <= longestText {
		return text
	}
	return strings.ToValidUTF8(text[:longestText/2], "") + "..." + digest(text)
}

func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// same reports whether two expressions, which may be nil, are spelled alike and read the same columns.
func same(a, b *expr.Expr) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.String() == b.String() && slices.Equal(idsInOrder(nil, a), idsInOrder(nil, b))
}

func idsInOrder(ids []int, e *expr.Expr) []int {
	if e.Op == expr.OpColumn {
		return append(ids, e.Index)
	}
	for _, arg := range e.Args {
		ids = idsInOrder(ids, arg)
	}
	return ids
}
