//go:build linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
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

func TestNoKubernetesClientIsLinked(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", ".").Output()
	testenv.Check(t, err)
	for name := range strings.FieldsSeq(string(packages)) {
		if strings.HasPrefix(name, "k8s.io/client-go/") || strings.HasPrefix(name, "sigs.k8s.io/controller-runtime") {
			t.Errorf("every worker would carry %s", name)
		}
	}
}
