package connect

import (
	"math"
	"strings"
	"time"

	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/plan"
)

func jdbcReadingKeys(v vocabulary) {
	v.add(applied, "scan.partition.", "column lower-bound upper-bound")
	v.add(ignored, "scan.", "partition.num fetch-size auto-commit")
	v.add(applied, "lookup.", "cache cache.max-rows cache.ttl cache.caching-missing-key")
	v.add(applied, "lookup.partial-cache.", "max-rows expire-after-write expire-after-access cache-missing-key")
	v.add(ignored, "", "lookup.max-retries filter.handling.policy")
}

func jdbcSource(o options) *plan.Source {
	input := &plan.PostgresInput{Within: o.text("scan.partition.column", "")}
	input.Database, input.Table = o.jdbcTable()
	if bounds := o.under("scan.partition."); input.Within != "" || bounds.has("lower-bound") || bounds.has("upper-bound") {
		for _, key := range []string{"column", "lower-bound", "upper-bound"} {
			bounds.required(key)
		}
		input.Least = bounds.integer("lower-bound", 0, math.MinInt64, math.MaxInt64)
		input.Most = bounds.integer("upper-bound", 0, input.Least, math.MaxInt64)
	}
	return plan.NewSource(input, o.Schema())
}

// CanFetch reports whether a table can be asked for the rows with a key, so that it need not be read whole.
func CanFetch(t *Table) bool {
	return strings.EqualFold(options{Table: t}.text("connector", ""), "jdbc")
}

// Fetch returns what asks such a table. The caller adds the key and the columns.
func Fetch(t *Table, env Environment) (_ *plan.Fetch, err error) {
	defer syntax.Catch(&err)
	o := options{Table: t, env: env}
	o.check(connectors["jdbc"], "sink.", "scan.")
	fetch := &plan.Fetch{Fields: t.Schema(), Label: t.label(), PrimaryKey: t.PrimaryKey}
	fetch.Database, fetch.Table = o.jdbcTable()
	lookup := o.under("lookup.")
	older, partial := lookup.under("cache."), lookup.under("partial-cache.")
	switch {
	case lookup.oneOf("cache", "NONE", "PARTIAL") == "PARTIAL":
		partial.cache(fetch, "cache-missing-key", "expire-after-write", "expire-after-access")
	case older.has("max-rows") && older.has("ttl"):
		older.cache(fetch, "caching-missing-key", "ttl")
	}
	return fetch, nil
}

// cache reads the limits of a lookup's cache. Each expiry counts from the query, which is never staler than Flink.
func (o options) cache(fetch *plan.Fetch, missingKey string, expiries ...string) {
	const forever = time.Duration(math.MaxInt64)
	fetch.CacheSize, fetch.CacheTTL = int(o.integer("max-rows", math.MaxInt32, 0, math.MaxInt32)), forever
	for _, key := range expiries {
		if o.has(key) {
			fetch.CacheTTL = min(fetch.CacheTTL, o.duration(key))
		}
	}
	if !o.has("max-rows") && fetch.CacheTTL == forever {
		o.fail("max-rows", "or '%s%s' must be set for a cache", o.prefix, expiries[0])
	}
	fetch.SkipMisses = o.oneOf(missingKey, "true", "false") == "false"
}
