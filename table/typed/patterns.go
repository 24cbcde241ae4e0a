package typed

import (
	"fmt"
	"regexp"

	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

var patterns = map[string]function{
	"LIKE":       {{params: "ss|s", resolve: matching(compileLike)}},
	"SIMILAR TO": {{params: "ss|s", resolve: matching(compileSimilar)}},

	"REGEXP":             {{params: "ss", result: boolean, bind: preparing(1, compileSearch, regexpFinds)}},
	"REGEXP_COUNT":       searching("ss", integer, regexpCount),
	"REGEXP_EXTRACT":     searching("ss|i", text, regexpExtract),
	"REGEXP_EXTRACT_ALL": searching("ss|i", types.ArrayOf(text.Nullable()), regexpExtractAll),
	"REGEXP_INSTR":       searching("ss", integer, regexpPosition),
	"REGEXP_REPLACE":     searching("sss", text, regexpReplace),
	"REGEXP_SUBSTR":      searching("ss", text, regexpExtract),
	"STR_TO_MAP":         {{params: "s", resolve: textToMap}, {params: "sss", resolve: textToMap}},
}

// searching defines a function whose second argument is a regular expression. It is null if that is malformed.
func searching(params string, result types.Type, run func(*search, []row.Value) (row.Value, error)) function {
	unlessMalformed := func(re *search, v []row.Value) (row.Value, error) {
		if re == nil {
			return row.Value{}, nil
		}
		return run(re, v)
	}
	return function{{params: params, result: result.Nullable(), bind: preparing(1, compileSearch, unlessMalformed)}}
}

func regexpFinds(re *search, v []row.Value) (row.Value, error) {
	if re == nil {
		return row.OfBool(false), nil
	}
	s, possible := re.tail(v[0].Text())
	return row.OfBool(possible && re.MatchString(s)), nil
}

// looksBack finds what makes a match depend on the text before it.
var looksBack = regexp.MustCompile(`(^|[^\[\\])\^|\\[AbB]`)

// allMatches also finds an empty match right after another, as Java does and Go does not.
func allMatches(re *search, s string) (all [][]int, err error) {
	limit := maxParts / (re.NumSubexp() + 1)
	matches := re.FindAllStringSubmatchIndex(s, limit+1)
	if len(matches) > limit {
		return nil, errTooManyParts
	}
	if !re.MatchString("") || looksBack.MatchString(re.String()) {
		return matches, nil
	}
	for _, match := range matches {
		all = append(all, match)
		end := match[1]
		if end == match[0] {
			continue
		}
		if next := re.FindStringSubmatchIndex(s[end:]); next != nil && next[1] == 0 {
			for i := range next {
				if next[i] == 0 {
					next[i] = end
				}
			}
			all = append(all, next)
		}
	}
	return all, nil
}

// groupOf is null if there is no match, or the group has no part in it.
func groupOf(s string, match []int, group int) row.Value {
	if group < 0 || 2*group >= len(match) || match[2*group] < 0 {
		return row.Value{}
	}
	return row.OfString(s[match[2*group]:match[2*group+1]])
}

func regexpCount(re *search, v []row.Value) (row.Value, error) {
	matches, err := allMatches(re, v[0].Text())
	return row.OfInt(int64(len(matches))), err
}

func regexpExtract(re *search, v []row.Value) (row.Value, error) {
	s, possible := re.tail(v[0].Text())
	if !possible {
		return row.Value{}, nil
	}
	return groupOf(s, re.FindStringSubmatchIndex(s), intOr(v, 2, 0)), nil
}

func regexpExtractAll(re *search, v []row.Value) (row.Value, error) {
	group := intOr(v, 2, 1)
	if group < 0 || group > re.NumSubexp() {
		return row.Value{}, nil
	}
	matches, err := allMatches(re, v[0].Text())
	found := make([]row.Value, len(matches))
	for i, match := range matches {
		found[i] = groupOf(v[0].Text(), match, group)
	}
	return row.OfList(found), err
}

func regexpPosition(re *search, v []row.Value) (row.Value, error) {
	if match := re.FindStringIndex(v[0].Text()); match != nil {
		return positionOfByte(v[0].Text(), match[0]), nil
	}
	return row.OfInt(0), nil
}

func regexpReplace(re *search, v []row.Value) (row.Value, error) {
	s, replacement := v[0].Text(), v[2].Text()
	matches, err := allMatches(re, s)
	if err != nil {
		return row.Value{}, err
	}
	var result []byte
	done := 0
	for _, match := range matches {
		result, done = append(append(result, s[done:match[0]]...), replacement...), match[1]
		if err := expr.CheckSize(len(result)); err != nil {
			return row.Value{}, err
		}
	}
	return row.OfString(string(result) + s[done:]), nil
}

// textToMap takes both of its separators as regular expressions.
func textToMap(c call) (*expr.Expr, error) {
	c = c.withDefaults(3, ",", "=")
	t := notNull(types.MapOf(text.Nullable(), text.Nullable()))
	between, within := remembering(compileSeparator), remembering(compileSeparator)
	return c.strict(t, func(v []row.Value) (row.Value, error) {
		betweenPairs, err := between(v[1].Text())
		if err != nil {
			return row.Value{}, err
		}
		withinPair, err := within(v[2].Text())
		if err != nil {
			return row.Value{}, err
		}
		pairs := betweenPairs.Split(v[0].Text(), maxParts+1)
		if len(pairs) > maxParts {
			return row.Value{}, errTooManyParts
		}
		for len(pairs) > 0 && pairs[len(pairs)-1] == "" {
			pairs = pairs[:len(pairs)-1]
		}
		parts := make([]row.Value, 2*len(pairs))
		for i, pair := range pairs {
			parts[2*i] = row.OfString(pair)
			if halves := withinPair.Split(pair, 2); len(halves) == 2 {
				parts[2*i], parts[2*i+1] = row.OfString(halves[0]), row.OfString(halves[1])
			}
		}
		return ofParts(t, parts), nil
	}), nil
}

func compileSeparator(pattern string) (*regexp.Regexp, error) {
	re, err := compileJava(pattern)
	if re == nil && err == nil {
		err = fmt.Errorf("the separator %q is not a regular expression", row.Excerpt(pattern))
	}
	return re, err
}
