// Package syntax parses Flink's SQL into a tree, in which every node has its position. It resolves no names.
//
// Its time is linear in the size of a script, which is limited, as is its nesting. It is safe for concurrent use.
package syntax

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/weirstream/weir/internal/password"
	"github.com/weirstream/weir/internal/spelling"
)

const (
	// MaxBytes is the size of the largest script.
	MaxBytes = 1 << 20
	// MaxNesting is how deep brackets, subqueries and the like may nest.
	MaxNesting = 128
	// MaxChain is how many operators may be applied one to the result of another, as in a + b + c.
	MaxChain = 1000

	tooDeep = "the script nests deeper than the limit of %d levels; move a part of it into a view"
)

// reserved has the words that are names only in backticks. Flink reserves many more, which are never ambiguous.
var reserved = setOf(`ALL AND AS BETWEEN BY CASE CREATE CROSS DISTINCT ELSE END EXCEPT FALSE FETCH FOR FROM FULL GROUP
	HAVING IN INNER INSERT INTERSECT INTO IS JOIN LATERAL LEFT LIKE LIMIT MATCH_RECOGNIZE MINUS NATURAL NOT NULL OFFSET ON
	OR ORDER OUTER OVER QUALIFY RIGHT SELECT TABLE TABLESAMPLE THEN TRUE UNION USING VALUES WHEN WHERE WINDOW WITH`)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// Parse reads a script. Its name stands before the line and column in messages. An error is an [*Error].
func Parse(name, text string) (statements []Statement, err error) {
	defer Catch(&err)
	src := &source{name, strings.TrimPrefix(text, "\uFEFF")}
	if len(text) > MaxBytes {
		return nil, Pos{}.Errorf("the script has %d bytes, which is more than the limit of %d", len(text), MaxBytes)
	}
	p := &parser{source: src, tokens: scan(src)}
	for p.peek().kind != endToken {
		if p.take(";") {
			continue
		}
		start := p.here()
		command := p.command()
		statements = append(statements, Statement{start, p.text[start.offset:p.tokens[p.next-1].end], command})
		if p.peek().kind != endToken && !p.at(";") {
			p.expected("a semicolon")
		}
	}
	return statements, nil
}

type parser struct {
	*source
	tokens []token
	next   int
	depth  int
	// tried has the keywords that were looked for at the last two tokens, of which one may be a slip.
	tried [2]attempts
}

type attempts struct {
	at    int
	words []string
}

func (p *parser) peek() *token { return &p.tokens[p.next] }

func (p *parser) ahead(n int) *token { return &p.tokens[min(p.next+n, len(p.tokens)-1)] }

func (p *parser) here() Pos { return Pos{p.source, p.peek().start} }

func (p *parser) advance() *token {
	t := p.peek()
	if t.kind != endToken {
		p.next++
	}
	return t
}

// at reports whether those keywords or symbols come next.
func (p *parser) at(keys ...string) bool {
	for i, key := range keys {
		if p.ahead(i).key != key {
			p.noteAttempt(p.next+i, key)
			return false
		}
	}
	return true
}

func (p *parser) noteAttempt(at int, key string) {
	tried := &p.tried[at%2]
	if tried.at != at {
		tried.at, tried.words = at, tried.words[:0]
	}
	tried.words = append(tried.words, key)
}

// take consumes the keywords or symbols if all of them come next.
func (p *parser) take(keys ...string) bool {
	found := p.at(keys...)
	if found {
		p.next += len(keys)
	}
	return found
}

// takeAny consumes and returns the first of the phrases that comes next, or returns "".
func (p *parser) takeAny(phrases ...string) string {
	for _, phrase := range phrases {
		first, rest, _ := strings.Cut(phrase, " ")
		if p.at(first) && p.take(append([]string{first}, strings.Fields(rest)...)...) {
			return phrase
		}
	}
	return ""
}

func (p *parser) need(keys ...string) {
	for _, key := range keys {
		if !p.take(key) {
			p.expected(strconv.Quote(key))
		}
	}
}

func (p *parser) needAny(phrases ...string) string {
	phrase := p.takeAny(phrases...)
	if phrase == "" {
		p.expected("one of " + strings.Join(phrases, ", "))
	}
	return phrase
}

