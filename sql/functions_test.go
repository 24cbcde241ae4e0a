package sql

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/timefmt"
	"github.com/weirstream/weir/table/typed"
	"github.com/weirstream/weir/table/types"
)

// An example is a line of testdata/functions: `expression => value : type`, or `expression => error: its words`.
// A remark after " -- " says how Flink differs.
type example struct {
	expression, outcome, remark string
	// paragraph counts the files and blank lines before it.
	paragraph int
}

const (
	exampleZone    = "Europe/Berlin"
	setExampleZone = "SET 'table.local-time-zone' = '" + exampleZone + "';\n"
)

func examples(t *testing.T) (all []example) {
	t.Helper()
	paragraph := 0
	for _, path := range testenv.Must(filepath.Glob("testdata/functions/*.txt"))(t) {
		paragraph++
		for line := range strings.Lines(string(testenv.Must(os.ReadFile(path))(t))) {
			line, remark, _ := strings.Cut(strings.TrimSpace(line), " -- ")
			if line == "" {
				paragraph++
				continue
			}
			expression, outcome, _ := strings.Cut(line, " => ")
			all = append(all, example{expression, outcome, remark, paragraph})
		}
	}
	return all
}

// outcomeLine quotes text, so that its spaces show.
func outcomeLine(shown *string, typeName string) string {
	switch {
	case shown == nil:
		return "NULL : " + typeName
	case typeName == "STRING" || strings.HasPrefix(typeName, "VARCHAR"):
		return "'" + *shown + "' : " + typeName
	}
	return *shown + " : " + typeName
}

func evaluated(expression string) (row.Value, types.Type, error) {
	// Without the second column a literal would become a source's row.
	script, err := Compile("", setExampleZone+"SELECT "+expression+", UUID()", Options{})
	if err != nil {
		return row.Value{}, types.Type{}, err
	}
	e := script.Job.Plan.Nodes[1].Op.(*plan.Calc).Columns[0].Expr
	v, err := expr.MustCompile(e).Eval(&expr.Frame{})
	return v, e.Type, err
}

func TestFunctions(t *testing.T) {
	settings := typed.Settings{Zone: testenv.Must(timefmt.Zone(exampleZone))(t)}
	for _, e := range examples(t) {
		v, resultType, err := evaluated(e.expression)
		words, fails := strings.CutPrefix(e.outcome, "error: ")
		if err != nil {
			if !fails || !strings.Contains(err.Error(), words) {
				t.Errorf("%s fails with %v, want %s", e.expression, err, e.outcome)
			}
			continue
		}
		var shown *string
		if !v.IsNull() || resultType.NotNull {
			shown = new(typed.Show(v, resultType, settings))
		}
		got := outcomeLine(shown, strings.ReplaceAll(resultType.String(), " NOT NULL", ""))
		if got != e.outcome || v.IsNull() && resultType.NotNull {
			t.Errorf("%s gives %s, of type %v; want %s", e.expression, got, resultType, e.outcome)
		}
	}
}

func TestEveryFunctionHasAnExample(t *testing.T) {
	var all strings.Builder
	for _, e := range examples(t) {
		all.WriteString(" " + e.expression)
	}
	for _, name := range typed.Names() {
		used := regexp.MustCompile(`\W` + regexp.QuoteMeta(name) + `\W`)
		if name != "ITEM" && !used.MatchString(all.String()) {
			t.Errorf("testdata/functions has no example of %s", name)
		}
	}
}
