//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/test/internal/manual"
)

const root = "../.."

// weirBinary returns the command that `make image` has built for the image.
func weirBinary(t *testing.T) string {
	return testenv.Must(filepath.Abs(filepath.Join(root, "bin", "linux-"+runtime.GOARCH, "weir")))(t)
}

// The tutorial uses the namespace default and the bucket tour, so it runs once on a cluster.
func TestTheTutorial(t *testing.T) {
	t.Parallel()
	checkout := t.TempDir()
	testenv.Check(t, os.CopyFS(filepath.Join(checkout, "config"), os.DirFS(filepath.Join(root, "config"))))
	shell := manual.NewShell(t, checkout, "PATH="+filepath.Dir(weirBinary(t))+":"+os.Getenv("PATH"))

	// `make e2e` has done what the block between these two parts does.
	local, _, inCluster := manual.Read(t, root, "docs/tutorial.md").Around(t, "cluster.sh up")
	shell.Follow(local)
	shell.Follow(inCluster)
}
