package manual_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

// TestGoBlocksCompile builds each block as a package that exists only in an overlay.
func TestGoBlocksCompile(t *testing.T) {
	surroundings, scratch := read(t, "testdata/surroundings.go"), t.TempDir()
	overlay := map[string]string{}
	var packages []string
	for _, p := range pages(t) {
		for _, b := range p.Blocks {
			if b.Language != "go" {
				continue
			}
			source := "\n//line " + b.At + "\n" + b.Text
			switch {
			case strings.HasPrefix(b.Text, "package "):
			case strings.HasPrefix(b.Text, "func "), strings.HasPrefix(b.Text, "type "):
				source = surroundings + source
			default:
				for _, name := range found(`(?m)^(\w+) :=`, b.Text) {
					source += "_ = " + name + "\n"
				}
				source = surroundings + "\nfunc _() {" + source + "}\n"
			}
			name := fmt.Sprint("block", len(packages))
			packages = append(packages, "./"+name)
			overlay[name+"/block.go"] = write(t, filepath.Join(scratch, name), source)
		}
	}
	if len(packages) == 0 {
		t.Fatal("the manual has no block of Go")
	}
	path := write(t, filepath.Join(scratch, "overlay.json"), string(testenv.Must(json.Marshal(object{"Replace": overlay}))(t)))
	output(t, command(t, ".", append([]string{"go", "build", "-overlay", path}, packages...)...))
}
