package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

// runState runs a command line in this process, and returns what it printed.
func runState(t *testing.T, line string) (string, error) {
	var out strings.Builder
	root := newRootCommand()
	root.SetArgs(strings.Fields(line)[1:])
	root.SetOut(&out)
	err := root.ExecuteContext(t.Context())
	return out.String(), err
}

// TestInspectingStatePage runs the page's commands, and compares what they print with the blocks that follow them.
func TestInspectingStatePage(t *testing.T) {
	page, err := os.ReadFile("../../docs/inspecting-state.md")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	// Times, IDs and the sizes of files differ from run to run.
	varying := regexp.MustCompile(`(?m)^(Checkpoint|Size|Retained):.*$|[\d.]+ K?i?B\b| +`)
	var printed string
	for _, block := range regexp.MustCompile("(?s)```(\\w*)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		switch language, text := block[1], block[2]; language {
		case "yaml":
			if err := os.WriteFile("shops.yaml", []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		case "sh":
			for line := range strings.Lines(text) {
				if printed, err = runState(t, line); err != nil {
					t.Fatalf("%s: %v", line, err)
				}
			}
		default:
			if varying.ReplaceAllString(printed, "") != varying.ReplaceAllString(text, "") {
				t.Errorf("the page shows\n%sbut the command printed\n%s", text, printed)
			}
		}
	}

	for _, line := range []string{"weir state copy wider clean", "weir state copy wider mixed"} {
		testenv.Must(runState(t, line))(t)
	}
	testenv.Check(t, os.WriteFile("mixed/notes.txt", nil, 0o600))
	for line, want := range map[string]string{
		"weir state delete clean":                       `^deleted the state in .*/clean\n$`,
		"weir state delete mixed":                       `left other files, such as "notes.txt"`,
		"weir state delete --job nope":                  `^nothing is at .*/nope`,
		"weir state delete --job storage/default/shops": `^nothing is at`, // the page has deleted it
	} {
		if got, err := runState(t, line); err != nil || !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s: got %q and %v, want %s", line, got, err, want)
		}
	}

	bucket := testenv.MinIO(t)
	bucket.Setenv(t)
	t.Setenv("AWS_SECRET_ACCESS_KEY", "of another server")
	for _, variable := range bucket.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv("DEST_"+name, value)
	}
	if _, err := runState(t, "weir state copy wider "+bucket.URL+"/copy"); err != nil {
		t.Errorf("with the destination's own variables: %v", err)
	}
}
