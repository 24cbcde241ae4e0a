// Package manual reads the manual's pages for tests, and follows a tutorial or a recipe in a real shell.
// docs/contributing.md lists the rules. Its functions fail the test, so call them from the test's goroutine.
package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

// A Page is a file of Markdown.
type Page struct {
	// Name is the path from the top of the checkout.
	Name   string
	Prose  string
	Blocks []Block
}

// A Block is a fenced part of a page.
type Block struct {
	// At is the page and the first line, as in docs/cli.md:12.
	At, Language, Text string
	// Lead is the prose since the block before.
	Lead string
}

// Read reads a page of the checkout at root.
func Read(t *testing.T, root, name string) Page {
	p := Page{Name: name}
	text := testenv.Must(os.ReadFile(filepath.Join(root, name)))(t)
	var open *Block
	var lead, indent string
	for i, line := range slices.Collect(strings.Lines(string(text))) {
		language, fence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case fence && open == nil:
			open = &Block{At: fmt.Sprint(name, ":", i+2), Language: language, Lead: lead}
			indent, _, _ = strings.Cut(line, "`")
		case fence:
			p.Blocks, open, lead = append(p.Blocks, *open), nil, ""
		case open != nil:
			open.Text += strings.TrimPrefix(line, indent)
		default:
			p.Prose, lead = p.Prose+line, lead+line
		}
	}
	if open != nil {
		t.Fatalf("%s: the block never ends", open.At)
	}
	return p
}

// Around returns the blocks before the first that has a command, that block, and those after it.
func (p Page) Around(t *testing.T, command string) (before []Block, at Block, after []Block) {
	i := slices.IndexFunc(p.Blocks, func(b Block) bool { return strings.Contains(b.Text, command) })
	if i < 0 {
		t.Fatalf("%s has no command %q", p.Name, command)
	}
	return p.Blocks[:i], p.Blocks[i], p.Blocks[i+1:]
}

// says reports whether the prose before a block has some words, wherever its lines break.
func (b Block) says(words string) bool {
	return strings.Contains(strings.Join(strings.Fields(b.Lead), " "), words)
}
