package variables

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/weirstream/weir/pipeline/internal/check"
)

var (
	// expressionPart matches a quoted text, a comment, or a reference outside both.
	expressionPart = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`" +
		`|//[^\n]*|/\*.*?\*/|` + reference.String())
	// operand matches the values that JSON does not: a field's path, and numbers and texts in other spellings.
	operand = regexp.MustCompile(`^(?:[\pL_][\pL\d_]*(?:\.[\pL_][\pL\d_]*)*|[-+]?[\d_]*\.?\d+|'[^'\\\n]*')$`)
)

// expandExpression keeps each value one value: between quotes it is text, and elsewhere a single operand.
// Only a variable that is the whole expression may hold any expression.
func (s Set) expandExpression(at check.Place, text string, g guess) string {
	if v := s[strings.TrimSpace(text)]; v.known && !v.secret {
		return s.public(at, strings.TrimSpace(text))
	}
	return expressionPart.ReplaceAllStringFunc(text, func(part string) string {
		switch part[0] {
		case '/':
			return part
		case '$':
			return s.bare(at, part, g)
		}
		return reference.ReplaceAllStringFunc(part, func(ref string) string { return s.quoted(at, ref, part[0], g) })
	})
}

func (s Set) bare(at check.Place, ref string, g guess) string {
	switch v, declared := s[ref]; {
	case !declared:
		return ref
	case v.secret:
		at.Fail(`%s comes from a Secret, so it must stand between quotes, as in "%[1]s" or int("%[1]s")`, ref)
		return ref
	case !v.known:
		return g.operand(ref)
	}
	value := strings.TrimSpace(s.public(at, ref))
	if !json.Valid([]byte(value)) && !operand.MatchString(value) {
		at.Fail(`%s is %q, which is not one number, list, quoted text or field; to use it as text, write "%[1]s"`, ref, value)
	}
	return value
}

func (s Set) quoted(at check.Place, ref string, quote byte, g guess) string {
	switch v, declared := s[ref]; {
	case !declared, v.secret && v.known: // which waits for Reveal
		return ref
	case !v.known:
		return g.text(ref)
	}
	value := s.public(at, ref)
	if quote == '`' {
		if strings.Contains(value, "`") {
			at.Fail("%s holds a backtick, so it cannot stand between backticks; use double quotes", ref)
		}
		return value
	}
	literal := strconv.Quote(value)
	// Each kind of quotes refuses a backslash before the other kind.
	return strings.NewReplacer(`\\`, `\\`, `\"`, `\x22`, "'", `\x27`).Replace(literal[1 : len(literal)-1])
}

// public returns a value for an expression's text, where Reveal must find no reference that the author did not write.
func (s Set) public(at check.Place, ref string) string {
	value := s[ref].value
	for _, inner := range reference.FindAllString(value, -1) {
		if s[inner].secret {
			at.Fail("the value of %s holds %s, but one variable cannot stand in another", ref, inner)
		}
	}
	return value
}
