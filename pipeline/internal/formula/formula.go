// Package formula evaluates a pipeline's expressions: the syntax of expr, with SQL's nulls and exact integers.
//
// It takes expr's parser but not its machine, whose nulls are errors and whose integers wrap. A result depends
// on the record alone, and each evaluation has a bounded cost. A Formula is safe for concurrent use.
package formula

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"

	"github.com/weirstream/weir/pipeline/internal/row"
)

const (
	// MaxValueBytes bounds the text, array or object that an expression may build.
	MaxValueBytes = 16 << 20
	// budget bounds one evaluation. It counts the bytes that operations take and make, and stepCost for each step of a loop.
	budget   = 256 << 20
	stepCost = 64
	maxNodes = 10_000
)

var (
	errTooLarge  = fmt.Errorf("a value is larger than the limit of %d MiB", MaxValueBytes>>20)
	errTooCostly = fmt.Errorf("it needs more than the limit of %d million steps or %d MiB for one record", budget/stepCost/1_000_000, budget>>20)
)

// Options says what an expression may use besides the fields of a record.
type Options struct {
	// Timed allows eventTime().
	Timed bool
	// Random allows random() and pick(), for [Formula.Generate].
	Random bool
	// Group makes it an expression over the aggregates of a group.
	Group *Group
	// Reveal, if set, gives the value of each quoted text. It puts in the Secrets that [Formula.Text] must not hold.
	Reveal func(string) string
}

// Formula is a compiled expression.
type Formula struct {
	// Text is the expression in a standard spelling.
	Text string
	// Name is the last name of an expression that is a field path, and otherwise empty.
	Name string
	// Reads selects the fields that the expression looks at.
	Reads row.Selection

	term
	// field is set when the expression is just that field.
	field     string
	variables int
	scoped    bool
}

// term is a compiled part of an expression.
type term struct {
	eval func(frame) (row.Value, error)
	// fixed is the term's value if that needs no record.
	fixed *row.Value
}

// frame is what a term is evaluated in.
type frame struct {
	record row.Row
	time   int64
	// scope is nil for an expression that has no variables, loops or calls.
	scope *scope
}

type scope struct {
	spent     int
	variables []row.Value
	random    rand.PCG
}

func (f frame) spend(cost int) error {
	if f.scope != nil {
		if f.scope.spent += cost; f.scope.spent > budget {
			return errTooCostly
		}
	}
	return nil
}

// Compile checks an expression. Its error is one line, which does not repeat the expression's place.
func Compile(text string, options Options) (*Formula, error) {
	tree, err := parser.Parse(spellCountAll(text))
	if err != nil {
		return nil, syntaxError(text, err)
	}
	if nodes := maxNodes; !fits(tree.Node, &nodes) {
		return nil, fmt.Errorf("the expression has more than the limit of %d parts", maxNodes)
	}
	return compileTree(tree.Node, options)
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
	if *c.left--; *c.left < 0 {
		panic("too many nodes")
	}
}

func compileTree(node ast.Node, options Options) (*Formula, error) {
	c := &compiler{Options: options}
	compiled, err := c.compile(node)
	if err != nil {
		return nil, err
	}
	f := &Formula{Text: node.String(), Reads: row.Only(c.fields...), term: compiled, variables: c.slots, scoped: c.scoped}
	if path := fieldPath(node); path != nil && options.Group == nil {
		if f.Name = path[len(path)-1]; len(path) == 1 {
			f.field = f.Name
		}
	}
	return f, nil
}

// Eval evaluates the expression for a record with that event time.
func (f *Formula) Eval(record row.Row, eventTime int64) (row.Value, error) {
	if f.field != "" {
		return record.Get(f.field), nil
	}
	return f.Generate(record, eventTime, 0, 0)
}

// Generate is like Eval, and draws random numbers from the sequence that the two seeds name.
func (f *Formula) Generate(record row.Row, eventTime int64, seed1, seed2 uint64) (row.Value, error) {
	in := frame{record: record, time: eventTime}
	if f.scoped {
		in.scope = &scope{variables: make([]row.Value, f.variables)}
		in.scope.random.Seed(seed1, seed2)
	}
	v, err := f.eval(in)
	if err != nil {
		return v, fmt.Errorf("in `%s`, %w", row.Excerpt(f.Text), err)
	}
	return v, nil
}

// Constant returns the expression's value if that is the same for every record.
func (f *Formula) Constant() (row.Value, bool) {
	if f.fixed == nil {
		return row.Value{}, false
	}
	return *f.fixed, true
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
