package manual_test

import (
	"net"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/test/internal/manual"
)

// The walkthroughs are the pages that a reader follows to the letter, and so do the tests.
const (
	tutorial = "docs/tutorial.md"
	recipes  = "docs/recipes/*.md"
)

func isWalkthrough(p manual.Page) bool {
	return p.Name == tutorial || path.Dir(p.Name) == path.Dir(recipes)
}

// pathWith returns the variable PATH with weir and some other folders in front.
func pathWith(t *testing.T, folders ...string) string {
	weir := testenv.Build(t, "github.com/weirstream/weir/cmd/weir")
	return "PATH=" + strings.Join(append(folders, filepath.Dir(weir), os.Getenv("PATH")), ":")
}

// The rest of the tutorial is a test in test/e2e.
func TestTheTutorialUpToTheCluster(t *testing.T) {
	local, _, _ := manual.Read(t, root, tutorial).Around(t, "cluster.sh up")
	manual.NewShell(t, t.TempDir(), pathWith(t)).Follow(local)
}

func TestRecipes(t *testing.T) {
	const startsPostgres = "pg_virtualenv"
	for _, p := range pagesLike(t, recipes) {
		t.Run(path.Base(p.Name), func(t *testing.T) {
			blocks, env := p.Blocks, []string{pathWith(t)}
			if strings.Contains(p.Prose, startsPostgres) {
				before, _, after := p.Around(t, startsPostgres)
				blocks, env = slices.Concat(before, after), postgresEnv(t)
			}
			manual.NewShell(t, t.TempDir(), env...).Follow(blocks)
		})
	}
}

// postgresEnv names a new database as pg_virtualenv would, which only Debian has. Its psql is the one beside the server.
func postgresEnv(t *testing.T) []string {
	database := testenv.Postgres(t)
	host, port, err := net.SplitHostPort(database.Server.Address)
	testenv.Check(t, err)
	programs := filepath.Dir(testenv.Must(filepath.EvalSymlinks(testenv.Binary(t, "postgres")))(t))
	env := []string{
		pathWith(t, programs), "PGHOST=" + host, "PGPORT=" + port, "PGDATABASE=" + database.Name,
		"PGUSER=" + testenv.PostgresUser, "PGPASSWORD=" + testenv.PostgresPassword, "PSQLRC=" + os.DevNull,
	}
	if unpacked, _, isUnpacked := strings.Cut(programs, "/debian/postgres/"); isUnpacked {
		env = append(env, "LD_LIBRARY_PATH="+unpacked+"/debian/postgres/lib")
	}
	return env
}
