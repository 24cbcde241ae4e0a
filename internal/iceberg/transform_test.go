package iceberg

import (
	"math/big"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/testenv"
)

// The hashes are those in the appendix of Iceberg's specification.
func TestHashesAreThoseOfTheSpecification(t *testing.T) {
	at := time.Date(2017, 11, 16, 22, 31, 8, 0, time.UTC)
	for _, tc := range []struct {
		kind Kind
		v    Value
		want int32
	}{
		{Int, OfInt(34), 2017239379},
		{Decimal, OfUnscaled(big.NewInt(1420)), -500754589},
		{Date, OfTime(at, Date), -653330422},
		{Time, OfTime(at, Time), -662762989},
		{TimestampTZ, OfTime(at.In(time.FixedZone("", -8*3600)), TimestampTZ), -2047944441},
		{String, OfBytes("iceberg"), 1210000089},
		{UUID, testenv.Must(OfUUID("f79c3e09-677c-4bbd-a479-3f349cb785e7"))(t), 1488055340},
		{Binary, OfBytes("\x00\x01\x02\x03"), -188683207},
	} {
		if got := int32(hash(tc.v, Type{Kind: tc.kind})); got != tc.want {
			t.Errorf("the hash of the %v is %d, want %d", Type{Kind: tc.kind}, got, tc.want)
		}
	}
}

func TestTransformsRoundDown(t *testing.T) {
	justBefore1970 := OfTime(time.Unix(0, -1), TimestampTZ)
	for _, name := range []string{year, month, day, hour} {
		if got := (transform{name: name}).apply(justBefore1970, Type{Kind: TimestampTZ}); got.N != -1 {
			t.Errorf("the %s is %d, want -1", name, got.N)
		}
	}
	if got := (transform{truncate, 10}).apply(OfInt(-1), Type{Kind: Long}); got.N != -10 {
		t.Errorf("-1 is truncated to %d, want -10", got.N)
	}
}

func TestAnUpperBoundIsNeverBelowItsValue(t *testing.T) {
	for _, tc := range []struct {
		kind        Kind
		value, want string
	}{
		{String, "ab", "ab"}, {String, "aüc", "aý"}, {String, "a\U0010FFFFc", "b"}, {String, "a\uD7FFc", "b"},
		{Binary, "a\xffc", "b"}, {Binary, "\xff\xffc", ""},
	} {
		if got := roundedUp(OfBytes(tc.value), Type{Kind: tc.kind}, 2); got.Bytes != tc.want || got.Present != (tc.want != "") {
			t.Errorf("the bound of %q is %+v, want %q", tc.value, got, tc.want)
		}
	}
}

func TestMistakesThatNeedNoCatalogAreFoundWithoutOne(t *testing.T) {
	columns := Fields{{Name: "id", Type: Type{Kind: Long}}, {Name: "at", Type: Type{Kind: Date}}, {Name: "x", Type: Type{Kind: Double}}}
	for want, edit := range map[string]func(*Config){
		"lacks the column \"at\"":      func(c *Config) { c.Key, c.PartitionBy = []string{"id"}, []string{"days(at)"} },
		"cannot find rows by a double": func(c *Config) { c.Key = []string{"x"} },
		"the column is of type date":   func(c *Config) { c.PartitionBy = []string{"hour(at)"} },
		"both year(at) and day(at)":    func(c *Config) { c.PartitionBy = []string{"year(at)", "day(at)"} },
		`partition by "bucket(0,id)"`:  func(c *Config) { c.PartitionBy = []string{"bucket(0", "id)"} },
		"with its namespace":           func(c *Config) { c.Table = Name{"orders"} },
		"that of a REST catalog":       func(c *Config) { c.Catalog.URI = "thrift://hive:9083" },
		"give the sink a schema":       func(c *Config) { c.Row.Open = true },
		"set create":                   func(c *Config) { c.Create, c.PartitionBy = false, []string{"id"} },
	} {
		config := Config{
			Catalog: Catalog{URI: "http://127.0.0.1:1"}, Table: Name{"shop", "orders"}, Create: true,
			Row: Type{Kind: Struct, Fields: columns},
		}
		testenv.Check(t, NewSink(config).Validate())
		edit(&config)
		testenv.WantError(t, NewSink(config).Validate(), want)
	}
}
