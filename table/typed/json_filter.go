package typed

import (
	"regexp"
	"slices"
	"strings"

	"github.com/weirstream/weir/table/row"
)

// A filter stands in a JSON path as [?(@.size > 2 && @.kind == 'box' || @.spare)].
var (
	filterToken = regexp.MustCompile(`^\.?\[\s*\?\s*\(((?:'[^']*'|"[^"]*"|[^'"()])*)\)\s*\]`)
	// filterTest has a negation, a path from the element, an operator, a literal, and what joins it to the next.
	filterTest = regexp.MustCompile(
		`^\s*(!?)@((?:\.[\pL\d_-]+)*)\s*(?:(==|!=|<=|>=|<|>)\s*('[^'\\]*'|"[^"\\]*"|[\w.+-]+))?\s*(&&|\|\||$)`)
)

type jsonTest func(row.Value) bool

// filterStep keeps the elements of an array that meet a condition, or an object if that does.
// It returns nil for a condition that Weir cannot read.
func filterStep(condition string) pathStep {
	alternatives := [][]jsonTest{nil}
	for joint := "&&"; joint != ""; {
		parts := filterTest.FindStringSubmatch(condition)
		if parts == nil {
			return nil
		}
		test := newJSONTest(parts[1] == "!", strings.Split(parts[2], ".")[1:], parts[3], parts[4])
		if test == nil {
			return nil
		}
		last := len(alternatives) - 1
		alternatives[last] = append(alternatives[last], test)
		condition, joint = condition[len(parts[0]):], parts[5]
		if joint == "||" {
			alternatives = append(alternatives, nil)
		}
	}
	fails := func(v row.Value) bool {
		return !slices.ContainsFunc(alternatives, func(all []jsonTest) bool {
			return !slices.ContainsFunc(all, func(test jsonTest) bool { return !test(v) })
		})
	}
	return func(found []row.Value, from row.Value) []row.Value {
		candidates := slices.Collect(from.Elements())
		if from.Kind() == row.Object {
			candidates = []row.Value{from}
		}
		return append(found, slices.DeleteFunc(candidates, fails)...)
	}
}

func newJSONTest(negated bool, path []string, operator, written string) jsonTest {
	if operator == "" {
		return func(v row.Value) bool {
			_, exists := lookUpPath(v, path)
			return exists != negated
		}
	}
	literal, err := row.ParseJSON(written)
	if written[0] == '\'' {
		literal, err = row.OfString(written[1:len(written)-1]), nil
	}
	if err != nil || negated {
		return nil
	}
	return func(v row.Value) bool {
		v, exists := lookUpPath(v, path)
		return holdsInJSON(v, operator, literal, exists)
	}
}

func lookUpPath(v row.Value, path []string) (_ row.Value, exists bool) {
	for _, name := range path {
		v, exists = v.Lookup(name)
		if !exists {
			return v, false
		}
	}
	return v, true
}

// holdsInJSON takes text that spells a number as equal to it, as Flink does. Only numbers and text have an order.
func holdsInJSON(v row.Value, operator string, literal row.Value, exists bool) bool {
	if operator == "==" || operator == "!=" {
		return (exists && equalInJSON(v, literal)) == (operator == "==")
	}
	if hasOrder := v.IsNumber() || v.Kind() == row.String; !hasOrder || !row.SameKind(v, literal) {
		return false
	}
	switch order := row.Compare(v, literal); {
	case order < 0:
		return operator[0] == '<'
	case order > 0:
		return operator[0] == '>'
	}
	return strings.HasSuffix(operator, "=")
}

func equalInJSON(a, b row.Value) bool {
	if a.Kind() == row.String && b.IsNumber() {
		a, b = b, a
	}
	if a.IsNumber() && b.Kind() == row.String {
		number, isNumber := row.ParseNumber(b.Text())
		return isNumber && row.Compare(a, number) == 0
	}
	return row.KeyOf(a) == row.KeyOf(b)
}

// lengthStep is length() or size() at the end of a path.
func lengthStep(found []row.Value, from row.Value) []row.Value {
	if !isContainer(from) {
		return found
	}
	return append(found, row.OfInt(int64(len(partsOf(from)))))
}
