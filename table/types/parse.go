package types

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirstream/weir/internal/spelling"
)

const maxNesting = 32

// named has the types that are one word, with their default parameters.
var named = map[string]Type{
	"BOOLEAN": {Kind: Boolean}, "TINYINT": {Kind: TinyInt}, "SMALLINT": {Kind: SmallInt},
	"INT": {Kind: Int}, "INTEGER": {Kind: Int}, "BIGINT": {Kind: BigInt},
	"FLOAT": {Kind: Float}, "REAL": {Kind: Float}, "DOUBLE": {Kind: Double},
	"DECIMAL": DecimalOf(10, 0), "DEC": DecimalOf(10, 0), "NUMERIC": DecimalOf(10, 0),
	"STRING": {Kind: String}, "VARCHAR": {Kind: String}, "CHAR": {Kind: String}, "CHARACTER": {Kind: String},
	"BYTES": {Kind: Bytes}, "VARBINARY": {Kind: Bytes}, "BINARY": {Kind: Bytes},
	"DATE": {Kind: Date}, "TIME": {Kind: Time},
	"TIMESTAMP": {Kind: Timestamp, Precision: 6}, "TIMESTAMP_LTZ": {Kind: Instant, Precision: 6},
}

// Named returns the type that SQL writes as a name, in any case, and the numbers in brackets after it.
func Named(name string, parameters ...int) (Type, error) {
	name = strings.ToUpper(name)
	t, known := named[name]
	if !known {
		choices := append(slices.Sorted(maps.Keys(named)), "ARRAY", "MAP", "ROW")
		return t, fmt.Errorf("there is no type %s; %s", name, spelling.Hint(name, choices))
	}
	if len(parameters) == 0 {
		return t, nil
	}
	t.Precision = parameters[0]
	isTime := t.Kind == Time || t.Kind == Timestamp || t.Kind == Instant
	hasLength := t.Kind == String || t.Kind == Bytes
	switch {
	case t.Kind == Decimal && len(parameters) <= 2:
		t.Scale = append(parameters, 0)[1]
		if t.Precision < 1 || t.Precision > MaxPrecision || t.Scale > t.Precision {
			return t, fmt.Errorf("a %s has 1 to %d digits, and no more than these after its point", name, MaxPrecision)
		}
	case len(parameters) > 1 || !isTime && !hasLength:
		return t, fmt.Errorf("%s does not take these numbers", name)
	case isTime && t.Precision > 9:
		return t, fmt.Errorf("a %s has at most 9 digits after its seconds", name)
	case hasLength && t.Precision < 1:
		return t, fmt.Errorf("the length of a %s is at least 1", name)
	}
	return t, nil
}

// ParseSchema reads columns as SQL declares them, such as "id BIGINT, total DECIMAL(10, 2)".
func ParseSchema(text string) (Schema, error) {
	p := &parser{tokens: token.FindAllString(text, -1)}
	schema := p.fields(0)
	if len(p.tokens) > 0 {
		p.expected("a comma")
	}
	return schema, p.err
}

var token = regexp.MustCompile("`(?:[^`]|``)*`|\"[^\"]*\"|[\\pL\\pN_$]+|\\S")

// A parser keeps its first error, and has no tokens after that.
type parser struct {
	tokens []string
	err    error
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err, p.tokens = err, nil
	}
}

func (p *parser) expected(what string) {
	found := "the end"
	if len(p.tokens) > 0 {
		found = strconv.Quote(p.tokens[0])
	}
	p.fail(fmt.Errorf("expected %s but found %s; write columns as in \"id BIGINT, total DECIMAL(10, 2)\"", what, found))
}

// take consumes the words if all of them come next.
func (p *parser) take(words ...string) bool {
	next := p.tokens[:min(len(words), len(p.tokens))]
	if !slices.EqualFunc(next, words, strings.EqualFold) {
		return false
	}
	p.tokens = p.tokens[len(words):]
	return true
}

func (p *parser) need(symbol string) {
	if !p.take(symbol) {
		p.expected(strconv.Quote(symbol))
	}
}

func (p *parser) word(what string) string {
	if len(p.tokens) == 0 || len(p.tokens[0]) == 1 && strings.Contains("()<>,:;`\"", p.tokens[0]) {
		p.expected(what)
		return ""
	}
	word := p.tokens[0]
	p.tokens = p.tokens[1:]
	if word[0] == '`' || word[0] == '"' {
		return strings.ReplaceAll(word[1:len(word)-1], "``", "`")
	}
	return word
}

func (p *parser) refuseKey() {
	if p.take("PRIMARY", "KEY") {
		p.fail(errors.New("a schema has only columns and their types; name the key in primaryKey"))
	}
}

func (p *parser) fields(depth int) (schema Schema) {
	for more := true; more; more = p.take(",") && len(p.tokens) > 0 {
		p.refuseKey()
		name := p.word("a column's name")
		if schema.Index(name) >= 0 {
			p.fail(fmt.Errorf("the column %q is declared twice", name))
		}
		schema = append(schema, Field{name, p.anyType(depth)})
		p.refuseKey()
	}
	return schema
}

func (p *parser) anyType(depth int) Type {
	if depth > maxNesting {
		p.fail(fmt.Errorf("types nest deeper than the limit of %d levels", maxNesting))
		return Type{}
	}
	t := p.nullableType(depth + 1)
	t.NotNull = p.take("NOT", "NULL")
	p.take("NULL")
	return t
}

func (p *parser) nullableType(depth int) (t Type) {
	closer := ">"
	switch {
	case p.take("ARRAY", "<"):
		t = ArrayOf(p.anyType(depth))
	case p.take("MAP", "<"):
		key := p.anyType(depth)
		p.need(",")
		t = MapOf(key, p.anyType(depth))
	case p.take("ROW", "<"):
		t = RowOf(p.fields(depth))
	case p.take("ROW", "("):
		t, closer = RowOf(p.fields(depth)), ")"
	default:
		return p.simpleType()
	}
	p.need(closer)
	return t
}

func (p *parser) simpleType() Type {
	name := p.word("a type")
	if !p.take("PRECISION") {
		p.take("VARYING")
	}
	t, err := Named(name, p.parameters()...)
	if err != nil {
		p.fail(err)
	}
	p.take("WITHOUT", "TIME", "ZONE")
	if t.Kind == Timestamp && (p.take("WITH", "LOCAL", "TIME", "ZONE") || p.take("WITH", "TIME", "ZONE")) {
		t.Kind = Instant
	}
	return t
}

func (p *parser) parameters() (numbers []int) {
	if !p.take("(") {
		return nil
	}
	for more := true; more; more = p.take(",") {
		word := p.word("a number")
		n, err := strconv.Atoi(word)
		if err != nil {
			p.fail(fmt.Errorf("expected a number but found %q", word))
		}
		numbers = append(numbers, n)
	}
	p.need(")")
	return numbers
}
