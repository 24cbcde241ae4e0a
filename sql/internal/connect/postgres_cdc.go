package connect

import (
	"math"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirstream/weir/capture/pglog"
	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// cdcTLSKeys are libpq's parameters, which Debezium has under a prefix.
var cdcTLSKeys = []string{"sslmode", "sslrootcert", "sslcert", "sslkey"}

const cdcTLSPrefix = "debezium.database."

func cdcKeys(v vocabulary, _ options) {
	v.add(applied, "", `hostname port username password database-name schema-name table-name slot.name
		scan.startup.mode debezium.snapshot.mode debezium.publication.name debezium.slot.drop.on.stop`)
	v.add(applied, cdcTLSPrefix, strings.Join(cdcTLSKeys, " "))
	v.add(applied, "", "decoding.plugin.name changelog-mode")
	v.add(ignored, "", `scan.incremental.* scan.snapshot.fetch.size scan.lsn-commit.checkpoints-num-delay
		scan.newly-added-table.enabled scan.include-partitioned-tables.enabled chunk-meta.group.size chunk-key.*
		connect.* connection.pool.size heartbeat.interval.ms debezium.heartbeat.interval.ms debezium.plugin.name
		debezium.publication.autocreate.mode debezium.decimal.handling.mode debezium.max.*`)
	v.add(refused, "", "debezium.* scan.read-changelog-as-append-only.enabled")
}

func cdcSource(o options) *plan.Source {
	o.oneOf("scan.startup.mode", "initial")
	o.oneOf("debezium.slot.drop.on.stop", "false")
	in := &plan.PostgresChanges{
		Table:        cdcName(o.required("schema-name")) + "." + cdcName(o.required("table-name")),
		DeclaredOnly: true, Metadata: map[string]func(int64) (row.Value, error){},
		Config: pglog.Config{
			Database: o.cdcDatabase(), Publication: o.text("debezium.publication.name", ""),
			Resnapshot: o.oneOf("debezium.snapshot.mode", "initial", "when_needed") == "when_needed",
		},
	}
	for _, key := range []string{"schema-name", "table-name"} {
		if strings.ContainsAny(o.text(key, ""), `*+|[(\`) && !strings.HasPrefix(o.text(key, ""), `"`) {
			o.fail(key, "looks like a pattern, and Weir reads one table; declare each, and join them with UNION ALL")
		}
	}
	if o.has("slot.name") {
		in.Config.Slots = []string{o.required("slot.name")}
	}
	for _, c := range o.Columns {
		if c.Metadata != "" {
			in.Metadata[c.Name] = o.cdcMetadata(c)
		}
	}
	source := plan.NewSource(in, o.Schema())
	source.Table = &plan.Table{Key: o.PrimaryKey}
	return source
}

// cdcName keeps a dot as part of a name.
func cdcName(name string) string {
	if strings.Contains(name, ".") && !strings.HasPrefix(name, `"`) {
		return pg.Quote(name)
	}
	return name
}

func (o options) cdcDatabase() pg.Database {
	o.required("hostname")
	o.required("username")
	port := strconv.FormatInt(o.integer("port", 5432, 1, math.MaxUint16), 10)
	parameters := url.Values{}
	for _, key := range cdcTLSKeys {
		if o.has(cdcTLSPrefix + key) {
			parameters.Set(key, o.required(cdcTLSPrefix+key))
		}
	}
	host := strings.Trim(strings.TrimSpace(o.private("hostname", "unknown")), "[]")
	if strings.ContainsAny(host, "/@?") || strings.Count(host, ":") == 1 {
		o.fail("hostname", "must be a host alone, such as db.example.com; the port goes in 'port'")
	}
	address := "postgres://" + net.JoinHostPort(host, port) + "/" + url.PathEscape(o.required("database-name"))
	return pg.Database{
		URL:  address + "?" + strings.ReplaceAll(parameters.Encode(), "+", "%20"),
		User: o.private("username", "unknown"), Password: o.private("password", ""),
	}
}

func (o options) cdcMetadata(c syntax.Column) func(committed int64) (row.Value, error) {
	known := []string{"database_name", "op_ts", "schema_name", "table_name"}
	if !slices.Contains(known, c.Metadata) {
		c.Fail("the table has no metadata '%s'; %s", c.Metadata, spelling.Hint(c.Metadata, known))
	}
	name := row.OfString(o.text(strings.ReplaceAll(c.Metadata, "_", "-"), ""))
	from, get := text, func(int64) row.Value { return name }
	if c.Metadata == "op_ts" {
		from = types.Type{Kind: types.Instant, Precision: 3}
		get = func(committed int64) row.Value {
			return row.OfInstant(time.Unix(0, committed).Truncate(time.Millisecond))
		}
	}
	cast := expr.MustCompile(o.cast(c, expr.Column(types.Schema{{Name: c.Name, Type: from}}, 0), c.Type))
	return func(committed int64) (row.Value, error) {
		return cast.Eval(&expr.Frame{Columns: []row.Value{get(committed)}})
	}
}
