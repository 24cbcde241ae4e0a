package expression

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
)

const record = `{"count":3,"date":"today","type":"click","Cost Total $":9.50,"none":null,"yes":true,"big":9223372036854775807,
	"user":{"name":"Ann","address":{"city":"Oslo"}},"tags":["a","b"],"nums":[1,3,null,2],"at":"2026-01-01T00:30:00Z"}`

func field(name string) *expr.Expr { return expr.Field(expr.Column(plan.RecordSchema(nil), 0), name) }

func evaluate(t testing.TB, text string) (string, error) {
	f, err := Lower(text, Scope{Field: field, Timed: true})
	if err != nil {
		return "", err
	}
	v, err := expr.MustCompile(f.Expr).Eval(&expr.Frame{
		Columns: []row.Value{testenv.Must(row.ParseJSON(record))(t)},
		Time:    time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano(),
	})
	return string(v.AppendJSON(nil)), err
}

func cases(t testing.TB) []string {
	data, err := os.ReadFile("testdata/cases.txt")
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(strings.Split(string(data), "\n"), func(line string) bool { return line == "" || line[0] == '#' })
}

func TestCases(t *testing.T) {
	for _, line := range cases(t) {
		if text, want, ok := strings.Cut(line, " => "); ok {
			if got, err := evaluate(t, text); err != nil || got != want {
				t.Errorf("%s\n got %s, %v\nwant %s", text, got, err, want)
			}
			continue
		}
		text, want, ok := strings.Cut(line, " !> ")
		if _, err := evaluate(t, text); !ok || err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s\n got the error %v\nwant %s", text, err, want)
		}
	}
}

func TestReadsAndName(t *testing.T) {
	for text, want := range map[string]string{
		`a.b.c`:                          "c from a",
		`field("x y")`:                   "x y from x y",
		`let v = a; v + len(b) + null`:   " from a,b",
		`any(items, .price > threshold)`: " from items,threshold",
	} {
		var reads []string
		f, err := Lower(text, Scope{Field: func(name string) *expr.Expr {
			reads = append(reads, name)
			return field(name)
		}})
		if err != nil {
			t.Fatal(err)
		}
		if got := f.Name + " from " + strings.Join(reads, ","); got != want {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
}

// The spellings are those of format 1's fingerprints.
func TestSpellingNeverChanges(t *testing.T) {
	for _, line := range strings.Split(strings.TrimSpace(string(testenv.Must(os.ReadFile("testdata/spellings.txt"))(t))), "\n") {
		text, want, _ := strings.Cut(line, " => ")
		if f, err := Lower(text, Scope{Field: field}); err != nil || f.Text != want {
			t.Errorf("%s is spelt %v, %v; want %s", text, f.Expr, err, want)
		}
	}
}

// FuzzFormula checks that no expression panics or gives what is not JSON.
func FuzzFormula(f *testing.F) {
	for _, line := range cases(f) {
		if text, _, ok := strings.Cut(line, " => "); ok {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := evaluate(t, text); err == nil && !json.Valid([]byte(got)) {
			t.Errorf("%s gives %s", text, got)
		}
		_, _ = Lower(text, Scope{Field: field, Group: &Group{}, Random: true})
	})
}
