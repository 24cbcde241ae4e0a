package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// programs maps the name that a break is reported under to a main package. Any job stands for all: the flags that
// they share come from stream.Main.
var programs = map[string]string{"weir": "./cmd/weir", "a Go job": "./examples/dedupe"}

// flags says of each flag, spelt with its dashes, whether it takes a value.
type flags map[string]bool

var (
	// flagLine matches how both cobra and the flag package list a flag. Its usage follows two spaces or a tab.
	flagLine = regexp.MustCompile(`^ {2,6}(?:(-\w), )?(--?\w[\w-]*)( \S)?`)
	heading  = regexp.MustCompile(`^\S.*:$`)
)

// loadCommands builds a tree's programs, and reads every command's flags from its help.
func loadCommands(tree string) (map[string]flags, error) {
	dir, err := os.MkdirTemp("", "apicheck-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // the verdict does not depend on it
	commands := map[string]flags{}
	for name, pkg := range programs {
		binary := filepath.Join(dir, filepath.Base(pkg))
		build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, pkg)
		build.Dir, build.Stderr = tree, os.Stderr
		if err := build.Run(); err != nil {
			return nil, fmt.Errorf("cannot build %s in %s: %w", pkg, tree, err)
		}
		if err := readHelp(commands, name, []string{binary}); err != nil {
			return nil, err
		}
	}
	return commands, nil
}

// readHelp adds the command that words start, under its name and its aliases, and all commands below it.
func readHelp(commands map[string]flags, name string, words []string) error {
	help, err := exec.Command(words[0], slices.Concat(words[1:], []string{"--help"})...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s has no help: %w\n%s", name, err, help)
	}
	found, section := flags{}, ""
	commands[name] = found
	for line := range strings.SplitSeq(string(help), "\n") {
		switch {
		case heading.MatchString(line):
			section = line
		case !strings.HasPrefix(line, "  "):
		case strings.HasSuffix(section, "Commands:"):
			below := strings.Fields(line)[0]
			if err := readHelp(commands, name+" "+below, slices.Concat(words, []string{below})); err != nil {
				return err
			}
		case section == "Aliases:":
			parent := name[:strings.LastIndex(name, " ")+1]
			for alias := range strings.SplitSeq(strings.TrimSpace(line), ", ") {
				commands[parent+alias] = found
			}
		case strings.HasSuffix(section, "Flags:") || strings.HasPrefix(section, "Usage of "):
			found.add(line)
		}
	}
	return nil
}

func (f flags) add(line string) {
	match := flagLine.FindStringSubmatch(line)
	if match == nil {
		return
	}
	short, long, takesValue := match[1], match[2], match[3] != ""
	f[long] = takesValue
	if short != "" {
		f[short] = takesValue
	}
}

func flagBreaks(was, now flags) (breaks []string) {
	for name, tookValue := range was {
		switch takesValue, kept := now[name]; {
		case !kept:
			breaks = append(breaks, "flag "+name+" removed")
		case takesValue != tookValue:
			breaks = append(breaks, "flag "+name+" changed in whether it takes a value")
		}
	}
	return breaks
}
