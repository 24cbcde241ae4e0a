package jobyaml

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestALineThatIsIndentedWronglyIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"cases:\n  - name: a\n    in: [1,\n      2]\n    out: []\n   expect: []\n": "job.yaml:6:",
		"spec:\n  a:\n    b: 1\n    c: 2\n   d: 3":                                 "job.yaml:5:",
	} {
		err := SyntaxError("job.yaml", text, yaml.Unmarshal([]byte(text), new(yaml.Node)))
		if got := err.Error(); !strings.HasPrefix(got, want) || !strings.Contains(got, "indentation") {
			t.Errorf("%q gives %q, want the line %s", text, got, want)
		}
	}
}
