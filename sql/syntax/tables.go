package syntax

import "strings"

// from reads tables with joins and commas between them, all of which apply from the left.
func (p *parser) from() *Table {
	defer p.nest()()
	left := p.table()
	for range MaxChain {
		at := p.here()
		join := p.join(left)
		if join == nil {
			return left
		}
		left = &Table{Pos: at, Join: join}
	}
	panic(p.here().Errorf("the query chains more than the limit of %d joins", MaxChain))
}

// join returns nil if no join comes next.
func (p *parser) join(left *Table) *Join {
	join := &Join{Type: "INNER", Left: left, Natural: p.take("NATURAL")}
	phrase := p.takeAny(",", "CROSS APPLY", "OUTER APPLY", "CROSS", "JOIN", "INNER", "LEFT", "RIGHT", "FULL")
	switch phrase {
	case "":
		if join.Natural {
			p.need("JOIN")
		}
		return nil
	case ",", "JOIN":
	case "CROSS APPLY", "OUTER APPLY":
		join.Right = p.table()
		join.Right.Lateral = true
		if phrase == "OUTER APPLY" {
			join.Type = "LEFT"
		}
		return join
	default:
		p.take("OUTER")
		p.need("JOIN")
		join.Type = strings.Replace(phrase, "CROSS", "INNER", 1)
	}
	join.Right = p.table()
	switch {
	case join.Natural:
	case p.take("ON"):
		join.On = p.expr()
	case p.take("USING"):
		join.Using = bracketed(p, p.ident)
	case join.Type != "INNER":
		p.expected("ON or USING")
	}
	return join
}

func (p *parser) table() *Table {
	t := &Table{Pos: p.here()}
	t.Lateral = p.take("LATERAL")
	switch {
	case p.atSubquery():
		t.Query = p.subquery()
	case p.take("("):
		t = p.from()
		p.need(")")
	case p.take("TABLE", "("):
		t.Function = p.tableFunction()
		p.need(")")
	case p.ahead(1).key == "(" && p.atName():
		t.Function = p.tableFunction()
		t.Ordinality = p.take("WITH", "ORDINALITY")
	default:
		t.Name, t.Hints = p.qualifiedName(), p.hints()
	}
	if p.take("FOR") {
		p.need("SYSTEM_TIME", "AS", "OF")
		t.AsOf = p.expr()
	}
	p.tableAlias(t)
	if p.peek().key == "FOR" && p.ahead(1).key == "SYSTEM_TIME" {
		p.here().Fail("FOR SYSTEM_TIME AS OF follows the table's name; put the alias after it")
	}
	if at := p.here(); p.at("MATCH_RECOGNIZE") {
		t = &Table{Pos: at, Match: p.match(t)}
		p.tableAlias(t)
	}
	p.refuse("TABLESAMPLE")
	return t
}

func (p *parser) tableFunction() *Expr {
	if !p.atName() || p.ahead(1).key != "(" {
		p.expected("the call of a table function")
	}
	return p.call()
}

func (p *parser) tableAlias(t *Table) {
	p.refuse("PIVOT (", "UNPIVOT (")
	alias := p.alias()
	if alias == "" {
		return
	}
	t.Alias = alias
	if p.at("(") {
		t.Columns = bracketed(p, p.ident)
	}
	t.Hints = append(t.Hints, p.hints()...)
}

func (p *parser) match(input *Table) *Match {
	p.need("MATCH_RECOGNIZE", "(")
	m := &Match{Input: input, PartitionBy: p.partitionBy(), OrderBy: p.orderBy(), Skip: "TO NEXT ROW"}
	if p.take("MEASURES") {
		m.Measures = list(p, p.measure)
	}
	m.AllRows = p.takeAny("ONE ROW PER MATCH", "ALL ROWS PER MATCH") == "ALL ROWS PER MATCH"
	if p.take("AFTER") {
		p.need("MATCH", "SKIP")
		m.Skip = p.needAny("PAST LAST ROW", "TO NEXT ROW", "TO FIRST", "TO LAST", "TO")
		if m.Skip == "TO" {
			m.Skip = "TO LAST"
		}
		if !strings.HasSuffix(m.Skip, "ROW") {
			m.SkipTo = p.ident()
		}
	}
	p.need("PATTERN", "(")
	for more := true; more; more = !p.take(")") {
		m.Pattern = append(m.Pattern, p.term())
	}
	m.Within = p.clause("WITHIN")
	p.refuse("SUBSET")
	p.need("DEFINE")
	m.Define = list(p, func() Definition {
		variable := p.ident()
		p.need("AS")
		return Definition{variable, p.expr()}
	})
	p.closeList(")")
	return m
}

func (p *parser) measure() Item {
	if p.ahead(1).kind == wordToken && p.ahead(1).key != "AS" {
		p.takeAny("FINAL", "RUNNING")
	}
	e := p.expr()
	p.need("AS")
	return Item{e, p.ident().Name}
}

var missingFromPatterns = map[string]string{
	"(": "a group", "|": "an alternative", "^": "an anchor", "$": "an anchor", "{": "an exclusion", "PERMUTE": "PERMUTE",
}

func (p *parser) term() Term {
	if missing := missingFromPatterns[p.peek().key]; missing != "" {
		p.here().Fail("%s in a pattern is not supported", missing)
	}
	term := Term{Variable: p.ident(), Min: 1, Max: 1}
	switch {
	case p.take("*"):
		term.Min, term.Max = 0, -1
	case p.take("+"):
		term.Max = -1
	case p.take("?"):
		term.Min = 0
	case !p.at("{", "-") && p.take("{"):
		term.Min, term.Max = p.repeats()
	default:
		return term
	}
	term.Reluctant = p.take("?")
	return term
}

// repeats reads the rest of {n}, {n,}, {,m} or {n,m}.
func (p *parser) repeats() (least, most int) {
	at := p.here()
	if !p.at(",") {
		least = p.integer()
	}
	switch {
	case !p.take(","):
		most = least
	case p.at("}"):
		most = -1
	default:
		most = p.integer()
	}
	p.need("}")
	if most == 0 || most > 0 && most < least {
		at.Fail("the most repeats must be at least 1, and no fewer than the least")
	}
	return least, most
}
