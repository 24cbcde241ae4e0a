package typed

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// Lengths and positions count characters, from 1.
var texts = map[string]function{
	"||":               {{params: "ss", result: text, run: concatenate}},
	"CONCAT":           {{params: "s*", result: text, run: concatenate}},
	"CONCAT_WS":        {{params: "s*", resolve: joinWithSeparator}},
	"CHAR_LENGTH":      {{params: "s", result: integer, run: charLength}},
	"CHARACTER_LENGTH": {{params: "s", result: integer, run: charLength}},
	"UPPER":            {{params: "s", result: text, run: changing(inCase(strings.ToUpper, cases.Upper))}},
	"LOWER":            {{params: "s", result: text, run: changing(inCase(strings.ToLower, cases.Lower))}},
	"INITCAP":          {{params: "s", result: text, run: changing(capitalized)}},
	"REVERSE":          {{params: "s", result: text, run: changing(reversed)}},
	"TRIM":             {{params: "s|s", resolve: trim}, {params: "ks|s", resolve: trim}},
	"BTRIM":            {{params: "s|s", result: text, run: trimming(strings.Trim)}},
	"LTRIM":            {{params: "s|s", result: text, run: trimming(strings.TrimLeft)}},
	"RTRIM":            {{params: "s|s", result: text, run: trimming(strings.TrimRight)}},
	"LPAD":             {{params: "sis", result: text.Nullable(), run: padding(true)}},
	"RPAD":             {{params: "sis", result: text.Nullable(), run: padding(false)}},
	"REPEAT":           {{params: "si", result: text, run: repeat}},
	"REPLACE":          {{params: "sss", result: text, run: replace}},
	"TRANSLATE":        {{params: "sss", result: text.Nullable(), run: translate, lenient: true}},
	"PRINTF":           {{params: "s|v*", resolve: printf}},
	"ELT":              {{params: "is*", result: text.Nullable(), run: nthArgument, lenient: true}},

	"SUBSTRING":   {{params: "si|i", result: text.Nullable(), run: substring}},
	"SUBSTR":      {{params: "si|i", result: text.Nullable(), run: substring}},
	"LEFT":        {{params: "si", result: text, run: leftPart}},
	"RIGHT":       {{params: "si", result: text, run: rightPart}},
	"OVERLAY":     {{params: "ssi|i", result: text, run: overlay}},
	"POSITION":    {{params: "ss|i", result: integer, run: locate}},
	"LOCATE":      {{params: "ss|i", result: integer, run: locate}},
	"INSTR":       {{params: "ss", result: integer, run: instr}},
	"STARTSWITH":  testingEnd(strings.HasPrefix),
	"ENDSWITH":    testingEnd(strings.HasSuffix),
	"SPLIT_INDEX": {{params: "ssi", result: text.Nullable(), run: splitIndex}},
	"SPLIT":       {{params: "ss", result: notNull(types.ArrayOf(text.Nullable())), run: split}},
}

func changing(change func(string) string) expr.Operator {
	return func(v []row.Value) (row.Value, error) { return row.OfString(change(v[0].Text())), nil }
}

func concatenate(v []row.Value) (row.Value, error) { return joined(v, "") }

// joined leaves out the parts that are null.
func joined(parts []row.Value, separator string) (row.Value, error) {
	all, size := make([]string, 0, 8), -len(separator)
	for _, part := range parts {
		if !part.IsNull() {
			all, size = append(all, part.Text()), size+len(separator)+len(part.Text())
		}
	}
	if err := expr.CheckSize(size); err != nil {
		return row.Value{}, err
	}
	return row.OfString(strings.Join(all, separator)), nil
}

func joinWithSeparator(c call) (*expr.Expr, error) {
	t := types.Type{Kind: types.String, NotNull: c.args[0].Type.NotNull}
	return c.lenient(t, unlessFirstIsNull(func(v []row.Value) (row.Value, error) {
		return joined(v[1:], v[0].Text())
	})), nil
}

func unlessFirstIsNull(run expr.Operator) expr.Operator {
	return func(v []row.Value) (row.Value, error) {
		if v[0].IsNull() {
			return v[0], nil
		}
		return run(v)
	}
}

