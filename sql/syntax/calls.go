package syntax

import "strings"

func (p *parser) call() *Expr {
	e := &Expr{Pos: p.here(), Kind: Call}
	e.Name = strings.ToUpper(p.advance().text)
	p.need("(")
	switch e.Name {
	case "CAST", "TRY_CAST":
		e.Kind, e.Args = Cast, []*Expr{p.expr()}
		p.need("AS")
		e.Text = p.peek().key
		e.Type = p.dataType()
	case "EXTRACT":
		e.Args = []*Expr{p.unitSymbol()}
		p.needAny("FROM", ",")
		e.Args = append(e.Args, p.expr())
	case "TIMESTAMPADD", "TIMESTAMPDIFF":
		e.Args = []*Expr{p.unitSymbol()}
		p.need(",")
		e.Args = append(e.Args, list(p, p.expr)...)
	case "FLOOR", "CEIL", "CEILING":
		e.Args = []*Expr{p.expr()}
		if p.take("TO") {
			e.Args = append(e.Args, p.unitSymbol())
		}
	case "POSITION":
		e.Args = []*Expr{p.sum()}
		p.need("IN")
		e.Args = append(e.Args, p.separated("FROM")...)
	case "SUBSTRING":
		e.Args = p.separated(",", "FROM", "FOR")
	case "OVERLAY":
		e.Args = p.separated(",", "PLACING", "FROM", "FOR")
	case "TRIM":
		e.Args = p.trimArguments()
	case "JSON_EXISTS", "JSON_VALUE", "JSON_QUERY":
		e.Args = p.jsonPathArguments()
	case "JSON_OBJECT", "JSON_OBJECTAGG":
		e.Args = p.jsonArguments(p.jsonMember)
	case "JSON_ARRAY", "JSON_ARRAYAGG":
		e.Args = p.jsonArguments(func() []*Expr { return []*Expr{p.jsonValue()} })
	default:
		p.arguments(e)
	}
	p.closeList(")")
	p.afterCall(e)
	return rooted(e)
}

func (p *parser) arguments(e *Expr) {
	e.Distinct = p.takeAny("DISTINCT", "ALL") == "DISTINCT"
	switch at := p.here(); {
	case p.take("*"):
		e.Args = []*Expr{{Pos: at, Kind: Star}}
	case !p.at(")"):
		e.Args = list(p, p.argument)
	}
	e.IgnoreNulls = p.takeAny("IGNORE NULLS", "RESPECT NULLS") == "IGNORE NULLS"
	if p.at("ORDER") {
		e.WithinGroup = p.orderBy()
	}
}

func (p *parser) argument() *Expr {
	label := ""
	if p.ahead(1).key == "=>" {
		label = strings.ToUpper(p.anyIdent().Name)
		p.advance()
	}
	var e *Expr
	if p.at("TABLE") || p.atSubquery() && p.afterBrackets(p.next).key == "PARTITION" {
		e = p.tableArgument()
	} else {
		e = p.expr()
	}
	e.Label = label
	return e
}

func (p *parser) tableArgument() *Expr {
	e := &Expr{Pos: p.here(), Kind: TableArgument}
	if p.take("TABLE") && !p.atSubquery() {
		e.Query = &Query{Pos: e.Pos, Body: p.wholeTable(e.Pos)}
	} else {
		e.Query = p.subquery()
	}
	if !p.take("PARTITION", "BY") {
		return e
	}
	if p.at("(") {
		e.Args = bracketed(p, p.reference)
		return e
	}
	e.Args = []*Expr{p.reference()}
	for p.at(",") && p.ahead(2).key == "," {
		p.advance()
		e.Args = append(e.Args, p.reference())
	}
	return e
}

func (p *parser) afterCall(e *Expr) {
	if p.takeAny("IGNORE NULLS", "RESPECT NULLS") == "IGNORE NULLS" {
		e.IgnoreNulls = true
	}
	if p.take("WITHIN", "GROUP", "(") {
		e.WithinGroup = p.orderBy()
		p.need(")")
	}
	if p.take("FILTER", "(") {
		p.need("WHERE")
		e.Filter = p.expr()
		p.need(")")
	}
	if p.take("OVER") {
		e.Over = p.window()
	}
}

func (p *parser) separated(separators ...string) []*Expr {
	args := []*Expr{p.expr()}
	for p.takeAny(separators...) != "" {
		args = append(args, p.expr())
	}
	return args
}

func (p *parser) unitSymbol() *Expr {
	at := p.here()
	return &Expr{Pos: at, Kind: Symbol, Name: p.timeUnit()}
}

