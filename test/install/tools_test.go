// Package install_test checks what users install: the kustomize configuration, the Helm chart,
// and the files for Argo CD, Prometheus and Grafana.
package install_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/weirstream/weir/internal/testenv"
)

// root is the repository's.
const root = "../.."

// patience is how long a loaded machine may take.
const patience = 2 * time.Minute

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

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, path))
	testenv.Check(t, err)
	return string(text)
}

// parse reads a YAML or JSON file.
func parse[T any](t *testing.T, path string) (v T) {
	t.Helper()
	testenv.Check(t, yaml.Unmarshal([]byte(read(t, path)), &v))
	return v
}
