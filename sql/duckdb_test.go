//go:build reference

package sql

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

var (
	queryCount = flag.Int("queries", 1000, "how many generated queries to compare with DuckDB")
	firstSeed  = flag.Uint64("seed", 1, "the seed of the first tables and queries")
)

// askDuckDB prints a line for each query that it reads, with the rows between spaces.
const askDuckDB = `
import duckdb, json, sys
db = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
for name in ("added", "changed", "other"):
    db.execute(f"CREATE TABLE {name} (a {sys.argv[1]}, b {sys.argv[1]}, c {sys.argv[1]})")
    for row in map(json.loads, open(name + ".rows")):
        db.execute(f"INSERT INTO {name} VALUES (?, ?, ?)", [row["a"], row["b"], row["c"]])
for query in sys.stdin:
    rows = db.execute(query).fetchall()
    print(*(json.dumps(dict(zip("abc", row)), separators=(",", ":"), default=float) for row in rows))
`

const generatedTables = `
	CREATE TABLE added (a DOMAIN, b DOMAIN, c DOMAIN)
	WITH ('connector' = 'filesystem', 'path' = 'added.rows', 'format' = 'json');
	CREATE TABLE keyed (id INT PRIMARY KEY NOT ENFORCED)
	WITH ('path' = 'changed.events', 'format' = 'debezium-json') LIKE added;
	CREATE VIEW changed AS SELECT a, b, c FROM keyed;
	CREATE VIEW other AS SELECT a, b, c FROM keyed /*+ OPTIONS('path' = 'other.events') */;`

// TestAgainstDuckDB needs python3 with the module duckdb.
func TestAgainstDuckDB(t *testing.T) {
	const queriesPerSeed = 100
	for done := 0; done < *queryCount; done += queriesPerSeed {
		seed := *firstSeed + uint64(done/queriesPerSeed)
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Chdir(t.TempDir())
			g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), domain: domains[seed%uint64(len(domains))]}
			writeTables(t, g)
			queries := make([]string, min(queriesPerSeed, *queryCount-done))
			for i := range queries {
				queries[i] = g.query(i % 3)
			}
			oracle := exec.CommandContext(t.Context(), "python3", "-c", askDuckDB, g.typeName)
			oracle.Stdin, oracle.Stderr = strings.NewReader(strings.Join(queries, "\n")), os.Stderr
			answers := strings.Split(string(testenv.Must(oracle.Output())(t)), "\n")
			for i, query := range queries {
				tables := strings.ReplaceAll(generatedTables, "DOMAIN", g.typeName)
				compareQuery(t, tables, query, 1+i%2*2, parsed(t, strings.Fields(answers[i])))
			}
		})
	}
}

func writeTables(t *testing.T, g *generator) {
	t.Helper()
	files := map[string][]string{}
	for range 9 {
		files["added.rows"] = append(files["added.rows"], "{"+g.cells()+"}")
	}
	files["changed.events"], files["changed.rows"] = g.history()
	files["other.events"], files["other.rows"] = g.history()
	for name, lines := range files {
		if err := os.WriteFile(name, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func compareQuery(t *testing.T, tables, query string, parallelism int, want []string) {
	t.Helper()
	script, err := Compile("", tables+query, Options{})
	var got result
	if err == nil {
		got, err = run(t, script.Job, parallelism)
	}
	if err != nil || !slices.Equal(parsed(t, got.rows), want) {
		t.Errorf("%s\nat parallelism %d gives the error %v and\n%s\nwant\n%s", query, parallelism, err, got.rows, want)
	}
}
