package syntax

import (
	"slices"
	"strings"
)

func (p *parser) create() Command {
	c := Creation{OrReplace: p.take("OR", "REPLACE"), Temporary: p.take("TEMPORARY")}
	at := p.here()
	p.take("SYSTEM")
	if what := p.takeAny("FUNCTION", "MODEL", "MATERIALIZED TABLE"); what != "" {
		at.Fail("CREATE %s is not supported", what)
	}
	what := p.needAny("TABLE", "VIEW", "DATABASE", "CATALOG")
	c.IfNotExists, c.Name = p.take("IF", "NOT", "EXISTS"), p.qualifiedName()
	switch what {
	case "TABLE":
		return p.createTable(c)
	case "VIEW":
		return p.createView(c)
	}
	c.Comment = p.comment()
	options := p.options()
	if what == "CATALOG" {
		return &CreateCatalog{c, options}
	}
	return &CreateDatabase{c}
}

func (p *parser) comment() string {
	if !p.take("COMMENT") {
		return ""
	}
	return p.stringLiteral()
}

func (p *parser) createView(c Creation) *CreateView {
	view := &CreateView{Creation: c}
	if p.at("(") {
		view.Columns = bracketed(p, p.ident)
	}
	view.Comment = p.comment()
	p.need("AS")
	view.Query = p.query()
	return view
}

func (p *parser) createTable(c Creation) *CreateTable {
	t := &CreateTable{Creation: c}
	if p.take("(") {
		for more := true; more; more = p.take(",") {
			p.tableElement(t)
		}
		p.closeList(")")
	}
	t.Comment = p.comment()
	p.refuse("DISTRIBUTED")
	if p.take("PARTITIONED") {
		p.need("BY")
		p.partitions(t)
	}
	t.Options = p.options()
	switch {
	case p.take("LIKE"):
		t.Like = p.like()
	case p.take("AS"):
		t.As = p.query()
	}
	return t
}

// partitions reads columns, each of which may stand in one of Iceberg's transforms.
func (p *parser) partitions(t *CreateTable) {
	t.PartitionedBy = bracketed(p, func() Ident {
		opening := p.takeAny("YEAR (", "YEARS (", "MONTH (", "MONTHS (", "DAY (", "DAYS (", "HOUR (", "HOURS (",
			"BUCKET (", "TRUNCATE (")
		if opening == "" {
			column := p.ident()
			t.Transforms = append(t.Transforms, column.Name)
			return column
		}
		text := strings.ToLower(strings.ReplaceAll(opening, " ", ""))
		if p.peek().kind == numberToken {
			text += p.advance().text + ", "
			p.need(",")
		}
		column := p.ident()
		text += column.Name
		if p.take(",") {
			text += ", " + p.advance().text
		}
		p.need(")")
		t.Transforms = append(t.Transforms, text+")")
		return column
	})
	if slices.Equal(t.Transforms, Names(t.PartitionedBy)) {
		t.Transforms = nil
	}
}

func (p *parser) options() []Option {
	if !p.take("WITH") || p.take("(", ")") {
		return nil
	}
	return p.optionList()
}

func (p *parser) optionList() []Option {
	return bracketed(p, func() Option {
		option := Option{Pos: p.here()}
		option.Key = p.stringLiteral()
		p.need("=")
		option.Value = p.stringLiteral()
		return option
	})
}

func (p *parser) tableElement(t *CreateTable) {
	p.refuse("UNIQUE (", "PERIOD FOR")
	switch at := p.here(); {
	case p.take("WATERMARK", "FOR"):
		if t.Watermark != nil {
			at.Fail("a table has only one WATERMARK")
		}
		t.Watermark = &Watermark{Column: p.ident()}
		if p.at(".") {
			p.here().Fail("a WATERMARK for a nested field is not supported; give the field a computed column")
		}
		p.need("AS")
		t.Watermark.Expr = p.expr()
	case p.at("CONSTRAINT"), p.at("PRIMARY", "KEY"):
		p.primaryKey(t, func() []Ident { return bracketed(p, p.ident) })
	default:
		t.Columns = append(t.Columns, p.column(t))
	}
}

func (p *parser) primaryKey(t *CreateTable, columns func() []Ident) {
	if t.PrimaryKey != nil {
		p.here().Fail("a table has only one PRIMARY KEY; list all of its columns in that one")
	}
	if p.take("CONSTRAINT") {
		p.ident()
	}
	p.refuse("UNIQUE")
	p.need("PRIMARY", "KEY")
	t.PrimaryKey = columns()
	if !p.take("NOT", "ENFORCED") {
		p.here().Fail("write NOT ENFORCED here, since nothing checks that a primary key is unique")
	}
}

func (p *parser) column(t *CreateTable) Column {
	c := Column{Ident: p.ident()}
	if p.take("AS") {
		c.Computed, c.Comment = p.expr(), p.comment()
		return c
	}
	c.Type = p.dataType()
	if p.take("METADATA") {
		c.Metadata = c.Name
		if p.take("FROM") {
			c.Metadata = p.stringLiteral()
		}
		c.Virtual = p.take("VIRTUAL")
	}
	if p.at("CONSTRAINT") || p.at("PRIMARY") {
		p.primaryKey(t, func() []Ident { return []Ident{c.Ident} })
	}
	c.Comment = p.comment()
	return c
}

func (p *parser) like() *Like {
	like := &Like{Name: p.qualifiedName()}
	if !p.take("(") {
		return like
	}
	for !p.take(")") {
		option := Option{Pos: p.here()}
		option.Value = p.needAny("INCLUDING", "EXCLUDING", "OVERWRITING")
		option.Key = p.needAny("ALL", "CONSTRAINTS", "DISTRIBUTION", "GENERATED", "METADATA", "OPTIONS", "PARTITIONS",
			"WATERMARKS")
		like.Options = append(like.Options, option)
		p.take(",")
	}
	return like
}
