package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
)

// public holds the packages of the Go API, and their internal ones.
var public = []string{"./stream/...", "./connectors/...", "./api/..."}

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }

// loadGoAPI reads the compiler's export data, so that the build cache does the work.
func loadGoAPI(tree string) (map[string]*types.Package, error) {
	list := exec.Command("go", append([]string{"list", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, public...)...)
	list.Dir, list.Stderr = tree, os.Stderr
	out, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("cannot build the packages in %s: %w", tree, err)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		exports[path] = file
	}
	openExport := func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) }
	reader := importer.ForCompiler(token.NewFileSet(), "gc", openExport)
	packages := map[string]*types.Package{}
	for path := range exports {
		p, err := reader.Import(path)
		if err != nil {
			return nil, fmt.Errorf("%s in %s: %w", path, tree, err)
		}
		if !isInternal(path) {
			packages[path] = p
		}
	}
	return packages, nil
}

func goBreaks(was, now *types.Package) []string {
	breaks := slices.DeleteFunc(incompatible(was, now), func(message string) bool { return onlyMoves(message, was, now) })
	// apidiff does not look into a type of another package, but an alias makes that a part of this one's API.
	for _, name := range was.Scope().Names() {
		before, after := declaration(was, name), declaration(now, name)
		if before == nil || after == nil || after.Pkg() == now {
			continue
		}
		about := regexp.MustCompile(`^(\(\*)?` + before.Name() + `\b`)
		for _, text := range incompatible(before.Pkg(), after.Pkg()) {
			if about.MatchString(text) {
				breaks = append(breaks, text)
			}
		}
	}
	return breaks
}

func incompatible(was, now *types.Package) (breaks []string) {
	for _, change := range apidiff.Changes(was, now).Changes {
		if !change.Compatible {
			breaks = append(breaks, change.Message)
		}
	}
	return breaks
}

var (
	typeChange    = regexp.MustCompile(`: changed from (.+) to (.+)$`)
	qualifiedName = regexp.MustCompile(`([\w./-]+)\.(\w+)`)
)

// onlyMoves reports whether a type is spelled as before by the API's own names. What those stand for is checked apart.
func onlyMoves(message string, was, now *types.Package) bool {
	change := typeChange.FindStringSubmatch(message)
	return change != nil && byAliases(change[1], was) == byAliases(change[2], now)
}

// byAliases respells a type with the names that p has for other packages' types.
func byAliases(spelled string, p *types.Package) string {
	return qualifiedName.ReplaceAllStringFunc(spelled, func(qualified string) string {
		parts := qualifiedName.FindStringSubmatch(qualified)
		path, name := parts[1], parts[2]
		if moved := declaration(p, name); moved != nil && moved.Pkg().Path() == path && moved.Name() == name {
			return name
		}
		return qualified
	})
}

// declaration returns the type that an exported name stands for, or nil.
func declaration(p *types.Package, name string) *types.TypeName {
	typeName, ok := p.Scope().Lookup(name).(*types.TypeName)
	if !ok || !typeName.Exported() {
		return nil
	}
	if target, ok := types.Unalias(typeName.Type()).(*types.Named); ok && target.Obj().Pkg() != nil {
		return target.Obj()
	}
	return nil
}
