package syntax

import "strings"

var (
	queryStarts        = setOf("SELECT WITH VALUES TABLE")
	queryContinuations = setOf(") UNION INTERSECT EXCEPT MINUS ORDER LIMIT OFFSET FETCH")
)

// afterBrackets returns the token after the brackets that open at that index, or the end if they never close.
func (p *parser) afterBrackets(index int) *token {
	if closer := p.tokens[index].closer; closer > 0 {
		return &p.tokens[closer+1]
	}
	return &p.tokens[len(p.tokens)-1]
}

// atSubquery reports whether brackets with a query in them come next, and not ones that only start with a query.
func (p *parser) atSubquery() bool {
	if p.peek().key != "(" {
		return false
	}
	inner := p.next + 1
	for ; p.tokens[inner].key == "("; inner++ {
		if !queryContinuations[p.afterBrackets(inner).key] {
			return false
		}
	}
	isTableFunction := p.tokens[inner].key == "TABLE" && p.tokens[inner+1].key == "("
	return queryStarts[p.tokens[inner].key] && !isTableFunction
}

func (p *parser) subquery() *Query {
	p.need("(")
	q := p.query()
	p.need(")")
	return q
}

func (p *parser) query() *Query {
	defer p.nest()()
	q := &Query{Pos: p.here()}
	if p.take("WITH") {
		p.refuse("RECURSIVE")
		q.With = list(p, p.namedQuery)
	}
	intersections := func() Body { return p.setOperations(p.body, "INTERSECT") }
	q.Body = p.setOperations(intersections, "UNION", "EXCEPT")
	q.OrderBy = p.orderBy()
	p.limits(q)
	return q
}

func (p *parser) namedQuery() *CreateView {
	view := &CreateView{Creation: Creation{Name: []Ident{p.ident()}}}
	if p.at("(") {
		view.Columns = bracketed(p, p.ident)
	}
	p.need("AS")
	view.Query = p.subquery()
	return view
}

func (p *parser) limits(q *Query) {
	count := func() *Expr {
		e := &Expr{Pos: p.here(), Kind: Number, Text: p.peek().text}
		p.integer()
		return e
	}
	if p.take("LIMIT") && !p.take("ALL") {
		q.Limit = count()
	}
	if p.take("OFFSET") {
		q.Offset = count()
		p.takeAny("ROWS", "ROW")
	}
	if q.Limit == nil && p.take("FETCH") {
		p.needAny("FIRST", "NEXT")
		q.Limit = &Expr{Pos: p.here(), Kind: Number, Text: "1"}
		if p.peek().kind == numberToken {
			q.Limit = count()
		}
		p.needAny("ROWS", "ROW")
		p.need("ONLY")
	}
}

func (p *parser) setOperations(operand func() Body, operators ...string) Body {
	left := operand()
	for range MaxChain {
		p.refuse("MINUS")
		operation := &SetOperation{Pos: p.here(), Left: left}
		operation.Operator = p.takeAny(operators...)
		if operation.Operator == "" {
			return left
		}
		operation.All = p.takeAny("ALL", "DISTINCT") == "ALL"
		operation.Right, left = operand(), operation
	}
	panic(p.here().Errorf("the query chains more than the limit of %d set operations", MaxChain))
}

func (p *parser) body() Body {
	at := p.here()
	switch {
	case p.at("("):
		return p.subquery()
	case p.take("VALUES"):
		return &Values{Pos: at, Rows: list(p, p.expr)}
	case p.take("TABLE"):
		return p.wholeTable(at)
	case !p.take("SELECT"):
		p.expected("a query")
	}
	return p.selectBody(at)
}

// wholeTable reads the name in TABLE name, which stands for SELECT * FROM name.
func (p *parser) wholeTable(at Pos) *Select {
	from := &Table{Pos: p.here()}
	from.Name, from.Hints = p.qualifiedName(), p.hints()
	return &Select{Pos: at, Items: []Item{{Expr: &Expr{Pos: at, Kind: Star}}}, From: from}
}

func (p *parser) selectBody(at Pos) *Select {
	s := &Select{Pos: at, Hints: p.hints()}
	s.Distinct = p.takeAny("DISTINCT", "ALL") == "DISTINCT"
	s.Items = list(p, p.item)
	if p.take("FROM") {
		s.From = p.from()
	}
	s.Where = p.clause("WHERE")
	if p.take("GROUP") {
		p.need("BY")
		s.GroupBy = list(p, p.grouping)
	}
	s.Having = p.clause("HAVING")
	if p.take("WINDOW") {
		s.Windows = list(p, p.namedWindow)
	}
	s.Qualify = p.clause("QUALIFY")
	return s
}

func (p *parser) clause(keyword string) *Expr {
	if !p.take(keyword) {
		return nil
	}
	return p.expr()
}

func (p *parser) item() Item {
	at := p.here()
	if p.take("*") {
		return Item{Expr: &Expr{Pos: at, Kind: Star}}
	}
	return Item{Expr: p.expr(), Alias: p.alias()}
}

func (p *parser) alias() string {
	if p.take("AS") || p.atName() {
		return p.ident().Name
	}
	return ""
}

func (p *parser) grouping() *Expr {
	defer p.nest()()
	at := p.here()
	if p.take("(", ")") {
		return NewCall(at, "ROW")
	}
	if p.take("GROUPING", "SETS") {
		return NewCall(at, "GROUPING SETS", bracketed(p, p.grouping)...)
	}
	return p.expr()
}

func (p *parser) namedWindow() *Window {
	name := p.ident().Name
	p.need("AS")
	w := p.window()
	w.Name = name
	return w
}

func (p *parser) hints() (hints []Hint) {
	for p.take("/*+") {
		for more := true; more; more = p.take(",") || p.peek().kind == wordToken {
			hints = append(hints, p.hint())
		}
		p.need("*/")
	}
	return hints
}

func (p *parser) hint() Hint {
	name := p.anyIdent()
	hint := Hint{Pos: name.Pos, Name: strings.ToUpper(name.Name)}
	word := func() string {
		if kind := p.peek().kind; kind == symbolToken || kind == endToken {
			p.expected("a name or a string")
		}
		return p.advance().text
	}
	if !p.take("(", ")") && p.at("(") {
		hint.Options = bracketed(p, func() Option {
			option := Option{Pos: p.here()}
			option.Value = word()
			if p.take("=") {
				option.Key, option.Value = option.Value, word()
			}
			return option
		})
	}
	return hint
}
