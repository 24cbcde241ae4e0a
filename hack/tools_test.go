// Package hack_test tests the scripts in this folder.
package hack_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

const (
	testedKubectl = "Client Version: v1.34.3"
	olderKubectl  = "Client Version: v1.32.4-dispatcher"
)

// fakeConda installs a kubectl that says where it came from.
const fakeConda = `while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin"
printf '#!/bin/sh\necho conda ` + testedKubectl + `\n' >"$2/bin/kubectl"
chmod +x "$2/bin/kubectl"`

func writeProgram(t *testing.T, dir, name, script string) {
	t.Helper()
	testenv.Check(t, os.MkdirAll(dir, 0o755))
	testenv.Check(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
}

func TestToolsTakesOnlyTestedVersions(t *testing.T) {
	for name, tc := range map[string]struct {
		// has maps a folder to what the kubectl in it prints.
		has  map[string]string
		want string
	}{
		"the tested one on PATH":     {map[string]string{"first": testedKubectl}, "first"},
		"another on PATH":            {map[string]string{"first": olderKubectl}, "conda"},
		"one that only begins alike": {map[string]string{"first": testedKubectl + "0"}, "conda"},
		"a release candidate":        {map[string]string{"first": testedKubectl + "-rc.1"}, "conda"},
		"the tested one further on":  {map[string]string{"first": olderKubectl, "second": testedKubectl}, "second"},
		"another among the assets":   {map[string]string{"assets": olderKubectl, "first": testedKubectl}, "first"},
		"another in the cache":       {map[string]string{"weir/tools": olderKubectl}, "conda"},
		"the tested one in the cache": {
			map[string]string{"weir/tools": testedKubectl, "first": testedKubectl}, "weir/tools",
		},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			for folder, version := range tc.has {
				writeProgram(t, filepath.Join(home, folder), "kubectl", "echo "+folder+" "+version)
			}
			// The script sees the system's programs that it needs, and none that could install anything.
			system := filepath.Join(home, "system")
			writeProgram(t, system, "micromamba", fakeConda)
			for _, program := range strings.Fields("bash awk tr mkdir rm ln dirname chmod") {
				testenv.Check(t, os.Symlink(testenv.Must(exec.LookPath(program))(t), filepath.Join(system, program)))
			}
			script := exec.Command("./tools.sh", "kubectl")
			script.Env = []string{
				fmt.Sprintf("PATH=%[1]s/weir/tools:%[1]s/first:%[1]s/second:%[1]s/system", home),
				"XDG_CACHE_HOME=" + home, "KUBEBUILDER_ASSETS=" + home + "/assets",
			}
			if out, err := script.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			got := testenv.Must(exec.Command(filepath.Join(home, "weir/tools/kubectl")).Output())(t)
			if want := tc.want + " " + testedKubectl + "\n"; string(got) != want {
				t.Errorf("the cache's kubectl says %q, want %q", got, want)
			}
		})
	}
}
