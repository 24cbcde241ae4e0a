//go:build install

package manual_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/test/internal/manual"
)

// snapshot returns a new repository with the files of the last commit. A clone of a shallow checkout could not be fetched from.
func snapshot(t *testing.T) string {
	dir, archive := t.TempDir(), filepath.Join(t.TempDir(), "files.tar")
	output(t, command(t, root, "git", "archive", "--output", archive, "HEAD"))
	output(t, command(t, dir, "tar", "-xf", archive))
	for _, args := range []string{"init --quiet", "add --all --force", "commit --quiet --message snapshot"} {
		git := command(t, dir, strings.Fields("git -c user.name=test -c user.email=test@localhost "+args)...)
		git.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
		output(t, git)
	}
	return dir
}

func TestTheArchiveRunsTheReadmesJobs(t *testing.T) {
	checkout, dir := snapshot(t), t.TempDir()
	output(t, command(t, checkout, "make", "dist"))
	output(t, command(t, dir, "tar", "--strip-components=1", "-xzf", testenv.Must(filepath.Glob(checkout + "/dist/*.tar.gz"))(t)[0]))
	testenv.Check(t, os.RemoveAll(checkout))
	runReadmesJobs(t, dir, "config/samples/orders.sql", "shops.sql")

	if help := output(t, command(t, dir, "./kubectl-weir", "--help")); !strings.Contains(help, "kubectl weir") {
		t.Errorf("the plugin's help is %q", help)
	}
	if choices := output(t, command(t, dir, "./kubectl_complete-weir", "save")); !strings.HasPrefix(choices, "savepoint") {
		t.Errorf("the plugin completes save to %q", choices)
	}
}

func TestGoInstallRunsTheReadmesJob(t *testing.T) {
	const module = "github.com/weirstream/weir"
	checkout, dir := snapshot(t), t.TempDir()
	commit := strings.TrimSpace(output(t, command(t, checkout, "git", "rev-parse", "HEAD")))
	downloads := strings.TrimSpace(output(t, command(t, root, "go", "env", "GOMODCACHE"))) + "/cache/download"

	// Weir comes from the snapshot and the rest from the module cache, which stays as it is. No host is asked.
	install := command(t, dir, "go", "install", "-trimpath", "-modcacherw", module+"/cmd/weir@"+commit)
	install.Env = append(os.Environ(), "GOBIN="+dir, "GOMODCACHE="+t.TempDir(), "GOPROXY=file://"+downloads, "GONOPROXY="+module, "GOSUMDB=off",
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+checkout+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	output(t, install)
	testenv.Check(t, os.RemoveAll(checkout))
	runReadmesJobs(t, dir, "shops.sql")
}

// runReadmesJobs runs the README's command for each manifest, in a folder with nothing but what was installed and what the README says to save.
func runReadmesJobs(t *testing.T, dir string, manifests ...string) {
	testenv.MinIO(t).Setenv(t)
	r := &reader{page: manual.Read(t, root, "README.md"), weir: filepath.Join(dir, "weir"), dir: dir}
	var commands [][]string
	for _, b := range r.page.Blocks {
		switch b.Language {
		case "sql":
			r.save(t, b)
		case "sh":
			commands = append(commands, r.commands(t, b)...)
		}
	}
	for _, manifest := range manifests {
		i := slices.IndexFunc(commands, func(words []string) bool { return slices.Equal(words, []string{"weir", "run", manifest}) })
		if i < 0 {
			t.Fatalf("the README does not run %s", manifest)
		}
		r.printed = nil
		if r.runWeir(t, commands[i][1:]); !strings.HasPrefix(*r.printed, "{") {
			t.Errorf("%s printed no record, but %q", manifest, *r.printed)
		}
	}
}
