package pipeline

import (
	"fmt"
	"strings"
	"testing"
)

const declarations = `  variables:
    - {name: plain, value: "a b"}
    - {name: unknown, valueFrom: {configMapKeyRef: {name: settings, key: k}}}
    - {name: hidden, valueFrom: {secretKeyRef: {name: vault, key: k}}}
`

const toVary = `
sources:
  - name: in
    kafka: {brokers: ["b:9092"], topics: [t], startFrom: Earliest}
    eventTime: {field: ts, maxDelay: 1m, timeZone: UTC}
steps:
  - {name: some, filter: 'n > 1'}
  - {name: sums, aggregate: {window: {sliding: 1h, every: 10m}, fields: {all: 'count()'}}}
sinks:
  - {name: out, file: {path: 's3://bucket/out', endpoint: 'http://127.0.0.1:1'}}`

func TestValidationWithoutTheValues(t *testing.T) {
	for name, tc := range map[string]struct {
		edits []string
		// want is part of the error or of a warning, and empty where there is neither.
		want string
	}{
		"a broker":            {[]string{"b:9092", "${hidden}"}, ""},
		"a broker's port":     {[]string{"b:9092", "b:${unknown}"}, ""},
		"part of a topic":     {[]string{"[t]", "['${unknown}.t']"}, ""},
		"part of a time":      {[]string{"Earliest", "'${unknown}T00:00:00Z'"}, ""},
		"a zone":              {[]string{"UTC", "'Europe/${unknown}'"}, ""},
		"a window's length":   {[]string{"1h", "'${unknown}'"}, ""},
		"a window's step":     {[]string{"10m", "'${unknown}m'"}, ""},
		"the start of a path": {[]string{"s3://bucket", "${unknown}"}, ""},
		"an operand":          {[]string{"n > 1", "n > ${unknown} && n in ${unknown}"}, ""},
		"a whole expression":  {[]string{"n > 1", "${unknown}", "count()", "${unknown}"}, ""},
		"a constant":          {[]string{"count()", "len(collect(n, ${unknown})) * ${unknown}"}, ""},
		"quoted text":         {[]string{"n > 1", `date(a, "${unknown}") - date(b) > duration("${hidden}")`}, ""},

		"bad syntax beside one":  {[]string{"n > 1", "n > > ${unknown}"}, "`n > > ${unknown}` is not an expression"},
		"no such function":       {[]string{"n > 1", "lenn(${unknown}) > 1"}, "lenn"},
		"a bad field beside one": {[]string{"b:9092", "${hidden}", "Earliest", "Erliest"}, "Erliest"},
		"a hopeless topic":       {[]string{"[t]", "['a/${unknown}']"}, "is not a topic's name"},
		"a wrong known value":    {[]string{"1m", "'${plain}'"}, `job.yaml:9: spec.pipeline.sources[0].eventTime.maxDelay: "a b" is not`},
		"two operands":           {[]string{"n > 1", "n > ${plain}"}, `write "${plain}"`},
		"a Secret in a path":     {[]string{"bucket", "${hidden}"}, "path: ${hidden} comes from a Secret"},
		"a Secret in a topic":    {[]string{"[t]", "['${hidden}']"}, "comes from a Secret"},
		"a Secret unquoted":      {[]string{"n > 1", "n > ${hidden}"}, "must stand between quotes"},
		"a step's name":          {[]string{"name: some", "name: '${plain}'"}, "identifies state"},
		"a number":               {[]string{"name: in", "name: in\n    rateLimit: ${plain}"}, "only for text"},
		"no quotes in a list":    {[]string{"[t]", "[${plain}]"}, "needs quotes around a variable"},
		"a misspelt name":        {[]string{"bucket/out", "bucket/${plane}"}, `did you mean "${plain}"?`},
		"a fixed choice":         {[]string{"{path:", "{compression: '${unknown}', path:"}, "only a fixed choice"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			writeFile(t, "job.yaml", jobYAML(strings.NewReplacer(tc.edits...).Replace(toVary))+declarations)
			_, warnings, err := Inspect("job.yaml")
			said := strings.Join(warnings, "\n")
			if err != nil {
				said = fmt.Sprint(err)
			}
			if (said == "") != (tc.want == "") || !strings.Contains(said, tc.want) {
				t.Errorf("got %q, want %q", said, tc.want)
			}
		})
	}
}
