package postgres_test

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/connectors/generator"
	"github.com/weirstream/weir/connectors/postgres"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

func sinkTo[T any](db testenv.Database, table string, key ...string) stream.Sink[T] {
	return postgres.Sink[T](postgres.SinkConfig{Database: postgres.Database{URL: db.URL}, Table: table, Key: key})
}

func listed[T any](job *stream.Job, records []T) stream.Stream[T] {
	source := generator.Source(func(i int64) T { return records[i] }, generator.Count(int64(len(records))))
	return stream.Read(job, "in", source)
}

func writeAll[T any](t *testing.T, sink stream.Sink[T], records ...T) error {
	return stream.Run(t.Context(), func(job *stream.Job) { stream.Write(listed(job, records), "out", sink) })
}

func wantTable(t *testing.T, db testenv.Database, query string, want ...string) {
	t.Helper()
	if got := db.Rows(t, query); !slices.Equal(got, want) {
		t.Fatalf("%s gives %q, want %q", query, got, want)
	}
}

func wantNoStages(t *testing.T, db testenv.Database) {
	t.Helper()
	wantTable(t, db, "SELECT tablename FROM pg_tables WHERE schemaname = 'weir_sink'", "commits")
}

type item struct {
	ID   int64
	Name *string
	Gone bool `db:"-"`
}

func (i item) Deleted() bool { return i.Gone }

func named(id int64, name string) item { return item{ID: id, Name: &name} }

func TestStructsBecomeRowsAndTextStaysData(t *testing.T) {
	type mood string
	type stamped struct{ CreatedAt time.Time }
	type record struct {
		stamped
		Text   string  `db:"a \"b\"; --"`
		Price  float64 `json:"cost,omitempty"`
		Tags   []string
		Blob   []byte
		Doc    map[string]int
		Raw    json.RawMessage
		Mood   mood
		Absent *int
	}
	db := testenv.Postgres(t)
	db.Exec(t, `CREATE TYPE mood AS ENUM ('fine'); CREATE SCHEMA "My shop";
		CREATE TABLE "My shop"."x'); DROP TABLE y; --" (id serial, created_at timestamptz, "a ""b""; --" text,
			cost numeric(6, 2), tags text[], blob bytea, doc jsonb, raw json, mood mood, absent int)`)
	const text = "\\.\n\t\\N\r'); DROP TABLE y; -- ü"
	testenv.Check(t, writeAll(t, sinkTo[record](db, `My shop.x'); DROP TABLE y; --`), record{
		stamped: stamped{time.Date(2026, 3, 1, 12, 0, 0, 5000, time.FixedZone("", 3600))}, Text: text, Price: 1.5,
		Tags: []string{"a,b", "NULL"}, Blob: []byte{0, '\\'}, Doc: map[string]int{"a": 1}, Raw: []byte(`[1]`), Mood: "fine",
	}))
	wantTable(t, db, `TABLE "My shop"."x'); DROP TABLE y; --"`,
		`1|2026-03-01 11:00:00.000005+00|`+text+`|1.50|{"a,b","NULL"}|\x005c|{"a": 1}|[1]|fine|NULL`)
	wantNoStages(t, db)
}

func TestMistakesAreNamed(t *testing.T) {
	db := testenv.Postgres(t)
	for name, tc := range map[string]struct {
		columns string
		key     []string
		records []item
		want    []string
	}{
		"no table":     {want: []string{"has no table no table"}},
		"no column":    {columns: "id int, title text", want: []string{`has no column "Name"; it has id, title`}},
		"a wrong type": {columns: "id date, name text", want: []string{"ID is a int64", `"id" of type date`}},
		"no index":     {columns: "id int, name text", key: []string{"id"}, want: []string{"no primary key or unique index"}},
		"no value":     {columns: "id int, name text, size int NOT NULL", want: []string{`"size"`, "no field for it"}},
		"a long value": {
			columns: "id int, name varchar(3)", records: []item{named(1, "a"), named(2, "long")},
			want: []string{`row (id="2", name="long")`, `column "name"`, "too long"},
		},
		"a null": {
			columns: "id int, name text NOT NULL", records: []item{{ID: 7}}, want: []string{`(id="7", name=null)`, "not-null"},
		},
		"a check": {
			columns: "id int CONSTRAINT positive CHECK (id > 0), name text", records: []item{named(-1, "a")},
			want: []string{`(id="-1", name="a")`, `relation "a check" violates check constraint "positive"`},
		},
		"a null key": {
			columns: "id int, name text UNIQUE", key: []string{"name"}, records: []item{{ID: 7}},
			want: []string{`"name" is missing or null`, `id="7"`},
		},
		"a deletion": {columns: "id int, name text", records: []item{{Gone: true}}, want: []string{"give it a key"}},
	} {
		t.Run(name, func(t *testing.T) {
			if tc.columns != "" {
				db.Exec(t, fmt.Sprintf("CREATE TABLE %q (%s)", name, tc.columns))
			}
			err := writeAll(t, sinkTo[item](db, name, tc.key...), append(tc.records, named(9, "z"))...)
			testenv.WantError(t, err, append(tc.want, `sink "out"`)...)
		})
	}
	wantNoStages(t, db)
}

