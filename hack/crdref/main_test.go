package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestReference(t *testing.T) {
	text, err := reference("../../config/crd")
	if err != nil {
		t.Fatal(err)
	}
	for name, pattern := range map[string]string{
		"bounds and defaults":       "(?m)^\\| `maxParallelism` \\| integer \\| .* From 1 to 32768. The default is `720`. Checked: maxParallelism cannot change",
		"a required field":          "(?m)^\\| `jobRef` \\| \\[object\\]\\S+ \\| \\*\\*Required",
		"an enumeration":            "One of `Retain`, `Delete`.",
		"a duration":                "(?m)^\\| `maxBackoff` \\| duration ",
		"a name is no duration":     "(?m)^\\| `after` \\| string ",
		"a type of Kubernetes' own": "(?m)^\\| `env` \\| list of Kubernetes EnvVar ",
		"a rule of an object":       "(?m)^- set exactly one of pipeline and image, or else sql$",
		"stars that are no stress":  `"0 3 \\\* \\\* \\\*"`,
	} {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("%s: nothing matches %s", name, pattern)
		}
	}

	headings := map[string]int{}
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(text, -1) {
		headings[strings.NewReplacer("`", "", ".", "", " ", "-").Replace(strings.ToLower(heading[1]))]++
	}
	for _, link := range regexp.MustCompile(`\]\(#(.*?)\)`).FindAllStringSubmatch(text, -1) {
		if headings[link[1]] != 1 {
			t.Errorf("the link to #%s leads to %d headings", link[1], headings[link[1]])
		}
	}
	for _, bare := range regexp.MustCompile(`(?m)^.*\| (\*\*Required\.\*\* )? \|$`).FindAllString(text, -1) {
		t.Errorf("a field has no description: %s", bare)
	}
}
