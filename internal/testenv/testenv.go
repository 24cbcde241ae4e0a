// Package testenv gives tests the real programs that Weir works with, and the checks that all of them make.
//
// What it starts or builds is shared by the tests of one test binary, and is gone when that
// binary ends, however it ends. A missing program fails the test; nothing is skipped.
// All functions are safe for parallel tests.
package testenv

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

// Binary returns the path of a program such as kube-apiserver, etcd, kubectl, minio or kcat.
// It looks where hack/tools.sh does: in the user's cache, in KUBEBUILDER_ASSETS, and on PATH.
func Binary(t testing.TB, name string) string {
	t.Helper()
	cache := os.Getenv("XDG_CACHE_HOME")
	if cache == "" {
		cache = filepath.Join(os.Getenv("HOME"), ".cache")
	}
	for _, candidate := range []string{
		filepath.Join(cache, "weir", "tools", name),
		filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), name),
		name,
	} {
		if found, err := exec.LookPath(candidate); err == nil {
			return found
		}
	}
	t.Fatalf("this test needs %s; `hack/tools.sh %[1]s` installs it, and so does `make test`", name)
	return ""
}

var builds sync.Map // import path to func() (string, error)

// Build compiles the command with the given import path, once, and returns its executable.
func Build(t testing.TB, pkg string, flags ...string) string {
	t.Helper()
	build, _ := builds.LoadOrStore(fmt.Sprint(pkg, flags), sync.OnceValues(func() (string, error) {
		dir, err := os.MkdirTemp("", "weir-build-")
		if err != nil {
			return "", err
		}
		if err := untilExit(exec.Command("sh", "-c", `read -r _; rm -rf "$0"`, dir)); err != nil {
			return "", err
		}
		binary := filepath.Join(dir, path.Base(pkg))
		if out, err := exec.Command("go", slices.Concat([]string{"build", "-o", binary}, flags, []string{pkg})...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w\n%s", err, out)
		}
		return binary, nil
	}))
	binary, err := build.(func() (string, error))()
	if err != nil {
		t.Fatalf("cannot build %s: %v", pkg, err)
	}
	return binary
}

// freeAddress returns a port of loopback that nothing listens on.
func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// lifelines keeps the pipes of [untilExit] from the garbage collector, which would close them.
var lifelines sync.Map

// untilExit starts a command whose standard input ends when this process does.
func untilExit(cmd *exec.Cmd) error {
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	lifelines.Store(cmd, stdin)
	return cmd.Start()
}

// endHelpers ends the input of all commands that [untilExit] has started.
func endHelpers() {
	for _, stdin := range lifelines.Range {
		_ = stdin.(io.Closer).Close() // the end of this process does the same
	}
}
