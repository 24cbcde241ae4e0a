// Package manual_test runs or checks every fenced block, link and cited name in README.md and docs/.
// A block or command that fits no rule fails. docs/contributing.md lists the rules.
package manual_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
)

const (
	root = "../.."
	// patience bounds waits that end soon unless something is broken.
	patience = 10 * time.Minute
)

type page struct {
	// name is the path from the top of the checkout.
	name   string
	prose  string
	blocks []block
}

type block struct {
	// at is the page and the first line, as in docs/cli.md:12.
	at, language, text string
	// lead is the prose since the block before.
	lead string
}

func pages(t *testing.T) (all []page) {
	all = append(all, readPage(t, "README.md"))
	for _, path := range testenv.Must(filepath.Glob(root + "/docs/*.md"))(t) {
		all = append(all, readPage(t, "docs/"+filepath.Base(path)))
	}
	return all
}

func readPage(t *testing.T, name string) page {
	p := page{name: name}
	var open *block
	var lead, indent string
	for i, line := range slices.Collect(strings.Lines(read(t, filepath.Join(root, name)))) {
		language, fence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case fence && open == nil:
			open = &block{at: fmt.Sprint(name, ":", i+2), language: language, lead: lead}
			indent, _, _ = strings.Cut(line, "`")
		case fence:
			p.blocks, open, lead = append(p.blocks, *open), nil, ""
		case open != nil:
			open.text += strings.TrimPrefix(line, indent)
		default:
			p.prose, lead = p.prose+line, lead+line
		}
	}
	if open != nil {
		t.Fatalf("%s: the block never ends", open.at)
	}
	return p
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
