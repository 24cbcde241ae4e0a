// Package typed has SQL's operators, functions and casts, with Flink's rules for their types and nulls.
//
// A call is resolved once, when its plan is made, so nothing here looks at a value to learn its type.
// Errors are one line, without a position. It is safe for concurrent use.
package typed

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// Settings is what a script's SET statements mean to its expressions.
type Settings struct {
	// Zone is the one in which an instant has its date and time of day. Nil means UTC.
	Zone *time.Location
	// Now is the clock. Nil means the machine's.
	Now func() time.Time
}

// A call is one use of a function while it is resolved.
type call struct {
	name string
	args []*expr.Expr
	zone *time.Location
	now  func() time.Time
}

// A function is defined once, by its overloads. The first that takes a call's arguments resolves it.
type function []overload

// topics has the functions in the manual's order.
var topics = []struct {
	name      string
	functions map[string]function
}{
	{"Comparison", comparisons}, {"Logic and conditions", logic}, {"Arithmetic", arithmetic}, {"Numbers", numbers},
	{"Random values", randoms}, {"Text", texts}, {"Patterns", patterns}, {"Encodings and hashes", encodings},
	{"URLs", urls}, {"Time", times}, {"Time as text", timeTexts}, {"Collections", collections}, {"Arrays", arrays},
	{"Maps", mapFunctions}, {"Reading JSON", jsonReaders}, {"Writing JSON", jsonWriters},
}

func find(name string) (all function) {
	for _, topic := range topics {
		all = append(all, topic.functions[name]...)
	}
	return all
}

// Has reports whether there is a function or operator of that name, in upper case.
func Has(name string) bool { return find(name) != nil }

// Names lists the functions and operators in order.
func Names() (names []string) {
	for _, topic := range topics {
		names = slices.AppendSeq(names, maps.Keys(topic.functions))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Call returns a call of a function or operator, with its arguments converted as it needs them.
func Call(name string, args []*expr.Expr, s Settings) (*expr.Expr, error) {
	overloads := find(name)
	if overloads == nil {
		if nearest := spelling.Nearest(name, Names()); nearest != "" {
			return nil, fmt.Errorf("there is no function %s; did you mean %s?", name, nearest)
		}
		return nil, fmt.Errorf("there is no function %s", name)
	}
	c := call{name: name, args: args, zone: s.zone(), now: time.Now}
	if s.Now != nil {
		c.now = s.Now
	}
	var forms []string
	for _, o := range overloads {
		if o.takes(args) {
			return o.apply(c)
		}
		forms = append(forms, o.usage())
	}
	return nil, fmt.Errorf("%w; it takes %s", c.misfit(), strings.Join(forms, " or "))
}

func (s Settings) zone() *time.Location {
	if s.Zone == nil {
		return time.UTC
	}
	return s.Zone
}

func (c call) misfit() error {
	given := make([]string, len(c.args))
	for i, arg := range c.args {
		given[i] = arg.Type.Nullable().String()
		if isSymbol(arg) {
			given[i] = arg.Value.Text()
		}
	}
	return fmt.Errorf("%s cannot take (%s)", c.name, strings.Join(given, ", "))
}

// bound returns the call as an expression. Its value is never null if its type says so and no argument can be.
func (c call) bound(t types.Type, bind expr.Binder) *expr.Expr {
	t.NotNull = t.NotNull && !slices.ContainsFunc(c.args, func(arg *expr.Expr) bool { return !arg.Type.NotNull })
	return expr.Call(&expr.Function{Name: c.name, Bind: bind}, t, c.args...)
}

// strict returns the call as an expression that is null if an argument is, and otherwise what run gives.
func (c call) strict(t types.Type, run expr.Operator) *expr.Expr {
	return c.bound(t, expr.Strict(run).Bind)
}

// lenient returns the call as an expression that gives its arguments to run, null or not.
func (c call) lenient(t types.Type, run expr.Operator) *expr.Expr {
	return expr.Call(&expr.Function{Name: c.name, Bind: run.Bind}, t, c.args...)
}

// volatile returns the call as an expression that may give another value each time.
func (c call) volatile(t types.Type, run expr.Operator) *expr.Expr {
	e := c.strict(t, run)
	e.Function.Volatile = true
	return e
}

// constant returns the value of an argument if that needs no row.
func (c call) constant(i int) (row.Value, bool) {
	program, err := expr.Compile(c.args[i])
	if err != nil {
		return row.Value{}, false
	}
	return program.Constant()
}

// withDefaults returns the call with the last of the literals for the arguments that it lacks to have count.
func (c call) withDefaults(count int, defaults ...string) call {
	for _, value := range defaults[len(defaults)-(count-len(c.args)):] {
		c.args = append(c.args, expr.Literal(row.OfString(value), text))
	}
	return c
}

// symbol is the type of a keyword inside a call.
var symbol = types.Type{Kind: types.Any, NotNull: true}

// Symbol returns the argument that stands for keywords inside a call, such as MINUTE or NULL ON ERROR.
func Symbol(words string) *expr.Expr { return expr.Literal(row.OfString(words), symbol) }

func isSymbol(e *expr.Expr) bool {
	return e.Op == expr.OpLiteral && e.Type.Kind == types.Any && e.Type.NotNull
}

func notNull(t types.Type) types.Type {
	t.NotNull = true
	return t
}

// The types of results that are null only if an argument is.
var (
	boolean = notNull(types.Of(types.Boolean))
	integer = notNull(types.Of(types.Int))
	bigint  = notNull(types.Of(types.BigInt))
	double  = notNull(types.Of(types.Double))
	text    = notNull(types.Of(types.String))
	binary  = notNull(types.Of(types.Bytes))
)
