package typed

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// A search is a regular expression that skips to where a match can start. Package regexp does so only where
// the expression begins with literal text, and otherwise tries every place.
type search struct {
	*regexp.Regexp
	// literal, unless it is empty, is in every match, and at most lead bytes from its start.
	literal string
	lead    int
}

// compileSearch returns nil for a pattern that Java would refuse too.
func compileSearch(pattern string) (*search, error) {
	re, err := compileJava(pattern)
	if re == nil {
		return nil, err
	}
	s := &search{Regexp: re}
	tree, err := syntax.Parse(re.String(), syntax.Perl)
	if err != nil || tree.Op != syntax.OpConcat {
		return s, err
	}
	for _, part := range tree.Sub {
		if part.Op == syntax.OpLiteral && part.Flags&syntax.FoldCase == 0 {
			s.literal = string(part.Rune)
			break
		}
		runes, bounded := mostRunes(part)
		if !bounded {
			break
		}
		s.lead += runes * utf8.UTFMax
	}
	return s, nil
}

// mostRunes returns a bound on the length of a match, if it knows one.
func mostRunes(re *syntax.Regexp) (runes int, bounded bool) {
	switch re.Op {
	case syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		return 0, false
	case syntax.OpLiteral:
		return len(re.Rune), true
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return 1, true
	}
	for _, part := range re.Sub {
		own, bounded := mostRunes(part)
		if !bounded {
			return 0, false
		}
		runes += own
	}
	return runes, true
}

// tail returns the end of a text that holds its first match, or false if there can be none. It starts too early to be
// the start of a match itself, so ^ and \b mean in it what they do in the whole.
func (s *search) tail(text string) (_ string, possible bool) {
	at := strings.Index(text, s.literal)
	start := max(at-s.lead-1, 0)
	for start > 0 && !utf8.RuneStart(text[start]) {
		start--
	}
	return text[start:], at >= 0
}
