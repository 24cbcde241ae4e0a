package sql_test

import (
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/iceberg"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/sql"
)

const createLake = "CREATE CATALOG lake WITH ('type' = 'iceberg', 'catalog-type' = 'rest', 'uri' = 'http://127.0.0.1:1');"

func TestCatalogsKeepTheirNamesApart(t *testing.T) {
	describe := func(_ iceberg.Catalog, name iceberg.Name) (iceberg.Schema, error) {
		if name.String() != "shop.old" {
			t.Errorf("the catalog is asked for %v", name)
		}
		id := iceberg.Field{ID: 1, Name: "id", Required: true, Type: iceberg.Type{Kind: iceberg.Long}}
		return iceberg.Schema{Fields: iceberg.Fields{id}, KeyIDs: []int{1}}, nil
	}
	script := testenv.Must(sql.Compile("", createLake+`
		CREATE VIEW t AS SELECT 1 AS n;
		USE CATALOG lake; USE shop;
		CREATE TABLE t (n INT) PARTITIONED BY (bucket(4, n));
		INSERT INTO t SELECT * FROM default_catalog.default_database.t;
		INSERT INTO lake.shop.old SELECT COUNT(*) FROM default_catalog.default_database.t`, sql.Options{Describe: describe}))(t)
	for _, want := range []string{"Iceberg shop.t", "Iceberg shop.old", "upsert sink"} {
		if explained := script.Job.Plan.Explain(); !strings.Contains(explained, want) {
			t.Errorf("the plan lacks %q:\n%s", want, explained)
		}
	}
}

func TestMistakesWithIcebergAreNamed(t *testing.T) {
	const insert = "; INSERT INTO lake.d.t VALUES (1, DATE '2026-01-01')"
	for statements, want := range map[string]string{
		"INSERT INTO lak.d.t VALUES (1)":                                                                       `did you mean "lake"?`,
		"CREATE CATALOG c WITH ('type' = 'iceberg', 'catalog-type' = 'hive')":                                  "use one of rest",
		"CREATE CATALOG c WITH ('type' = 'iceberg', 'url' = 'x')":                                              "did you mean 'uri'?",
		"DROP TABLE lake.d.t":                                                                                  "drops no Iceberg table",
		"CREATE TABLE lake.d.t (id INT PRIMARY KEY NOT ENFORCED, d DATE) PARTITIONED BY (day(d))" + insert:     `lacks the column "d"`,
		"CREATE TABLE lake.d.t (id INT, d DATE) WITH ('write.upsert.enabled' = 'true')" + insert:               "needs a PRIMARY KEY",
		"CREATE TABLE lake.d.t (id INT, d DATE) PARTITIONED BY (day(d)) WITH ('connector' = 'print')" + insert: "only an Iceberg table",
		"CREATE TABLE lake.d.t (n BIGINT); INSERT INTO lake.d.t SELECT COUNT(*) FROM (VALUES (1), (2))":        "give it a PRIMARY KEY",
	} {
		_, err := sql.Compile("", createLake+statements, sql.Options{})
		testenv.WantError(t, err, want)
	}
}
