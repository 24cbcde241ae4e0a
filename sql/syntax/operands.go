package syntax

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
)

var (
	// bareFunctions are called without brackets.
	bareFunctions = setOf("CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP LOCALTIME LOCALTIMESTAMP")
	typedLiterals = setOf("DATE TIME TIMESTAMP X")

	unicodeEscapes = regexp.MustCompile(`(?:\\[0-9a-fA-F]{4})+|\\\+[0-9a-fA-F]{6}|\\\\`)
)

func (p *parser) primary() *Expr {
	at, t := p.here(), p.peek()
	beforeBracket, beforeString := p.ahead(1).key == "(", p.ahead(1).kind == stringToken
	namesFunction := p.atName() || t.key == "LEFT" || t.key == "RIGHT"
	switch {
	case t.kind == numberToken:
		return &Expr{Pos: at, Kind: Number, Text: p.advance().text}
	case t.kind == stringToken:
		return &Expr{Pos: at, Kind: String, Text: p.continuedString()}
	case t.key == "NULL", t.key == "UNKNOWN":
		p.advance()
		return &Expr{Pos: at, Kind: Null}
	case t.key == "TRUE", t.key == "FALSE":
		return &Expr{Pos: at, Kind: Boolean, Text: p.advance().key}
	case typedLiterals[t.key] && beforeString:
		p.advance()
		return &Expr{Pos: at, Kind: Typed, Name: t.key, Text: p.advance().text}
	case t.key == "E" && beforeString, t.key == "U" && p.ahead(1).key == "&":
		return &Expr{Pos: at, Kind: String, Text: p.escapedString()}
	case t.key == "INTERVAL" && p.atIntervalValue():
		return p.interval()
	case t.key == "INTERVAL" && p.atComputedInterval():
		return p.computedInterval()
	case t.key == "CASE":
		return p.caseExpr()
	case t.key == "EXISTS" && beforeBracket:
		p.advance()
		return &Expr{Pos: at, Kind: Exists, Query: p.subquery()}
	case p.atSubquery():
		return &Expr{Pos: at, Kind: Scalar, Query: p.subquery()}
	case t.key == "(":
		return p.brackets()
	case (t.key == "ARRAY" || t.key == "MAP") && p.ahead(1).key == "[":
		p.next += 2
		e := NewCall(at, t.key, list(p, p.expr)...)
		p.closeList("]")
		return e
	case beforeBracket && namesFunction:
		return p.call()
	case bareFunctions[t.key]:
		return NewCall(at, p.advance().key)
	case !p.atName():
		p.expected("an expression")
	}
	return p.reference()
}

func (p *parser) reference() *Expr {
	e := &Expr{Pos: p.here(), Kind: Reference}
	e.Path = []Ident{p.ident()}
	for p.take(".") {
		if p.take("*") {
			e.Kind = Star
			break
		}
		e.Path = append(e.Path, p.anyIdent())
	}
	return e
}

func (p *parser) brackets() *Expr {
	at := p.here()
	items := bracketed(p, p.expr)
	if len(items) == 1 {
		return items[0]
	}
	return NewCall(at, "ROW", items...)
}

// continuedString joins strings that have a line break between them.
func (p *parser) continuedString() string {
	var text strings.Builder
	for {
		last := p.advance()
		text.WriteString(last.text)
		if next := p.peek(); next.kind != stringToken || !strings.Contains(p.text[last.end:next.start], "\n") {
			return text.String()
		}
	}
}

// escapedString reads E'a\tb' or U&'\263A'.
func (p *parser) escapedString() string {
	at := p.here()
	if p.take("U", "&") {
		text := p.stringLiteral()
		if p.take("UESCAPE") {
			text = strings.ReplaceAll(text, p.stringLiteral(), `\`)
		}
		return unicodeEscapes.ReplaceAllStringFunc(text, unescapeUnicode)
	}
	p.advance()
	var text strings.Builder
	for rest := p.stringLiteral(); rest != ""; {
		if rest[0] == '\'' {
			rest = `\` + rest
		}
		r, _, tail, err := strconv.UnquoteChar(rest, '\'')
		if err != nil {
			at.Fail("this string has a backslash that starts no known escape; write two for one")
		}
		text.WriteRune(r)
		rest = tail
	}
	return text.String()
}

func unescapeUnicode(escapes string) string {
	if escapes == `\\` {
		return `\`
	}
	var units []uint16
	for digits := range strings.SplitSeq(escapes[1:], `\`) {
		code, _ := strconv.ParseInt(digits, 16, 32) // The pattern admits only digits.
		if digits[0] == '+' {
			return string(rune(code))
		}
		units = append(units, uint16(code))
	}
	return string(utf16.Decode(units))
}

func (p *parser) atIntervalValue() bool {
	next := p.ahead(1)
	if next.key == "-" || next.key == "+" {
		return p.ahead(2).kind == stringToken
	}
	return next.kind == stringToken || next.kind == numberToken
}

func (p *parser) interval() *Expr {
	e := &Expr{Pos: p.here(), Kind: Interval}
	p.need("INTERVAL")
	negative := p.takeAny("-", "+") == "-"
	e.Text = p.advance().text
	e.Name, e.To = p.intervalUnits()
	if negative {
		return NewCall(e.Pos, "-", e)
	}
	return e
}

// atComputedInterval reports whether a column or brackets stand between the next word and a unit of time.
func (p *parser) atComputedInterval() bool {
	if p.ahead(1).key == "(" {
		return unitOf(p.afterBrackets(p.next+1).key) != ""
	}
	last := 1
	for p.ahead(last+1).key == "." {
		last += 2
	}
	kind := p.ahead(1).kind
	isName := kind == quotedToken || kind == wordToken && !reserved[p.ahead(1).key]
	return isName && unitOf(p.ahead(last+1).key) != ""
}

// computedInterval reads INTERVAL n MINUTE as n * INTERVAL '1' MINUTE.
func (p *parser) computedInterval() *Expr {
	defer p.nest()()
	at := p.here()
	p.need("INTERVAL")
	count := p.primary()
	return NewCall(at, "*", count, &Expr{Pos: at, Kind: Interval, Text: "1", Name: p.timeUnit()})
}

func (p *parser) caseExpr() *Expr {
	at, name := p.here(), "CASE"
	p.need("CASE")
	var args []*Expr
	if !p.at("WHEN") {
		name, args = "CASE OF", []*Expr{p.expr()}
	}
	p.need("WHEN")
	for more := true; more; more = p.take("WHEN") {
		when := p.expr()
		if name == "CASE OF" && p.take(",") {
			when = NewCall(when.Pos, "ONE OF", append([]*Expr{when}, list(p, p.expr)...)...)
		}
		p.need("THEN")
		args = append(args, when, p.expr())
	}
	otherwise := &Expr{Pos: at, Kind: Null}
	if p.take("ELSE") {
		otherwise = p.expr()
	}
	p.need("END")
	return NewCall(at, name, append(args, otherwise)...)
}