// symbols returns the one of the phrases that comes next, if any does.
func (p *parser) symbols(phrases ...string) []*Expr {
	at := p.here()
	if phrase := p.takeAny(phrases...); phrase != "" {
		return []*Expr{{Pos: at, Kind: Symbol, Name: phrase}}
	}
	return nil
}

// trimArguments returns the side, the characters and the text, whichever of them are written.
func (p *parser) trimArguments() []*Expr {
	args := p.symbols("BOTH", "LEADING", "TRAILING")
	p.take("FROM")
	return append(args, p.separated("FROM")...)
}

// jsonPathArguments gives RETURNING as that symbol and a null of the type, and DEFAULT x ON ERROR as the
// symbol DEFAULT ON ERROR and then x.
func (p *parser) jsonPathArguments() []*Expr {
	args := list(p, p.expr)
	for !p.at(")") {
		symbol := &Expr{Pos: p.here(), Kind: Symbol}
		args = append(args, symbol)
		symbol.Name = p.needAny("RETURNING", "WITHOUT", "WITH CONDITIONAL", "WITH UNCONDITIONAL", "WITH",
			"NULL", "ERROR", "TRUE", "FALSE", "UNKNOWN", "EMPTY ARRAY", "EMPTY OBJECT", "DEFAULT")
		switch {
		case symbol.Name == "RETURNING":
			null := &Expr{Pos: symbol.Pos, Kind: Null}
			args = append(args, &Expr{Pos: symbol.Pos, Kind: Cast, Name: "CAST", Args: []*Expr{null}, Type: p.dataType()})
		case strings.HasPrefix(symbol.Name, "WITH"):
			p.take("ARRAY")
			p.need("WRAPPER")
			symbol.Name += " WRAPPER"
		default:
			if symbol.Name == "DEFAULT" {
				args = append(args, p.expr())
			}
			symbol.Name += " " + p.needAny("ON EMPTY", "ON ERROR")
		}
	}
	return args
}

func (p *parser) jsonArguments(item func() []*Expr) (args []*Expr) {
	if !p.at(")") && !p.at("NULL", "ON") && !p.at("ABSENT", "ON") {
		for _, items := range list(p, item) {
			args = append(args, items...)
		}
	}
	return append(args, p.symbols("NULL ON NULL", "ABSENT ON NULL")...)
}

func (p *parser) jsonMember() []*Expr {
	if !p.at("KEY", "VALUE") {
		p.take("KEY")
	}
	key := p.expr()
	p.needAny("VALUE", ":", ",")
	return []*Expr{key, p.jsonValue()}
}

func (p *parser) jsonValue() *Expr {
	value := p.expr()
	p.refuse("FORMAT JSON")
	return value
}

func (p *parser) window() *Window {
	w := &Window{Pos: p.here()}
	if !p.take("(") {
		w.Base = p.ident().Name
		return w
	}
	if p.atName() && !p.atAny("PARTITION", "ROWS", "RANGE") {
		w.Base = p.ident().Name
	}
	w.PartitionBy, w.OrderBy = p.partitionBy(), p.orderBy()
	at := p.here()
	if unit := p.takeAny("ROWS", "RANGE"); unit != "" {
		w.Frame = &Frame{Pos: at, Rows: unit == "ROWS"}
		between := p.take("BETWEEN")
		w.Frame.From = p.bound()
		if between {
			p.need("AND")
			w.Frame.To = p.bound()
		}
	}
	p.refuse("EXCLUDE")
	p.need(")")
	return w
}

func (p *parser) bound() (b Bound) {
	if p.take("CURRENT", "ROW") {
		return b
	}
	if !p.take("UNBOUNDED") {
		b.Distance = p.expr()
	}
	b.Preceding = p.needAny("PRECEDING", "FOLLOWING") == "PRECEDING"
	b.Following = !b.Preceding
	return b
}

func (p *parser) partitionBy() []*Expr {
	if !p.take("PARTITION") {
		return nil
	}
	p.need("BY")
	keys := list(p, p.expr)
	if len(keys) == 1 && keys[0].Is("ROW") {
		return keys[0].Args
	}
	return keys
}

func (p *parser) orderBy() []Order {
	if !p.take("ORDER") {
		return nil
	}
	p.need("BY")
	return list(p, func() Order {
		order := Order{By: p.expr()}
		order.Descending = p.takeAny("ASC", "DESC") == "DESC"
		order.NullsFirst = !order.Descending
		if p.take("NULLS") {
			order.NullsFirst = p.needAny("FIRST", "LAST") == "FIRST"
		}
		return order
	})
}
