package stream_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// goCommand runs the go tool without the network, and returns its standard output.
func goCommand(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Stderr, cmd.Env = dir, &stderr, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}

func TestTheGuidesJobRunsInAModuleOfItsOwn(t *testing.T) {
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	file := func(name string) string {
		data, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	firstBlock := func(language string) string {
		_, rest, found := strings.Cut(file("docs/go-api.md"), "```"+language+"\n")
		if !found {
			t.Fatalf("the guide has no block of %s", language)
		}
		block, _, _ := strings.Cut(rest, "```")
		return block
	}

	// Weir's own requirements stand in for what go mod tidy would fetch.
	dir := t.TempDir()
	for name, text := range map[string]string{"main.go": firstBlock("go"), "go.mod": file("go.mod"), "go.sum": file("go.sum")} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const weir = "github.com/weirstream/weir"
	goCommand(t, dir, "mod", "edit", "-module", "velocity", "-require", weir+"@v0.0.0", "-replace", weir+"="+root)
	if got, want := goCommand(t, dir, "run", "."), firstBlock("json"); got != want {
		t.Errorf("the job printed %q, and the guide says %q", got, want)
	}
}

func TestAJobLinksNothingFromKubernetes(t *testing.T) {
	packages := goCommand(t, "..", "list", "-deps", "./stream/...", "./connectors/...", "./examples/...")
	if !strings.Contains(packages, "weir/statebackend\n") {
		t.Fatalf("the list of packages is not whole:\n%s", packages)
	}
	for name := range strings.FieldsSeq(packages) {
		if strings.Contains(name, "k8s.io/") {
			t.Errorf("a job links %s", name)
		}
	}
}
