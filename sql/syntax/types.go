package syntax

import (
	"math"
	"strings"

	"github.com/weirstream/weir/table/types"
)

func (p *parser) dataType() types.Type {
	defer p.nest()()
	t := p.nullability(p.baseType())
	for range MaxNesting {
		switch {
		case p.take("ARRAY"):
			t = p.nullability(types.ArrayOf(t))
		case p.take("MULTISET"):
			t = p.nullability(types.MultisetOf(t))
		default:
			return t
		}
	}
	panic(p.here().Errorf(tooDeep, MaxNesting))
}

func (p *parser) nullability(t types.Type) types.Type {
	t.NotNull = p.takeAny("NOT NULL", "NULL") == "NOT NULL"
	return t
}

func (p *parser) baseType() (t types.Type) {
	p.refuse("RAW", "VARIANT", "STRUCTURED")
	closer := ">"
	switch {
	case p.take("ARRAY", "<"):
		t = types.ArrayOf(p.dataType())
	case p.take("MULTISET", "<"):
		t = types.MultisetOf(p.dataType())
	case p.take("MAP", "<"):
		key := p.dataType()
		p.need(",")
		t = types.MapOf(key, p.dataType())
	case p.take("ROW", "<"):
		t = p.rowType()
	case p.take("ROW", "("):
		t, closer = p.rowType(), ")"
	case p.take("INTERVAL"):
		if from, _ := p.intervalUnits(); from == "YEAR" || from == "MONTH" {
			return types.Of(types.Months)
		}
		return types.Of(types.Duration)
	default:
		return p.simpleType()
	}
	p.need(closer)
	return t
}

func (p *parser) rowType() types.Type {
	seen := map[string]bool{}
	return types.RowOf(list(p, func() types.Field {
		name := p.anyIdent()
		if seen[name.Name] {
			name.Fail("the field %q is declared twice", name.Name)
		}
		seen[name.Name] = true
		field := types.Field{Name: name.Name, Type: p.dataType()}
		if p.take("COMMENT") || p.peek().kind == stringToken {
			p.stringLiteral()
		}
		return field
	}))
}

func (p *parser) simpleType() types.Type {
	if p.peek().kind != wordToken {
		p.expected("a type")
	}
	at := p.here()
	name := p.advance().key
	p.takeAny("PRECISION", "VARYING")
	var parameters []int
	if p.at("(") {
		parameters = bracketed(p, p.integer)
	}
	t, err := types.Named(name, parameters...)
	at.Check(err)
	if t.Precision == math.MaxInt32 {
		t.Precision = 0
	}
	p.refuse("WITH TIME ZONE")
	p.takeAny("WITHOUT TIME ZONE")
	if t.Kind == types.Timestamp && p.takeAny("WITH LOCAL TIME ZONE") != "" {
		t.Kind = types.Instant
	}
	return t
}

var timeUnits = setOf(`MILLENNIUM CENTURY DECADE YEAR QUARTER MONTH WEEK DAY HOUR MINUTE SECOND
	MILLISECOND MICROSECOND NANOSECOND EPOCH DOW DOY ISODOW ISOYEAR`)

// unitOf returns the unit of time that a word names, or "".
func unitOf(word string) string {
	word = strings.TrimSuffix(strings.TrimPrefix(word, "SQL_TSI_"), "S")
	switch {
	case word == "DAYOFWEEK":
		return "DOW"
	case word == "DAYOFYEAR":
		return "DOY"
	case timeUnits[word]:
		return word
	}
	return ""
}

func (p *parser) timeUnit() string {
	unit := unitOf(p.peek().key)
	if unit == "" {
		p.expected("a unit of time, such as SECOND, MINUTE, HOUR, DAY, MONTH or YEAR,")
	}
	p.advance()
	return unit
}

func (p *parser) intervalUnits() (from, to string) {
	unit := func() string {
		name := p.timeUnit()
		if p.at("(") && p.ahead(1).kind == numberToken {
			bracketed(p, p.integer)
		}
		return name
	}
	from = unit()
	// In FLOOR(t + INTERVAL '1' DAY TO HOUR), too, Flink gives the TO to the interval.
	if p.take("TO") {
		to = unit()
	}
	return from, to
}
