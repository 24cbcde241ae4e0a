package jobtest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/weirstream/weir/internal/testenv"
)

var update = flag.Bool("update", false, "write the outcomes into the archives")

const samples = "../../config/samples"

func TestEverySampleHasCasesThatPass(t *testing.T) {
	var tested []string
	for _, path := range testenv.Must(Find(samples))(t) {
		tested = append(tested, jobBeside(path))
		for _, result := range testenv.Must(Run(path, Options{}))(t) {
			if result.Faults != nil {
				t.Errorf("%s: %s", result.Name, strings.Join(result.Faults, "\n"))
			}
		}
	}
	for _, pattern := range []string{"*.*", "*/*.*"} {
		for _, path := range testenv.Must(filepath.Glob(filepath.Join(samples, pattern)))(t) {
			isJob := filepath.Ext(path) == ".sql" || strings.Contains(readText(t, path), "\nkind: StreamJob")
			if isJob && !slices.Contains(tested, path) {
				t.Errorf("%s has no cases", path)
			}
		}
	}
}

func readText(t *testing.T, path string) string {
	t.Helper()
	return string(testenv.Must(os.ReadFile(path))(t))
}

func report(path string, options Options) (text string) {
	results, err := Run(path, options)
	if err != nil {
		return fmt.Sprintln("error:", err)
	}
	for _, result := range results {
		verdict := "ok"
		if result.Updated {
			verdict = "updated"
		} else if result.Faults != nil {
			verdict = "FAIL"
		}
		text += strings.Join(append([]string{verdict + ": " + result.Name}, result.Faults...), "\n") + "\n"
	}
	return text
}

// TestArchives runs the files of testdata/*.txtar. After each NAME.test.yaml, NAME.report has its report,
// and NAME.updated, if there is one, the report of an update and then the file that it leaves.
func TestArchives(t *testing.T) {
	for _, path := range testenv.Must(filepath.Glob("testdata/*.txtar"))(t) {
		t.Run(path, func(t *testing.T) {
			path := testenv.Must(filepath.Abs(path))(t)
			archive := testenv.Must(txtar.ParseFile(path))(t)
			t.Chdir(t.TempDir())
			for i, f := range archive.Files {
				cases := strings.TrimSuffix(f.Name, filepath.Ext(f.Name)) + suffix
				got := string(f.Data)
				switch filepath.Ext(f.Name) {
				case ".report":
					got = report(cases, Options{})
				case ".updated":
					got = report(cases, Options{Update: true})
					got += readText(t, cases)
				default:
					testenv.Check(t, os.WriteFile(f.Name, f.Data, 0o600))
				}
				if got != string(f.Data) && !*update {
					t.Errorf("%s is\n%s\nwant\n%s", f.Name, got, f.Data)
				}
				archive.Files[i].Data = []byte(got)
			}
			if *update {
				testenv.Check(t, os.WriteFile(path, txtar.Format(archive), 0o600))
			}
		})
	}
}

func TestAnUpdateKeepsAFileAsWindowsSavesIt(t *testing.T) {
	t.Chdir(t.TempDir())
	const before = "\uFEFFcases:\r\n  - name: één\r\n    expect:\r\n      result:\r\n        - {v: 1} # one\r\n"
	testenv.Check(t, os.WriteFile("a.sql", []byte("SELECT 2 AS v"), 0o600))
	testenv.Check(t, os.WriteFile("a.test.yaml", []byte(before), 0o600))
	testenv.Must(Run("a.test.yaml", Options{Update: true}))(t)
	if got, want := readText(t, "a.test.yaml"), strings.Replace(before, "v: 1", "v: 2", 1); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAJobStandsForItsCases(t *testing.T) {
	for job, want := range map[string]string{
		"orders.yaml": "orders.test.yaml", "orders.sql": "orders.sql.test.yaml", "postgres.sql": "postgres.test.yaml",
	} {
		got := testenv.Must(Find(samples + "/" + job))(t)
		if !slices.Equal(got, []string{samples + "/" + want}) {
			t.Errorf("%s has the cases %q, want %s", job, got, want)
		}
	}
	_, err := Find(t.TempDir())
	testenv.WantError(t, err, "has no file whose name ends in .test.yaml")
}

func TestAMisnamedFileOfCasesIsNotOverlooked(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"a.test.yaml", "b.test.yml"} {
		if err := os.WriteFile(filepath.Join(folder, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	_, err := Find(folder)
	testenv.WantError(t, err, "rename "+filepath.Join(folder, "b.test.yml"))
}
