//go:build flink

package sql

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

// TestFlinkAgreesWithTheExamples runs those without a remark on Flink, by sql/flink-sql.sh in WEIR_SHARED.
// It needs Java, and a few minutes: `hack/test-tagged.sh flink`.
func TestFlinkAgreesWithTheExamples(t *testing.T) {
	var batches [][]example
	paragraphs := map[int][]example{}
	for _, e := range examples(t) {
		switch {
		case e.remark != "":
		case strings.HasPrefix(e.outcome, "error: "):
			batches = append(batches, []example{e})
		default:
			paragraphs[e.paragraph] = append(paragraphs[e.paragraph], e)
		}
	}
	batches = slices.AppendSeq(batches, maps.Values(paragraphs))
	dir := t.TempDir()
	args := []string{"--out", dir}
	for i, batch := range batches {
		path := filepath.Join(dir, fmt.Sprint(i, ".sql"))
		testenv.Check(t, os.WriteFile(path, []byte(flinkQuery(batch)), 0o600))
		args = append(args, path)
	}
	// It exits with 1 since some scripts are meant to fail, so its log decides.
	log, exit := exec.CommandContext(t.Context(), filepath.Join(os.Getenv("WEIR_SHARED"), "sql/flink-sql.sh"), args...).
		CombinedOutput()
	for i, batch := range batches {
		status := regexp.MustCompile(fmt.Sprintf(`(?m)^%d\t(ok|failed)\t.*`, i)).FindStringSubmatch(string(log))
		switch {
		case status == nil:
			t.Fatalf("Flink did not run script %d: %v\n%s", i, exit, log)
		case status[1] == "ok":
			compareWithFlink(t, batch, filepath.Join(dir, fmt.Sprint(i, ".jsonl")))
		case !strings.HasPrefix(batch[0].outcome, "error: "):
			t.Errorf("in the batch that starts with %s: %s", batch[0].expression, status[0])
		}
	}
}

// flinkQuery makes each column nullable, since Flink takes some results that are null to be NOT NULL.
func flinkQuery(batch []example) string {
	const form = "CASE WHEN RAND() < 2 THEN CAST((%[1]s) AS STRING) END AS value%[2]d, " +
		"TYPEOF(CASE WHEN RAND() < 2 THEN (%[1]s) END) AS type%[2]d"
	var columns []string
	for i, e := range batch {
		columns = append(columns, fmt.Sprintf(form, e.expression, i))
	}
	return setExampleZone + "SELECT " + strings.Join(columns, ",\n")
}

var (
	textType  = regexp.MustCompile(`(VAR)?CHAR\(\d+\)`)
	bytesType = regexp.MustCompile(`(VAR)?BINARY\(\d+\)`)
)

// withoutLengths leaves out of a type what is not compared: the lengths of text and bytes, and NOT NULL.
func withoutLengths(typeName string) string {
	typeName = strings.NewReplacer(" NOT NULL", "", "`", "").Replace(typeName)
	return bytesType.ReplaceAllString(textType.ReplaceAllString(typeName, "STRING"), "BYTES")
}

func compareWithFlink(t *testing.T, batch []example, path string) {
	t.Helper()
	var columns map[string]*string
	testenv.Check(t, json.Unmarshal(testenv.Must(os.ReadFile(path))(t), &columns))
	for i, e := range batch {
		got := outcomeLine(columns[fmt.Sprint("value", i)], withoutLengths(*columns[fmt.Sprint("type", i)]))
		if withoutLengths(got) != withoutLengths(e.outcome) {
			t.Errorf("%s gives %s in Flink, want %s", e.expression, got, e.outcome)
		}
	}
}
