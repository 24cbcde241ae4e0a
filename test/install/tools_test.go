// Package install_test checks what users install: the kustomize configuration, the Helm chart,
// and the files for Argo CD, Prometheus and Grafana.
package install_test

import (
	"bytes"
	"os/exec"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

// root is the repository's.
const root = "../.."

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// try runs a program, and returns its output, or its complaint if it failed.
func try(t *testing.T, program string, args ...string) (string, error) {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), testenv.Binary(t, program), args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return string(out) + stderr.String(), err
	}
	return string(out), nil
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := try(t, program, args...)
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, out)
	}
	return out
}
