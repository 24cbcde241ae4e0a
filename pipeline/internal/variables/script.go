package variables

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/weirstream/weir/internal/spelling"
)

const sqlString = `'(?:[^']|'')*'`

var (
	// scriptPart matches an option with its value, a quoted text or name, a comment other than a hint, or a reference.
	scriptPart = regexp.MustCompile(`(?s)'([\w.-]+)'\s*=\s*` + sqlString + `|` + sqlString + "|`[^`]*`" +
		`|(?:--|//)[^\r\n]*|/\*(?:[^+].*?)??\*/|` + reference.String())
	// option matches a key and its value, also in a comment.
	option = regexp.MustCompile(`'([\w.-]+)'\s*=\s*(` + sqlString + `)`)
	// sqlOperand matches a name, a number or a quoted text.
	sqlOperand = regexp.MustCompile(`^(?:[\pL_][\pL\d_]*(?:\.[\pL_][\pL\d_]*)*|-?\d*\.?\d+|` + sqlString + `)$`)
)

// A Script is SQL with its variables' values put in.
type Script struct {
	Text     string
	Warnings []string
	// Guessed says that Text has stand-ins for values that are not known.
	Guessed bool
}

// ExpandScript keeps each value one value: between quotes it is text, and elsewhere a single name, number or string.
// The references in the options with private keys stay, for [Set.RevealAll]. An unknown value is filler, repeated.
// Messages start with the script's name and a line.
func (s Set) ExpandScript(name, text string, privateKeys []string, filler string) (Script, error) {
	var script Script
	var expanded strings.Builder
	done := 0
	for _, match := range scriptPart.FindAllStringSubmatchIndex(text, -1) {
		part := text[match[0]:match[1]]
		if part[0] == '-' || part[0] == '/' {
			continue
		}
		isPrivate := match[2] >= 0 && isAmong(text[match[2]:match[3]], privateKeys)
		for _, place := range reference.FindAllStringIndex(part, -1) {
			start, ref := match[0]+place[0], part[place[0]:place[1]]
			at := func() string {
				return strings.TrimPrefix(fmt.Sprint(name, ":", 1+strings.Count(text[:start], "\n")), ":")
			}
			v, declared := s[ref]
			switch {
			case !declared && len(script.Warnings) < maxVariables:
				script.Warnings = append(script.Warnings, at()+": "+s.undeclared(ref))
				continue
			case !declared || isPrivate:
				continue
			case !v.known:
				v.value, script.Guessed = strings.Repeat(filler, len(ref)), true
			}
			value, err := v.spelledAfter(part[0], ref, privateKeys)
			if err != nil {
				return script, fmt.Errorf("%s: %w", at(), err)
			}
			expanded.WriteString(text[done:start] + value)
			done = start + len(ref)
			if expanded.Len() > maxExpandedBytes {
				return script, fmt.Errorf("%s: with its variables' values the script is longer than the limit", at())
			}
		}
	}
	script.Text = expanded.String() + text[done:]
	return script, nil
}

// MaskScript hides the values of the options with private keys, unless they only refer to a variable.
func MaskScript(text string, privateKeys []string) string {
	return option.ReplaceAllStringFunc(text, func(whole string) string {
		parts := option.FindStringSubmatch(whole)
		key, value := parts[1], parts[2]
		if !isAmong(strings.ToLower(key), privateKeys) || "'"+reference.FindString(value)+"'" == value {
			return whole
		}
		return strings.TrimSuffix(whole, value) + "'…'"
	})
}

// isAmong takes a * in a pattern for any start.
func isAmong(key string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ending, isOpen := strings.CutPrefix(pattern, "*")
		return key == pattern || isOpen && strings.HasSuffix(key, ending)
	})
}

// maxExpandedBytes is more than the parser takes, which then gives the exact limit.
const maxExpandedBytes = 16 << 20

func (s Set) undeclared(ref string) string {
	message := ref + " has no value from spec.variables or --var, so it stays as it is"
	if nearest := spelling.Nearest(ref, slices.Sorted(maps.Keys(s))); nearest != "" {
		message += "; did you mean " + nearest + "?"
	}
	return message
}

// spelledAfter spells the value for a part of a script that starts with that character.
func (v variable) spelledAfter(opener byte, ref string, privateKeys []string) (string, error) {
	switch {
	case v.secret:
		return "", fmt.Errorf("%s comes from a Secret, but checkpoints and reports may show this place; "+
			"take it from a ConfigMap, and keep Secrets for the options %s", ref, strings.Join(privateKeys, ", "))
	case opener != '$':
		quote := string(rune(opener))
		return strings.ReplaceAll(v.value, quote, quote+quote), nil
	case !sqlOperand.MatchString(v.value):
		return "", fmt.Errorf("outside quotes, the value of %s must be one name, number or quoted text; write '%[1]s'", ref)
	case v.value[0] == '-':
		return " " + v.value, nil // After a minus it would start a comment.
	}
	return v.value, nil
}

// RevealAll puts every value into a text, and reports whether all were known.
func (s Set) RevealAll(text string) (revealed string, known bool) {
	known = true
	revealed = reference.ReplaceAllStringFunc(text, func(ref string) string {
		v, declared := s[ref]
		if !declared {
			return ref
		}
		known = known && v.known
		return v.value
	})
	return revealed, known
}
