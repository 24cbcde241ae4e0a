package manual_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/test/internal/manual"
)

// found returns the first group of each match.
func found(pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func TestRelativeLinksLeadSomewhere(t *testing.T) {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, p := range pages(t) {
		prose := regexp.MustCompile("`[^`\n]*`").ReplaceAllString(p.Prose, "")
		for _, link := range found(`(?:\]\(|src=")([^)":]+)[)"]`, prose) {
			path, anchor, _ := strings.Cut(link, "#")
			target := p.Name
			if path != "" {
				target = filepath.Join(filepath.Dir(p.Name), path)
			}
			if _, err := os.Stat(filepath.Join(root, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", p.Name, link)
			} else if anchor != "" && !slices.ContainsFunc(found(`(?m)^#+ (.*)`, manual.Read(t, root, target).Prose), func(heading string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-") == anchor
			}) {
				t.Errorf("%s links to %s, which has no such heading", p.Name, link)
			}
		}
	}
}

func TestCitedTestsExist(t *testing.T) {
	const name = `((?:Test|Benchmark|Fuzz)[A-Z]\w*)`
	var declared []string
	testenv.Check(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, "_test.go") {
			declared = append(declared, found(`(?m)^func `+name, read(t, path))...)
		}
		return err
	}))
	for _, p := range pages(t) {
		for _, cited := range found(`\b`+name, p.Prose) {
			if !slices.Contains(declared, cited) {
				t.Errorf("%s cites %s, which does not exist", p.Name, cited)
			}
		}
		for _, b := range p.Blocks {
			for _, pattern := range found(`-(?:run|bench|fuzz) '?\^?(\w+)`, b.Text) {
				if !slices.ContainsFunc(declared, func(name string) bool { return strings.Contains(name, pattern) }) {
					t.Errorf("%s: no test matches %s", b.At, pattern)
				}
			}
		}
	}
}

func TestCitedMakeTargetsExist(t *testing.T) {
	for _, p := range pages(t) {
		for _, args := range found("`make ([a-z0-9 -]+)[`A-Z]", p.Prose) {
			checkTargets(t, p.Name, strings.Fields(args))
		}
	}
}

func checkTargets(t *testing.T, at string, args []string) {
	rules := read(t, root+"/Makefile")
	for _, path := range testenv.Must(filepath.Glob(root + "/hack/*.mk"))(t) {
		rules += read(t, path)
	}
	for _, arg := range args {
		if !strings.Contains(arg, "=") && !strings.Contains(rules, "\n"+arg+":") {
			t.Errorf("%s: make has no target %s", at, arg)
		}
	}
}
