package typed

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

//go:generate go test -run ^TestTheManualListsEveryFunction$ . -update

var update = flag.Bool("update", false, "rewrite the table of functions in docs/sql-functions.md")

func manual() string {
	table := "| For | Functions |\n|---|---|\n"
	for _, topic := range topics {
		var entries []string
		for _, name := range slices.Sorted(maps.Keys(topic.functions)) {
			var forms []string
			for _, o := range topic.functions[name] {
				forms = append(forms, o.usage())
			}
			entries = append(entries, fmt.Sprintf("`%s` %s", strings.ReplaceAll(name, "|", `\|`), strings.Join(forms, " or ")))
		}
		table += fmt.Sprintf("| %s | %s |\n", topic.name, strings.Join(entries, "<br>"))
	}
	return table
}

func TestTheManualListsEveryFunction(t *testing.T) {
	const path = "../../docs/sql-functions.md"
	table := regexp.MustCompile(`(?m)^\| For \| Functions \|\n(\|.*\n)+`)
	page := string(testenv.Must(os.ReadFile(path))(t))
	if *update {
		testenv.Check(t, os.WriteFile(path, []byte(table.ReplaceAllLiteralString(page, manual())), 0o644))
	} else if table.FindString(page) != manual() {
		t.Errorf("%s no longer lists the functions; run `make generate`", path)
	}
}