func (p *parser) expected(what string) {
	t := p.peek()
	if t.kind == endToken {
		panic(&Error{Pos: p.here(), Message: "expected " + what + ", but the script ends here", Incomplete: true})
	}
	// What stands before a string may say that it is a password.
	before := p.text[strings.LastIndexByte(p.text[:t.start], '\n')+1 : t.start]
	found := []rune(password.Masked(before + p.text[t.start:t.end]))[utf8.RuneCountInString(before):]
	p.here().Fail("expected %s but found %q%s", what, string(found[:min(len(found), 40)]), p.advice())
}

// adviceOnPairs is for two symbols, of which the second does not fit.
var adviceOnPairs = map[string]string{
	"${": "if this is a variable, give it a value, as with --var NAME=VALUE",
	"==": "compare with a single =",
	",)": "remove the comma before it",
}

// advice guesses at why the next token does not fit.
func (p *parser) advice() string {
	if key := p.peek().key; key != "" && strings.Contains(`"“”‘’`, key) {
		return "; write a string in 'single quotes' and a name in `backticks`"
	}
	if advice := adviceOnPairs[p.tokens[max(p.next-1, 0)].key+p.peek().key]; advice != "" {
		return "; " + advice
	}
	if p.peek().key == ":" && p.ahead(1).key == ":" {
		return "; write CAST(value AS type)"
	}
	// A misspelt keyword may have passed for an alias, so the token before counts too.
	tried := slices.Concat(p.tried[0].words, p.tried[1].words)
	for _, t := range []token{*p.peek(), p.tokens[max(p.next-1, 0)]} {
		if t.kind != wordToken || reserved[t.key] || slices.Contains(tried, t.key) {
			continue
		}
		if meant := spelling.Nearest(t.key, tried); meant != "" {
			return "; did you mean " + meant + " for " + strconv.Quote(t.text) + "?"
		}
	}
	return ""
}

// refuse stops at a feature that Weir lacks, if it starts with one of the phrases.
func (p *parser) refuse(phrases ...string) {
	at := p.here()
	if phrase := p.takeAny(phrases...); phrase != "" {
		at.Fail("%s is not supported", strings.TrimSuffix(phrase, " ("))
	}
}

// nest counts one level, until the function that it returns is called.
func (p *parser) nest() func() {
	p.depth++
	if p.depth > MaxNesting {
		p.here().Fail(tooDeep, MaxNesting)
	}
	return func() { p.depth-- }
}

func (p *parser) atName() bool {
	t := p.peek()
	return t.kind == quotedToken || t.kind == wordToken && !reserved[t.key]
}

// atAny reports whether the next token is one of those.
func (p *parser) atAny(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return p.at(key) })
}

func (p *parser) ident() Ident {
	if t := p.peek(); reserved[t.key] {
		p.here().Fail("expected a name but found the keyword %s; if it is a name, write `%s`", t.key, t.text)
	}
	return p.anyIdent()
}

// anyIdent reads a name where no keyword could stand.
func (p *parser) anyIdent() Ident {
	t := p.peek()
	isIdentifier := t.kind == wordToken || t.kind == quotedToken
	if !isIdentifier || t.text == "" {
		p.expected("a name")
	}
	at := p.here()
	return Ident{at, p.advance().text}
}

func (p *parser) qualifiedName() []Ident {
	path := []Ident{p.ident()}
	for p.take(".") {
		path = append(path, p.anyIdent())
	}
	return path
}

func (p *parser) stringLiteral() string {
	if p.peek().kind != stringToken {
		p.expected("a string in single quotes")
	}
	return p.advance().text
}

func (p *parser) integer() int {
	n, err := strconv.ParseInt(p.peek().text, 10, 32)
	if p.peek().kind != numberToken || err != nil {
		p.expected("a whole number")
	}
	p.advance()
	return int(n)
}

// list reads one or more items with commas between them.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.take(",") {
		items = append(items, item())
	}
	return items
}

// bracketed reads a list in round brackets.
func bracketed[T any](p *parser, item func() T) []T {
	p.need("(")
	items := list(p, item)
	p.closeList(")")
	return items
}

func (p *parser) closeList(closer string) {
	if !p.take(closer) {
		p.expected("a comma or " + strconv.Quote(closer))
	}
}