func TestAWrongPasswordIsNotShown(t *testing.T) {
	db := testenv.Postgres(t)
	db.URL = strings.Replace(db.URL, testenv.PostgresPassword, "hunter2", 1)
	err := writeAll(t, sinkTo[item](db, "items"), item{})
	if testenv.WantError(t, err, "password authentication failed"); strings.Contains(err.Error(), "hunter2") {
		t.Error(err)
	}
}

func TestABrokenConstraintHoldsBackAllSinksUntilItIsMended(t *testing.T) {
	db := testenv.Postgres(t)
	db.Exec(t, `CREATE TABLE log (id int, name text); CREATE TABLE items (id int PRIMARY KEY, name text);
		INSERT INTO items VALUES (2, 'old')`)
	storage := stream.Storage(t.TempDir())
	define := func(job *stream.Job) {
		in := listed(job, []item{named(1, "a"), named(2, "b")})
		stream.Write(in, "log", sinkTo[item](db, "log"))
		stream.Write(in, "items", sinkTo[item](db, "items"))
	}
	testenv.WantError(t, stream.Run(t.Context(), define, storage), `sink "items"`, "Key (id)=(2) already exists", "stage_")
	wantTable(t, db, "TABLE log")

	db.Exec(t, "DELETE FROM items")
	for range 2 {
		testenv.Check(t, stream.Run(t.Context(), define, storage))
		wantTable(t, db, "SELECT * FROM log UNION ALL TABLE items ORDER BY 1", "1|a", "1|a", "2|b", "2|b")
	}
	wantNoStages(t, db)
}

// counting runs a job that appends 0, 1, 2 and so on, until the table has that many more rows.
func counting(t *testing.T, db testenv.Database, table string, more int, options ...stream.RunOption) error {
	t.Helper()
	size := func() (n int) {
		testenv.Must(fmt.Sscan(db.Rows(t, "SELECT count(*) FROM "+table)[0], &n))(t)
		return n
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended, enough := make(chan error, 1), size()+more
	go func() {
		ended <- stream.Run(ctx, func(job *stream.Job) {
			in := stream.Read(job, "in", generator.Source(func(i int64) item { return item{ID: i} }), stream.RateLimit(2000))
			stream.Write(in, "out", sinkTo[item](db, table))
		}, append(options, stream.CheckpointInterval(50*time.Millisecond))...)
	}()
	for {
		select {
		case err := <-ended:
			return err
		case <-time.After(20 * time.Millisecond):
			if size() >= enough {
				stop()
			}
		}
	}
}

func TestATableThatIsAheadOfTheRestoredStateIsRefused(t *testing.T) {
	db, dir := testenv.Postgres(t), t.TempDir()
	db.Exec(t, "CREATE TABLE items (id int, name text); CREATE TABLE other (LIKE items)")
	first, second := filepath.Join(dir, "first"), filepath.Join(dir, "second")
	fromFirst := stream.FromSavepoint(filepath.Join(first, "default", "job"))
	testenv.Check(t, counting(t, db, "items", 50, stream.Storage(first)))
	testenv.Check(t, counting(t, db, "items", 50, stream.Storage(second), fromFirst, stream.Parallelism(3)))

	const ahead = `the table "public"."items" is ahead`
	testenv.WantError(t, counting(t, db, "items", 50, stream.Storage(first)), ahead, "--accept-destinations")
	testenv.WantError(t, counting(t, db, "items", 50, stream.Storage(t.TempDir()), fromFirst), ahead)
	testenv.Check(t, counting(t, db, "other", 50, stream.Storage(t.TempDir()), fromFirst))
	testenv.Check(t, counting(t, db, "items", 50, stream.Storage(second)))
	wantTable(t, db, "SELECT count(*) - count(DISTINCT id) FROM items", "0")
}

func TestLookupFindsEachKeysRows(t *testing.T) {
	type key struct{ Team string }
	type member struct {
		Name string
		Age  *int
	}
	db := testenv.Postgres(t)
	db.Exec(t, `CREATE TABLE members (team text, name text, age int);
		INSERT INTO members VALUES ('a', 'Ann', 30), ('a', 'Al', NULL), ('"},''', 'Bo', 5); CREATE TABLE found (id int, name text)`)
	teams := []string{"a", `"},'`, "none", "\x00"}
	testenv.Check(t, stream.Run(t.Context(), func(job *stream.Job) {
		in := stream.Read(job, "in", generator.Source(func(i int64) int64 { return i }, generator.Count(4000)))
		config := postgres.LookupConfig{Database: postgres.Database{URL: db.URL}, Table: "members", CacheTTL: time.Hour}
		found := postgres.Lookup(in, "members", config,
			func(i int64) key { return key{teams[i%4]} },
			func(i int64, members []member) item {
				var names []string
				for _, m := range members {
					names = append(names, fmt.Sprint(m.Name, " ", m.Age != nil))
				}
				slices.Sort(names)
				return named(i%4, strings.Join(names, ", "))
			})
		stream.Write(found, "out", sinkTo[item](db, "found"))
	}, stream.Parallelism(2)))
	wantTable(t, db, "SELECT id, name, count(*) FROM found GROUP BY 1, 2 ORDER BY 1",
		"0|Al false, Ann true|1000", "1|Bo true|1000", "2||1000", "3||1000")
}
