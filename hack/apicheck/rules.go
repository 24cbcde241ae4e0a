package main

import (
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apiext "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

var (
	presenceTest = regexp.MustCompile(`has\(self\.(\w+)\)`)
	patternTest  = regexp.MustCompile(`^self\.matches\('[^']*'\)$`)
	counts       = strings.NewReplacer("(true?1:0)", "1", "(false?1:0)", "0")
)

// sparesOldObjects reports whether a rule is sure to hold for every object that the old schema allowed.
// Unless the rule only adds a pattern to an old one, it tries each way in which such an object can have or lack
// the fields that the rule tests for.
func sparesOldObjects(rule string, was *schema) bool {
	widens := func(old apiext.ValidationRule) bool {
		added, extends := strings.CutPrefix(rule, old.Rule+" || ")
		return extends && patternTest.MatchString(added)
	}
	if slices.ContainsFunc(was.XValidations, widens) {
		return true
	}
	var holdsGiven func(present map[string]bool, open [][]string) bool
	holdsGiven = func(present map[string]bool, open [][]string) bool {
		if len(open) == 0 {
			refuses := func(old apiext.ValidationRule) bool { return evaluatesTo(old.Rule, present, false) }
			return evaluatesTo(rule, present, true) || slices.ContainsFunc(was.XValidations, refuses)
		}
		field := open[0][1]
		_, existed := was.Properties[field]
		for _, has := range slices.Compact([]bool{existed, slices.Contains(was.Required, field)}) {
			present[field] = has
			if !holdsGiven(present, open[1:]) {
				return false
			}
		}
		return true
	}
	return holdsGiven(map[string]bool{}, presenceTest.FindAllStringSubmatch(rule, -1))
}

// evaluatesTo reports whether a rule has a result that follows from the presence of these fields alone.
func evaluatesTo(rule string, present map[string]bool, want bool) bool {
	rule = presenceTest.ReplaceAllStringFunc(rule, func(test string) string {
		if has, known := present[presenceTest.FindStringSubmatch(test)[1]]; known {
			return strconv.FormatBool(has)
		}
		return test
	})
	rule = counts.Replace(rule)
	if want && !strings.Contains(rule, "?") {
		rule, _, _ = strings.Cut(rule, " || ") // One alternative is enough.
	}
	// What is left of a rule on presence alone is also a constant expression of Go.
	result, err := types.Eval(token.NewFileSet(), nil, token.NoPos, rule)
	return err == nil && result.Value == constant.MakeBool(want)
}
