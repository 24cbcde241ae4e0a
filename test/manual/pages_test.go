// Package manual_test runs or checks every fenced block, link and cited name in README.md and docs/.
// A block or command that fits no rule fails. docs/contributing.md lists the rules.
package manual_test

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/test/internal/manual"
)

const (
	root = "../.."
	// patience bounds waits that end soon unless something is broken.
	patience = 10 * time.Minute
)

func pages(t *testing.T) []manual.Page {
	return pagesLike(t, "README.md", "docs/*.md", recipes)
}

func pagesLike(t *testing.T, patterns ...string) (all []manual.Page) {
	for _, pattern := range patterns {
		names := testenv.Must(fs.Glob(os.DirFS(root), pattern))(t)
		if len(names) == 0 {
			t.Fatalf("no page is like %s", pattern)
		}
		for _, name := range names {
			all = append(all, manual.Read(t, root, name))
		}
	}
	return all
}

func read(t *testing.T, path string) string {
	t.Helper()
	return string(testenv.Must(os.ReadFile(path))(t))
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	testenv.Check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func command(t *testing.T, dir string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir = dir
	return cmd
}

// output runs a command that must succeed, and returns its standard output.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return string(out)
}
