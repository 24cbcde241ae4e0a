package types

import (
	"strings"
	"testing"
)

func TestSchemasAreReadAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"id bigint not null,total numeric(10,2),":               "id BIGINT NOT NULL, total DECIMAL(10, 2)",
		"`a b` double precision, \"c\" character varying(5)":    "a b DOUBLE, c VARCHAR(5)",
		"t TIMESTAMP(3) WITH LOCAL TIME ZONE, u timestamp":      "t TIMESTAMP_LTZ(3), u TIMESTAMP(6)",
		"x ARRAY<ROW(sku STRING, n INT)>, m MAP<STRING, BYTES>": "x ARRAY<ROW<sku STRING, n INT>>, m MAP<STRING, BYTES>",
	} {
		if got, err := ParseSchema(text); err != nil || got.String() != want {
			t.Errorf("%s gives %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"id":                                   "expected a type but found the end",
		"id BIGNIT":                            `did you mean "BIGINT"?`,
		"id INT name STRING":                   `expected a comma but found "name"`,
		"a INT PRIMARY KEY":                    "name the key in primaryKey",
		"a INT, primary key (a)":               "name the key in primaryKey",
		"a INT, a INT":                         "declared twice",
		"a DECIMAL(39, 2)":                     "1 to 38 digits",
		"a INT(11)":                            "does not take",
		"a " + strings.Repeat("ARRAY<", 10000): "limit of 32 levels",
	} {
		if _, err := ParseSchema(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s gives %v, want %q", text, err, want)
		}
	}
}
