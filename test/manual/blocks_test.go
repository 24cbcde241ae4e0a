package manual_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/sql"
	"github.com/weirstream/weir/test/internal/manual"
)

// A reader follows one page from top to bottom, in a scratch folder.
type reader struct {
	page      manual.Page
	weir, dir string
	// job is the last whole pipeline on the page, which later fragments are parts of.
	job string
	// cases names the last file of cases on the page, whose place later ones take.
	cases string
	// session has the tables and views of the page's SQL so far.
	session *sql.Session
	// database stands for the reader's own, once a command has named that.
	database testenv.Database
	// statement is the last one that psql ran there, and running a job that follows that database.
	statement string
	running   *exec.Cmd
	// printed is the output of the last block, if that ran a command.
	printed *string
}

func newReader(t *testing.T, p manual.Page, weir string) *reader {
	r := &reader{page: p, weir: weir, dir: t.TempDir(), job: plainJob}
	for _, folder := range []string{"config", "charts"} {
		testenv.Check(t, os.CopyFS(filepath.Join(r.dir, folder), os.DirFS(filepath.Join(root, folder))))
	}
	return r
}

func TestEveryBlockIsRunOrChecked(t *testing.T) {
	weir := testenv.Build(t, "github.com/weirstream/weir/cmd/weir")
	startServers(t)
	for _, p := range pages(t) {
		if !isWalkthrough(p) {
			newReader(t, p, weir).follow(t)
		}
	}
}

func (r *reader) follow(t *testing.T) {
	defer r.stopRunning(t)
	for _, b := range r.page.Blocks {
		printed := r.printed
		r.printed = nil
		t.Run(b.At, func(t *testing.T) {
			switch b.Language {
			case "sh":
				r.shell(t, b)
			case "yaml":
				r.yaml(t, b)
			case "sql":
				r.sql(t, b)
			case "go": // TestGoBlocksCompile
			case "json", "text", "":
				if printed != nil && r.running != nil {
					printed = r.awaitRows(t, b)
				}
				checkDisplay(t, b, printed)
			default:
				t.Errorf("there is no rule for a block of %q", b.Language)
			}
		})
	}
}

var input = regexp.MustCompile(`^((\$|weir|kubectl|helm|make|go) [a-z-]|apiVersion:|spec:)`)

// checkDisplay checks a block that shows output or a drawing.
func checkDisplay(t *testing.T, b manual.Block, printed *string) {
	if b.Language == "json" && !strings.Contains(b.Text, "…") {
		for values := json.NewDecoder(strings.NewReader(b.Text)); values.More(); {
			testenv.Check(t, values.Decode(new(json.RawMessage)))
		}
	}
	for line := range strings.Lines(b.Text) {
		if input.MatchString(line) {
			t.Errorf("%q looks like input; mark its block as sh or yaml", line)
		}
		isResult := json.Valid([]byte(line)) || psqlRow.MatchString(line)
		if printed != nil && isResult && !strings.Contains(*printed, line) {
			t.Errorf("the page shows\n%sbut the commands before it printed\n%.2000s", line, *printed)
		}
	}
}

// startServers starts an API server with Weir installed and a MinIO, and points all programs at them.
func startServers(t *testing.T) {
	testenv.MinIO(t).Setenv(t)
	env := &envtest.Environment{UseExistingCluster: new(false), ControlPlaneStartTimeout: patience, ControlPlaneStopTimeout: patience}
	env.ControlPlane.GetAPIServer().Path = testenv.Binary(t, "kube-apiserver")
	// No pod serves the webhook. Going by endpoints, the API server sees that, and does not dial the Service's address.
	env.ControlPlane.GetAPIServer().Configure().Set("enable-aggregator-routing", "true")
	env.ControlPlane.Etcd = &envtest.Etcd{Path: testenv.Binary(t, "etcd")}
	testenv.Must(env.Start())(t)
	t.Cleanup(func() { testenv.Check(t, env.Stop()) })
	home := t.TempDir()
	t.Setenv("KUBECONFIG", write(t, filepath.Join(home, "kubeconfig"), string(env.KubeConfig)))
	t.Setenv("KUBECACHEDIR", home)
	kubectl(t, root, "apply", "--server-side", "-k", "config/default")
	kubectl(t, root, "wait", "--for=condition=Established", "crd", "--all", "--timeout", patience.String())
}

func kubectl(t *testing.T, dir string, args ...string) string {
	t.Helper()
	return output(t, command(t, dir, append([]string{testenv.Binary(t, "kubectl")}, args...)...))
}
