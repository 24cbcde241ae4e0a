package syntax

import "slices"

func (p *parser) alter() *Alter {
	at := p.here()
	if what := p.takeAny("FUNCTION", "MODEL", "MATERIALIZED TABLE", "CATALOG", "DATABASE", "TEMPORARY"); what != "" {
		at.Fail("ALTER %s is not supported", what)
	}
	a := &Alter{What: p.needAny("TABLE", "VIEW"), IfExists: p.take("IF", "EXISTS"), Name: p.qualifiedName()}
	if a.What == "VIEW" {
		a.Action = p.needAny("RENAME TO", "AS")
	} else {
		p.refuse("ADD PARTITION", "ADD IF NOT EXISTS", "DROP PARTITION", "DROP IF EXISTS",
			"ADD DISTRIBUTION", "MODIFY DISTRIBUTION", "DROP DISTRIBUTION")
		a.Action = p.needAny("SET", "RESET", "ADD", "MODIFY", "RENAME TO", "RENAME",
			"DROP WATERMARK", "DROP PRIMARY KEY", "DROP CONSTRAINT", "DROP")
	}
	switch a.Action {
	case "AS":
		a.Query = p.query()
	case "SET":
		a.Parts.Options = p.optionList()
	case "RESET":
		a.Names = bracketed(p, func() Ident { return Ident{p.here(), p.stringLiteral()} })
	case "ADD", "MODIFY":
		a.Places = slices.Concat(oneOrSeveral(p, func() []Place { return p.placedElement(&a.Parts) })...)
	case "RENAME TO":
		a.Names = p.qualifiedName()
	case "RENAME":
		a.Names = []Ident{p.ident()}
		p.need("TO")
		a.Names = append(a.Names, p.ident())
	case "DROP CONSTRAINT":
		p.ident()
		a.Action = "DROP PRIMARY KEY"
	case "DROP":
		a.Names = oneOrSeveral(p, p.ident)
	}
	return a
}

// oneOrSeveral reads an item, or a list of them in brackets.
func oneOrSeveral[T any](p *parser, item func() T) []T {
	if p.at("(") {
		return bracketed(p, item)
	}
	return []T{item()}
}

// placedElement adds a part to a table's declaration. If that is a column, it returns its one place.
func (p *parser) placedElement(t *CreateTable) []Place {
	columns := len(t.Columns)
	p.tableElement(t)
	switch {
	case len(t.Columns) == columns:
		return nil
	case p.take("AFTER"):
		return []Place{{After: new(p.ident())}}
	}
	return []Place{{First: p.take("FIRST")}}
}
