//go:build linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

func TestOnlyTheWorkerIsServedHere(t *testing.T) {
	entrypoint := testenv.Build(t, "github.com/weirstream/weir/cmd/weir-entrypoint", "-ldflags=-s -w")
	testenv.Check(t, os.WriteFile(filepath.Join(filepath.Dir(entrypoint), "weir"), []byte("#!/bin/sh\necho \"weir got $*\"\n"), 0o700))
	for args, want := range map[string]string{
		"worker":         "a worker is started by the operator",
		"worker --help":  "weir got worker --help",
		"state copy a b": "weir got state copy a b",
	} {
		command := exec.Command(entrypoint, strings.Fields(args)...)
		command.Env = []string{"AWS_ENDPOINT_URL=http://127.0.0.1:1", "AWS_ACCESS_KEY_ID=unused", "AWS_SECRET_ACCESS_KEY=unused"}
		if out, err := command.CombinedOutput(); !strings.Contains(string(out), want) {
			t.Errorf("%s: got %q and %v, want %q", args, out, err, want)
		}
	}
}

// What remains of Kubernetes is its notation for sizes, and its rules for names.
func TestNoKubernetesAPIIsLinked(t *testing.T) {
	unwanted := regexp.MustCompile(`^k8s.io/(api/|client-go/|apimachinery/pkg/(apis/|runtime$))|/controller-runtime`)
	packages, err := exec.Command("go", "list", "-deps", ".").Output()
	testenv.Check(t, err)
	for name := range strings.FieldsSeq(string(packages)) {
		if unwanted.MatchString(name) {
			t.Errorf("every worker would carry %s", name)
		}
	}
}
