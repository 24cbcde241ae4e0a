package typed

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
)

// A matcher reports whether the whole of a text fits a pattern.
type matcher func(string) bool

// noEscape is no character.
const noEscape = -1

func matching(compile func(pattern string, escape rune) (matcher, error)) func(call) (*expr.Expr, error) {
	return func(c call) (*expr.Expr, error) {
		var escape rune = noEscape
		if len(c.args) == 3 {
			v, _ := c.constant(2)
			if utf8.RuneCountInString(v.Bytes()) != 1 {
				return nil, errors.New("ESCAPE takes one constant character")
			}
			escape, _ = utf8.DecodeRuneInString(v.Text())
		}
		prepare := func(pattern string) (matcher, error) { return compile(pattern, escape) }
		return c.bound(boolean, preparing(1, prepare, func(fits matcher, v []row.Value) (row.Value, error) {
			return row.OfBool(fits(v[0].Text())), nil
		})), nil
	}
}

func compileLike(pattern string, escape rune) (matcher, error) {
	if escape == noEscape && strings.Contains(pattern, "_") {
		escape = '\\' // Flink assumes it for these patterns alone.
	}
	rest, anyStart := strings.CutPrefix(pattern, "%")
	core, anyEnd := strings.CutSuffix(rest, "%")
	switch {
	case strings.ContainsAny(core, "%_") || strings.ContainsRune(pattern, escape):
		return compileWildcards(pattern, escape, "")
	case anyStart && anyEnd:
		return func(s string) bool { return strings.Contains(s, core) }, nil
	case anyStart:
		return func(s string) bool { return strings.HasSuffix(s, core) }, nil
	case anyEnd:
		return func(s string) bool { return strings.HasPrefix(s, core) }, nil
	}
	return func(s string) bool { return s == core }, nil
}

var similarClasses = strings.NewReplacer("[:ALPHA:]", "[:alpha:]", "[:UPPER:]", "[:upper:]", "[:LOWER:]", "[:lower:]",
	"[:DIGIT:]", "[:digit:]", "[:ALNUM:]", "[:alnum:]", "[:SPACE:]", " ", "[:WHITESPACE:]", "[:space:]")

func compileSimilar(pattern string, escape rune) (matcher, error) {
	return compileWildcards(similarClasses.Replace(pattern), escape, "[]()|^-+*?{}.")
}

// compileWildcards reads % and _, and leaves the operators their meaning in a regular expression.
func compileWildcards(pattern string, escape rune, operators string) (matcher, error) {
	var translated strings.Builder
	escaped, brackets := false, 0
	for _, r := range pattern {
		isOperator := strings.ContainsRune(operators, r)
		isSpecial := r == '%' || r == '_' || isOperator
		switch {
		case escaped && r != escape && !isSpecial:
			return nil, fmt.Errorf("in the pattern %q, %c cannot be escaped", row.Excerpt(pattern), r)
		case escaped:
			fmt.Fprintf(&translated, `\x{%x}`, r)
		case r == escape:
		case isOperator:
			brackets += strings.Count(string(r), "[") - strings.Count(string(r), "]")
			translated.WriteRune(r)
		case r == '%' && brackets <= 0:
			translated.WriteString(".*")
		case r == '_' && brackets <= 0:
			translated.WriteString(".")
		default:
			translated.WriteString(regexp.QuoteMeta(string(r)))
		}
		escaped = !escaped && r == escape
	}
	re, err := regexp.Compile(`(?s)^(?:` + translated.String() + `)$`)
	if err != nil || escaped {
		return nil, fmt.Errorf("the pattern %q is malformed", row.Excerpt(pattern))
	}
	return re.MatchString, nil
}
