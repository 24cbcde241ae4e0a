package untyped

import (
	"flag"
	"os"
	"regexp"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

//go:generate go test -run ^TestTheManualListsEveryFunction$ . -update

var update = flag.Bool("update", false, "rewrite the table of functions in docs/expressions.md")

func TestTheManualListsEveryFunction(t *testing.T) {
	const path = "../../docs/expressions.md"
	table := regexp.MustCompile(`(?m)^\| For \| Functions \|\n(\|.*\n)+`)
	page := string(testenv.Must(os.ReadFile(path))(t))
	if *update {
		testenv.Check(t, os.WriteFile(path, []byte(table.ReplaceAllLiteralString(page, Manual())), 0o644))
	} else if table.FindString(page) != Manual() {
		t.Errorf("%s no longer lists the functions; run `make generate`", path)
	}
}
