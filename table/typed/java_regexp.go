package typed

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weirstream/weir/table/row"
)

// javaTokens cuts a pattern of Java into quotations, escapes, the openings of groups, and single characters.
var javaTokens = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|$)|\\u[[:xdigit:]]{4}|\\[pPx]\{[^}]*\}|\\.|` +
	`\(\?(?:<?[=!]|>|[a-zA-Z-]+[:)])|\[\^?\]?|&&|[*+?}]\+|.`)

// lacking names what Java has, and no matcher that takes linear time can offer or Go's does not.
var lacking = map[string]string{
	"(?=": "lookahead", "(?!": "lookahead", "(?<=": "lookbehind", "(?<!": "lookbehind", "(?>": "atomic groups",
	"*+": "possessive quantifiers", "++": "possessive quantifiers", "?+": "possessive quantifiers",
	"}+": "possessive quantifiers", `\k`: "backreferences", `\G`: `\G`, `\X`: `\X`, `\Z`: `\Z`,
}

const (
	horizontalSpace = ` \t\xA0\x{1680}\x{180e}\x{2000}-\x{200a}\x{202f}\x{205f}\x{3000}`
	verticalSpace   = `\n\x0B\f\r\x85\x{2028}\x{2029}`
)

// javaClasses has what Go writes inside brackets for each class that it spells differently.
var javaClasses = func() map[string]string {
	classes := map[string]string{
		`\s`: "[:space:]", `\S`: "[:^space:]", `\h`: horizontalSpace, `\v`: verticalSpace, `\e`: `\x1B`,
	}
	for name := range strings.FieldsSeq("Lower Upper ASCII Alpha Digit Alnum Punct Graph Print Blank Cntrl XDigit Space") {
		classes[`\p{`+name+`}`] = "[:" + strings.ToLower(name) + ":]"
		classes[`\P{`+name+`}`] = "[:^" + strings.ToLower(name) + ":]"
	}
	return classes
}()

var malformations = []syntax.ErrorCode{
	syntax.ErrMissingBracket, syntax.ErrMissingParen, syntax.ErrUnexpectedParen, syntax.ErrMissingRepeatArgument,
	syntax.ErrTrailingBackslash,
}

// compileJava returns nil for a pattern that Java would refuse too, and an error for one that only Go does.
func compileJava(pattern string) (*regexp.Regexp, error) {
	if len(pattern) > maxPatternBytes {
		return nil, fmt.Errorf("a regular expression is longer than the limit of %d KiB", maxPatternBytes>>10)
	}
	var t translation
	for _, token := range javaTokens.FindAllString(pattern, -1) {
		if feature := t.lacks(token); feature != "" {
			return nil, fmt.Errorf("the regular expression %q uses %s, which Weir lacks", row.Excerpt(pattern), feature)
		}
		t.result.WriteString(t.next(token))
	}
	re, err := regexp.Compile(t.result.String())
	refusal, refused := errors.AsType[*syntax.Error](err)
	if refused && !slices.Contains(malformations, refusal.Code) {
		return nil, fmt.Errorf("the regular expression %q has what Weir lacks: %s: %s",
			row.Excerpt(pattern), refusal.Code, row.Excerpt(refusal.Expr))
	}
	return re, nil
}

const maxPatternBytes = 64 << 10

// A translation spells a pattern of Java for Go, token by token.
type translation struct {
	result          strings.Builder
	inClass, dotAll bool
}

func (t *translation) lacks(token string) string {
	switch {
	case t.inClass && (token == "&&" || token[0] == '['):
		return "classes within classes"
	case t.inClass:
		return ""
	case len(token) == 2 && token >= `\1` && token <= `\9`:
		return "backreferences"
	case strings.HasPrefix(token, "(?") && strings.ContainsAny(token, "xUd"):
		return "the flags " + token
	}
	return lacking[token]
}

func (t *translation) next(token string) string {
	switch class := javaClasses[token]; {
	case class != "" && t.inClass:
		return class
	case class != "":
		return "[" + class + "]"
	case strings.HasPrefix(token, `\u`):
		return `\x{` + token[2:] + `}`
	case strings.HasPrefix(token, `\p{Is`) || strings.HasPrefix(token, `\P{Is`):
		return strings.Replace(token, "Is", "", 1)
	case token[0] == '\\' && len(token) > 1 && token[1] >= utf8.RuneSelf:
		return token[1:]
	case t.inClass:
		t.inClass = token != "]"
	case token[0] == '[':
		t.inClass = true
	case token == "." && !t.dotAll:
		return `[^\n\r\x85\x{2028}\x{2029}]`
	case token == `\R`:
		return `(?:\r\n|[` + verticalSpace + `])`
	case strings.HasPrefix(token, "(?"):
		t.dotAll = t.dotAll || strings.Contains(token, "s")
		return strings.ReplaceAll(token, "u", "") // Go always folds the case of all Unicode.
	}
	return token
}
