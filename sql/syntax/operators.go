package syntax

import "strings"

// rooted returns e once it has checked how far its arguments reach down.
func rooted(e *Expr) *Expr {
	for _, arg := range e.Args {
		e.height = max(e.height, arg.height+1)
	}
	if e.height > MaxChain {
		e.Fail("the expression chains more than the limit of %d operators; group them in brackets, or use IN", MaxChain)
	}
	return e
}

// NewCall returns the call of a function or an operator.
func NewCall(at Pos, name string, args ...*Expr) *Expr {
	return rooted(&Expr{Pos: at, Kind: Call, Name: name, Args: args})
}

func negatedIf(negated bool, e *Expr) *Expr {
	if negated {
		return NewCall(e.Pos, "NOT", e)
	}
	return e
}

func (p *parser) expr() *Expr {
	defer p.nest()()
	return p.chain(p.conjunction, "OR")
}

func (p *parser) conjunction() *Expr { return p.chain(p.negation, "AND") }

func (p *parser) sum() *Expr { return p.chain(p.product, "+", "-") }

// Flink gives || the precedence of a multiplication.
func (p *parser) product() *Expr { return p.chain(p.signed, "*", "/", "%", "||") }

// chain reads operands with any of the operators between them, which apply from the left.
func (p *parser) chain(operand func() *Expr, operators ...string) *Expr {
	e := operand()
	for {
		at := p.here()
		operator := p.takeAny(operators...)
		if operator == "" {
			return e
		}
		e = NewCall(at, operator, e, operand())
	}
}

func (p *parser) negation() *Expr {
	at := p.here()
	if !p.take("NOT") {
		return p.comparison()
	}
	defer p.nest()()
	return NewCall(at, "NOT", p.negation())
}

func (p *parser) comparison() *Expr {
	e := p.membership()
	for {
		at := p.here()
		switch operator := p.takeAny("=", "<>", "!=", "<", "<=", ">", ">=", "<=>", "IS"); operator {
		case "":
			return e
		case "IS":
			negated := p.take("NOT")
			e = negatedIf(negated, p.test(at, e))
		case "<=>":
			e = NewCall(at, "NOT", NewCall(at, "IS DISTINCT FROM", e, p.membership()))
		case "!=":
			e = p.compared(at, "<>", e)
		default:
			e = p.compared(at, operator, e)
		}
	}
}

var opposites = map[string]string{"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}

func (p *parser) compared(at Pos, operator string, left *Expr) *Expr {
	quantifier := p.takeAny("ANY (", "SOME (", "ALL (")
	if quantifier == "" {
		return NewCall(at, operator, left, p.membership())
	}
	all := quantifier == "ALL ("
	if all {
		operator = opposites[operator]
	}
	e := rooted(&Expr{Pos: at, Kind: Any, Name: operator, Args: []*Expr{left}, Query: p.query()})
	p.need(")")
	return negatedIf(all, e)
}

// test reads what follows IS or IS NOT.
func (p *parser) test(at Pos, e *Expr) *Expr {
	switch what := p.needAny("NULL", "UNKNOWN", "TRUE", "FALSE", "DISTINCT FROM", "JSON"); what {
	case "UNKNOWN":
		return NewCall(at, "IS NULL", e)
	case "DISTINCT FROM":
		return NewCall(at, "IS DISTINCT FROM", e, p.membership())
	case "JSON":
		return NewCall(at, "IS JSON", append([]*Expr{e}, p.symbols("VALUE", "SCALAR", "ARRAY", "OBJECT")...)...)
	default:
		return NewCall(at, "IS "+what, e)
	}
}

// membership reads the operators that bind more tightly than a comparison.
func (p *parser) membership() *Expr {
	e := p.sum()
	for {
		at := p.here()
		phrase := p.takeAny("IN", "NOT IN", "BETWEEN", "NOT BETWEEN", "LIKE", "NOT LIKE", "SIMILAR TO", "NOT SIMILAR TO",
			"OVERLAPS")
		operator, negated := strings.CutPrefix(phrase, "NOT ")
		switch operator {
		case "":
			return e
		case "IN":
			e = p.in(at, e)
		case "BETWEEN":
			e = p.between(at, e)
		case "OVERLAPS":
			e = overlaps(at, e, p.sum())
		default:
			args := []*Expr{e, p.sum()}
			if p.take("ESCAPE") {
				args = append(args, p.sum())
			}
			e = NewCall(at, operator, args...)
		}
		e = negatedIf(negated, e)
	}
}

func (p *parser) in(at Pos, e *Expr) *Expr {
	if p.atSubquery() {
		return rooted(&Expr{Pos: at, Kind: Any, Name: "=", Args: []*Expr{e}, Query: p.subquery()})
	}
	return NewCall(at, "IN", append([]*Expr{e}, bracketed(p, p.expr)...)...)
}

func (p *parser) between(at Pos, e *Expr) *Expr {
	symmetric := p.takeAny("SYMMETRIC", "ASYMMETRIC") == "SYMMETRIC"
	low := p.sum()
	p.need("AND")
	high := p.sum()
	within := NewCall(at, "BETWEEN", e, low, high)
	if symmetric {
		return NewCall(at, "OR", within, NewCall(at, "BETWEEN", e, high, low))
	}
	return within
}

// overlaps has the starts and ends of both periods as its four arguments.
func overlaps(at Pos, a, b *Expr) *Expr {
	isPeriod := func(e *Expr) bool { return e.Is("ROW") && len(e.Args) == 2 }
	if !isPeriod(a) || !isPeriod(b) {
		at.Fail("OVERLAPS stands between two periods, each written as (start, end)")
	}
	return NewCall(at, "OVERLAPS", a.Args[0], a.Args[1], b.Args[0], b.Args[1])
}

func (p *parser) signed() *Expr {
	at := p.here()
	sign := p.takeAny("-", "+")
	if sign == "" {
		return p.postfix()
	}
	// The least integer of each size fits its type only with its sign.
	if sign == "-" && p.peek().kind == numberToken {
		return &Expr{Pos: at, Kind: Number, Text: "-" + p.advance().text}
	}
	defer p.nest()()
	return NewCall(at, sign, p.signed())
}

func (p *parser) postfix() *Expr {
	e := p.primary()
	for {
		at := p.here()
		switch {
		case p.take("["):
			e = NewCall(at, "ITEM", e, p.expr())
			p.need("]")
		case p.take("."):
			name := p.anyIdent()
			e = rooted(&Expr{Pos: name.Pos, Kind: Member, Name: name.Name, Args: []*Expr{e}})
		default:
			return e
		}
	}
}
