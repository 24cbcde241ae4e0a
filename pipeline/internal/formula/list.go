package formula

import (
	"strings"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"
)

// LastList returns the entries of the list of expressions that text ends with, as they are spelled there.
// It returns nil for text that is not made of the tokens of expressions.
func LastList(text string) (entries []string) {
	tokens, err := lexer.Lex(file.NewSource(text))
	if err != nil {
		return nil
	}
	runes, depth, from := []rune(text), 0, 0
	endEntry := func(at lexer.Token) {
		if entry := strings.TrimSpace(string(runes[from:at.From])); entry != "" {
			entries = append(entries, entry)
		}
		from = at.To
	}
	for _, token := range tokens {
		switch {
		case token.Is(lexer.Bracket, "(", "[", "{"):
			if depth++; depth == 1 {
				entries, from = nil, token.To
			}
		case token.Is(lexer.Bracket):
			if depth--; depth == 0 {
				endEntry(token)
			}
		case depth == 1 && token.Is(lexer.Operator, ","):
			endEntry(token)
		}
	}
	return entries
}