func charLength(v []row.Value) (row.Value, error) {
	return row.OfInt(int64(utf8.RuneCountInString(v[0].Text()))), nil
}

// inCase uses Unicode's full rules, by which ß becomes SS, only for text that may need them.
func inCase(plain func(string) string, full func(language.Tag, ...cases.Option) cases.Caser) func(string) string {
	return func(s string) string {
		if utf8.RuneCountInString(s) == len(s) {
			return plain(s)
		}
		return full(language.Und).String(s)
	}
}

// capitalized takes a word to be a run of ASCII letters and digits, as Flink does.
func capitalized(s string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		continues := inWord
		inWord = r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
		switch {
		case !inWord:
			return r
		case continues:
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}, s)
}

func reversed(s string) string {
	runes := []rune(s)
	slices.Reverse(runes)
	return string(runes)
}

var trimmers = map[string]func(s, characters string) string{
	"BOTH": strings.Trim, "LEADING": strings.TrimLeft, "TRAILING": strings.TrimRight,
}

// trim takes the side, the characters and the text, of which only the last must be written.
func trim(c call) (*expr.Expr, error) {
	side := "BOTH"
	if isSymbol(c.args[0]) {
		side = c.args[0].Value.Text()
	}
	if trimmers[side] == nil {
		return nil, c.misfit()
	}
	hasCharacters := len(c.args) == 3 || len(c.args) == 2 && !isSymbol(c.args[0])
	return c.strict(text, func(v []row.Value) (row.Value, error) {
		characters := " "
		if hasCharacters {
			characters = v[len(v)-2].Text()
		}
		return row.OfString(trimmers[side](v[len(v)-1].Text(), characters)), nil
	}), nil
}

func trimming(cut func(s, characters string) string) expr.Operator {
	return func(v []row.Value) (row.Value, error) { return row.OfString(cut(v[0].Text(), textOr(v, 1, " "))), nil }
}

func padding(onTheLeft bool) expr.Operator {
	return func(v []row.Value) (row.Value, error) {
		length, pad := intOr(v, 1, 0), v[2].Text()
		if length < 0 || pad == "" {
			return row.Value{}, nil
		}
		if err := expr.CheckSize(length); err != nil {
			return row.Value{}, err
		}
		kept, _ := cutRunes(v[0].Text(), length)
		lacking := length - utf8.RuneCountInString(kept)
		fill, _ := cutRunes(strings.Repeat(pad, lacking/utf8.RuneCountInString(pad)+1), lacking)
		if onTheLeft {
			return row.OfString(fill + kept), nil
		}
		return row.OfString(kept + fill), nil
	}
}

func repeat(v []row.Value) (row.Value, error) {
	s, times := v[0].Text(), max(intOr(v, 1, 0), 0)
	if err := expr.CheckSize(len(s) * times); err != nil {
		return row.Value{}, err
	}
	return row.OfString(strings.Repeat(s, times)), nil
}

func replace(v []row.Value) (row.Value, error) {
	s, old, replacement := v[0].Text(), v[1].Text(), v[2].Text()
	if err := expr.CheckSize(len(s) + strings.Count(s, old)*(len(replacement)-len(old))); err != nil {
		return row.Value{}, err
	}
	return row.OfString(strings.ReplaceAll(s, old, replacement)), nil
}

// translate takes null for no characters.
func translate(v []row.Value) (row.Value, error) {
	if v[0].IsNull() || v[1].IsNull() {
		return v[0], nil
	}
	to, replacements := []rune(v[2].Bytes()), map[rune]rune{}
	for i, r := range slices.Backward([]rune(v[1].Text())) {
		replacements[r] = -1 // This drops it.
		if i < len(to) {
			replacements[r] = to[i]
		}
	}
	return row.OfString(strings.Map(func(r rune) rune { return cmp.Or(replacements[r], r) }, v[0].Text())), nil
}

func nthArgument(v []row.Value) (row.Value, error) {
	if n := intOr(v, 0, 0); n >= 1 && n < len(v) {
		return v[n], nil
	}
	return row.Value{}, nil
}
