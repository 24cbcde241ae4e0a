// Command crdref writes the reference of Weir's resources from their CRDs: crdref CRD-FOLDER PAGE.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "crdref:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 2 {
		return errors.New("the usage is `crdref CRD-FOLDER PAGE`")
	}
	text, err := reference(args[0])
	if err != nil {
		return err
	}
	return os.WriteFile(args[1], []byte(text), 0o644)
}

const introduction = `<!-- Written by hack/crdref from config/crd. Edit the comments in api/v1alpha1, then run make generate. -->

# CRD reference

Every field of [StreamJob](#streamjob) and [Savepoint](#savepoint). ` + "`kubectl explain streamjob.spec`" + ` gives the same text.

A *duration* is written as in Go, with ` + "`d` for 24 hours: `500ms`, `1h30m`, `7d`. A *quantity* is written as in Kubernetes: `256Mi`, `\"0.4\"`." + `
`

func reference(folder string) (string, error) {
	files, err := filepath.Glob(filepath.Join(folder, "weirstream.io_*.yaml"))
	if err != nil || len(files) == 0 {
		return "", fmt.Errorf("%s holds no CRD", folder)
	}
	p := page{}
	p.WriteString(introduction)
	for _, file := range slices.Backward(files) { // StreamJob first
		data, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		var crd apiextensions.CustomResourceDefinition
		if err := yaml.Unmarshal(data, &crd); err != nil {
			return "", fmt.Errorf("%s: %w", file, err)
		}
		for _, version := range crd.Spec.Versions {
			p.kind(crd.Spec, version)
		}
	}
	return p.String(), nil
}
