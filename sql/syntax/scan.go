package syntax

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	quotedToken
	stringToken
	numberToken
	symbolToken
)

type token struct {
	kind tokenKind
	// text is a name or a string without its quotes. key is a word in upper case, or a symbol, and otherwise empty.
	text, key  string
	start, end int
	// closer is the index of the token that closes a round bracket, or zero.
	closer int
}

var (
	number      = regexp.MustCompile(`^(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?`)
	longSymbols = []string{"/*+", "<=>", "<=", ">=", "<>", "!=", "||", "=>"}
)

type scanner struct {
	*source
	offset int
	tokens []token
	// open has the indexes of the brackets that are yet to be closed.
	open   []int
	inHint bool
}

func scan(src *source) []token {
	s := &scanner{source: src}
	for s.skipSpace(); s.offset < len(s.text); s.skipSpace() {
		s.scanToken()
	}
	end := 0
	if len(s.tokens) > 0 {
		end = s.tokens[len(s.tokens)-1].end
	}
	return append(s.tokens, token{start: end, end: end})
}

func (s *scanner) here() Pos { return Pos{s.source, s.offset} }

func (s *scanner) unclosed(what string) {
	panic(&Error{Pos: s.here(), Message: "this " + what + " is never closed", Incomplete: true})
}

func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' }

func isWordPart(r rune) bool {
	return r == '_' || r == '$' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
}

func (s *scanner) skipSpace() {
	for {
		rest := strings.TrimLeftFunc(s.text[s.offset:], isSpace)
		s.offset = len(s.text) - len(rest)
		switch {
		case strings.HasPrefix(rest, "--"), strings.HasPrefix(rest, "//"):
			length := strings.IndexAny(rest, "\r\n")
			if length < 0 {
				length = len(rest)
			}
			s.offset += length
		case strings.HasPrefix(rest, "/*") && !strings.HasPrefix(rest, "/*+"):
			comment, _, closed := strings.Cut(rest[2:], "*/")
			if !closed {
				s.unclosed("comment")
			}
			s.offset += len(comment) + len("/**/")
		default:
			return
		}
	}
}

func (s *scanner) add(kind tokenKind, text, key string, length int) {
	s.tokens = append(s.tokens, token{kind: kind, text: text, key: key, start: s.offset, end: s.offset + length})
	s.offset += length
}

func (s *scanner) scanToken() {
	rest := s.text[s.offset:]
	first, size := utf8.DecodeRuneInString(rest)
	startsFraction := first == '.' && len(rest) > 1 && isDigit(rest[1])
	startsNumber := isDigit(rest[0]) || startsFraction
	switch {
	case first == utf8.RuneError && size == 1, first == 0:
		s.here().Fail("the script is not UTF-8 text; save it in that encoding")
	case first == '\'':
		s.scanQuoted(stringToken, "string")
	case first == '`':
		s.scanQuoted(quotedToken, "name")
	case startsNumber:
		text := number.FindString(rest)
		s.add(numberToken, text, "", len(text))
	case isWordPart(first):
		word := rest[:len(rest)-len(strings.TrimLeftFunc(rest, isWordPart))]
		s.add(wordToken, word, strings.ToUpper(word), len(word))
	default:
		s.scanSymbol(rest, rest[:size])
	}
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// scanQuoted reads up to the closing quote. A quote that is doubled stands for itself.
func (s *scanner) scanQuoted(kind tokenKind, what string) {
	rest := s.text[s.offset:]
	quote, escapes := rest[:1], kind == stringToken && s.touches("E")
	for i := 1; i < len(rest); i++ {
		switch {
		case escapes && rest[i] == '\\', strings.HasPrefix(rest[i:], quote+quote):
			i++
		case rest[i] == quote[0]:
			if !utf8.ValidString(rest[:i]) {
				s.here().Fail("this %s is not UTF-8 text; save the script in that encoding", what)
			}
			s.add(kind, strings.ReplaceAll(rest[1:i], quote+quote, quote), "", i+1)
			return
		}
	}
	s.unclosed(what)
}

// touches reports whether the last token is that word, with no space after it.
func (s *scanner) touches(word string) bool {
	last := len(s.tokens) - 1
	return last >= 0 && s.tokens[last].key == word && s.tokens[last].end == s.offset
}

func (s *scanner) scanSymbol(rest, symbol string) {
	for _, long := range longSymbols {
		if strings.HasPrefix(rest, long) {
			symbol = long
			break
		}
	}
	switch {
	case symbol == "/*+":
		s.inHint = true
	case s.inHint && strings.HasPrefix(rest, "*/"):
		symbol, s.inHint = "*/", false
	case symbol == "(":
		s.open = append(s.open, len(s.tokens))
		if len(s.open) > MaxNesting {
			s.here().Fail(tooDeep, MaxNesting)
		}
	case symbol == ")" && len(s.open) > 0:
		last := len(s.open) - 1
		s.tokens[s.open[last]].closer, s.open = len(s.tokens), s.open[:last]
	}
	s.add(symbolToken, symbol, symbol, len(symbol))
}
