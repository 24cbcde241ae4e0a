package syntax

import "strings"

func (p *parser) command() Command {
	p.refuse("ANALYZE", "CALL", "COMPILE", "DELETE", "UPDATE", "MERGE", "TRUNCATE", "STOP", "LOAD MODULE",
		"UNLOAD MODULE", "USE MODULES", "EXECUTE PLAN", "REPLACE TABLE",
		"DROP FUNCTION", "DROP TEMPORARY FUNCTION", "DROP TEMPORARY SYSTEM FUNCTION", "DROP MODEL", "DROP MATERIALIZED TABLE",
		"SHOW JOBS", "SHOW JARS", "SHOW MODULES", "SHOW FULL MODULES", "SHOW PARTITIONS", "SHOW PROCEDURES", "SHOW MODELS",
		"DESCRIBE FUNCTION", "DESCRIBE CATALOG", "DESCRIBE JOB")
	switch {
	case p.take("CREATE"):
		return p.create()
	case p.take("ALTER"):
		return p.alter()
	case p.take("ADD", "JAR"), p.take("REMOVE", "JAR"):
		p.stringLiteral()
		return &Jar{}
	case p.take("SET"):
		return p.set()
	case p.take("RESET"):
		return &Reset{Key: p.setting(";")}
	case p.take("DROP"):
		return p.drop()
	case p.take("USE"):
		return &Use{Catalog: p.take("CATALOG"), Name: p.qualifiedName()}
	case p.take("HELP"):
		return &Show{What: "HELP"}
	case p.take("SHOW"):
		return p.show()
	case p.take("DESCRIBE"), p.take("DESC"):
		p.take("EXTENDED")
		return &Describe{Name: p.qualifiedName()}
	case p.take("EXPLAIN"):
		details := []string{"PLAN FOR", "ESTIMATED_COST", "CHANGELOG_MODE", "PLAN_ADVICE", "JSON_EXECUTION_PLAN", ","}
		for p.takeAny(details...) != "" {
			continue
		}
		return &Explain{Command: p.work()}
	}
	return p.work()
}

// work reads a statement that makes a job.
func (p *parser) work() Command {
	p.take("EXECUTE")
	switch {
	case p.take("BEGIN"):
		p.need("STATEMENT", "SET", ";")
		return p.statementSet()
	case p.take("STATEMENT"):
		p.need("SET", "BEGIN")
		return p.statementSet()
	case p.at("INSERT"):
		return &Inserts{All: []*Insert{p.insert()}}
	case !p.atAny("SELECT", "WITH", "VALUES", "TABLE", "("):
		p.expected("a statement")
	}
	return p.query()
}

func (p *parser) statementSet() *Inserts {
	set := &Inserts{}
	for more := true; more; more = !p.take("END") {
		set.All = append(set.All, p.insert())
		if !p.at("END") {
			p.need(";")
		}
	}
	return set
}

func (p *parser) insert() *Insert {
	insert := &Insert{Pos: p.here()}
	p.need("INSERT")
	insert.Overwrite = p.needAny("INTO", "OVERWRITE") == "OVERWRITE"
	p.take("TABLE")
	insert.Table, insert.Hints = p.qualifiedName(), p.hints()
	if p.take("PARTITION") {
		insert.Partition = bracketed(p, func() Item {
			name := p.ident().Name
			p.need("=")
			return Item{p.expr(), name}
		})
	}
	if p.at("(") && !p.atSubquery() {
		insert.Columns = bracketed(p, p.ident)
	}
	insert.Query = p.query()
	return insert
}

func (p *parser) set() *Set {
	set := &Set{Option{Pos: p.here()}}
	set.Key = p.setting("=")
	if set.Key != "" {
		p.need("=")
		set.Value = p.setting(";")
	}
	return set
}

// setting reads a string or, as older scripts have it, the bare text up to a symbol.
func (p *parser) setting(until string) string {
	if p.peek().kind == stringToken {
		return p.advance().text
	}
	start, end := p.peek().start, p.peek().start
	for p.peek().kind != endToken && !p.at(until) && !p.at(";") {
		end = p.advance().end
	}
	// The slashes of a bare URL start a comment, which takes the semicolon with it.
	if strings.HasPrefix(p.text[end:], "//") {
		Pos{p.source, start}.Fail("put this value in single quotes")
	}
	return p.text[start:end]
}

func (p *parser) drop() *Drop {
	drop := &Drop{Temporary: p.take("TEMPORARY")}
	drop.What = p.needAny("TABLE", "VIEW", "DATABASE", "CATALOG")
	drop.IfExists, drop.Name = p.take("IF", "EXISTS"), p.qualifiedName()
	drop.Cascade = drop.What == "DATABASE" && p.takeAny("CASCADE", "RESTRICT") == "CASCADE"
	return drop
}

func (p *parser) show() *Show {
	show := &Show{What: p.needAny("TABLES", "VIEWS", "FUNCTIONS", "COLUMNS", "DATABASES", "CATALOGS",
		"CURRENT DATABASE", "CURRENT CATALOG", "CREATE TABLE", "CREATE VIEW")}
	switch {
	case show.What == "COLUMNS":
		p.needAny("FROM", "IN")
		show.Name = p.qualifiedName()
	case strings.HasPrefix(show.What, "CREATE"), p.take("FROM"), p.take("IN"):
		show.Name = p.qualifiedName()
	}
	if filter := p.takeAny("LIKE", "ILIKE", "NOT LIKE", "NOT ILIKE"); filter != "" {
		show.NotLike, show.IgnoreCase = strings.HasPrefix(filter, "NOT"), strings.HasSuffix(filter, "ILIKE")
		show.Like = p.stringLiteral()
	}
	return show
}
