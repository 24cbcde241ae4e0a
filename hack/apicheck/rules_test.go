package main

import (
	"testing"

	apiext "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

func TestARuleThatOldObjectsSatisfyIsNoBreak(t *testing.T) {
	was := &schema{
		Properties:   map[string]schema{"name": {}, "a": {}, "b": {}},
		Required:     []string{"name"},
		XValidations: apiext.ValidationRules{{Rule: "has(self.a) != has(self.b)"}},
	}
	for rule, want := range map[string]bool{
		"has(self.name) != has(self.pattern)":                      true,
		"has(self.name) || self.a == 'x'":                          true,
		"!has(self.added) || self.added > 0":                       true,
		"(has(self.a)?1:0)+(has(self.b)?1:0)+(has(self.c)?1:0)==1": true,
		"(has(self.a)?1:0)+(has(self.c)?1:0)==1":                   false,
		"has(self.a) || self.name == 'x'":                          false,
		"has(self.name) && self.name != 'x'":                       false,
		"has(self.name) || true ? false : true":                    false,
		"has(self.a) != has(self.b) || self.matches('x?')":         true,
		"has(self.a) != has(self.b) || true ? false : true":        false,
		"has(self.added)":                                          false,
	} {
		if got := sparesOldObjects(rule, was); got != want {
			t.Errorf("%s: got %v, want %v", rule, got, want)
		}
	}
}
