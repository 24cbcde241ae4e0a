// Command apicheck fails if one tree of Weir breaks the Go API, the CRDs or the command lines of another.
// `make check-compat` runs it.
//
//	apicheck RELEASED-TREE TREE
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "apicheck:", err)
		os.Exit(1)
	}
}

func run(trees []string) error {
	if len(trees) != 2 {
		return errors.New("the usage is apicheck RELEASED-TREE TREE")
	}
	inGo, goErr := compare(loadGoAPI, goBreaks, trees[0], trees[1])
	inCRDs, crdErr := compare(loadCRDs, crdBreaks, trees[0], trees[1])
	inCommands, commandErr := compare(loadCommands, flagBreaks, trees[0], trees[1])
	var broken error
	if breaks := slices.Concat(inGo, inCRDs, inCommands); len(breaks) > 0 {
		slices.Sort(breaks)
		broken = fmt.Errorf("these changes break what was released; keep the old beside the new:\n  %s", strings.Join(slices.Compact(breaks), "\n  "))
	}
	return errors.Join(goErr, crdErr, commandErr, broken)
}

// compare loads one side of the API from both trees, as parts by name, and lists the breaks in each part.
func compare[T any](load func(tree string) (map[string]T, error), breaks func(was, now T) []string, released, tree string) (all []string, err error) {
	was, err := load(released)
	if err != nil {
		return nil, err
	}
	if len(was) == 0 {
		return nil, fmt.Errorf("%s has nothing to compare with", released)
	}
	now, err := load(tree)
	if err != nil {
		return nil, err
	}
	for name, part := range was {
		found := []string{"removed"}
		if successor, kept := now[name]; kept {
			found = breaks(part, successor)
		}
		for _, text := range found {
			all = append(all, name+": "+text)
		}
	}
	return all, nil
}
