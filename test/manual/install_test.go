//go:build install

package manual_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

// clone returns a clone of the last commit.
func clone(t *testing.T) string {
	dir := t.TempDir()
	output(t, command(t, root, "git", "clone", "--quiet", ".", dir))
	return dir
}

func TestTheArchiveRunsTheReadmesJob(t *testing.T) {
	checkout, bin := clone(t), t.TempDir()
	output(t, command(t, checkout, "make", "dist"))
	output(t, command(t, bin, "tar", "-xzf", testenv.Must(filepath.Glob(checkout + "/dist/*.tar.gz"))(t)[0]))
	testenv.Check(t, os.RemoveAll(checkout))
	runReadmesJob(t, filepath.Join(bin, "weir"))
}

func TestGoInstallRunsTheReadmesJob(t *testing.T) {
	const module = "github.com/weirstream/weir"
	checkout, bin := clone(t), t.TempDir()
	commit := strings.TrimSpace(output(t, command(t, checkout, "git", "rev-parse", "HEAD")))
	output(t, command(t, checkout, "git", "branch", "installed"))
	downloads := strings.TrimSpace(output(t, command(t, root, "go", "env", "GOMODCACHE"))) + "/cache/download"

	// Weir comes from the clone and the rest from the module cache, which stays as it is. No host is asked.
	install := command(t, bin, "go", "install", "-trimpath", "-modcacherw", module+"/cmd/weir@"+commit)
	install.Env = append(os.Environ(), "GOBIN="+bin, "GOMODCACHE="+t.TempDir(), "GOPROXY=file://"+downloads, "GONOPROXY="+module, "GOSUMDB=off",
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+checkout+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	output(t, install)
	testenv.Check(t, os.RemoveAll(checkout))
	runReadmesJob(t, filepath.Join(bin, "weir"))
}

// runReadmesJob follows the README up to its first `weir run`, in a folder with nothing but manifests.
func runReadmesJob(t *testing.T, weir string) {
	testenv.MinIO(t).Setenv(t)
	r := newReader(t, readPage(t, "README.md"), weir)
	for _, b := range r.page.blocks {
		if b.language == "yaml" {
			r.save(t, b)
		}
	}
	for _, b := range r.page.blocks {
		if b.language != "sh" {
			continue
		}
		for _, words := range r.commands(t, b) {
			if len(words) > 2 && slices.Equal(words[:2], []string{"weir", "run"}) && r.selfContained(t, words[1:]) {
				if r.runWeir(t, words[1:]); !strings.HasPrefix(*r.printed, "{") {
					t.Errorf("%q printed no record, but %q", words, *r.printed)
				}
				return
			}
		}
	}
	t.Fatal("the README runs no job")
}
