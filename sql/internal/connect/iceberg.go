package connect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weirstream/weir/internal/iceberg"
	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/icebergrow"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/types"
)

const restCatalogClass = "org.apache.iceberg.rest.RESTCatalog"

// propertyKeys are the options that become properties of a table which the job creates.
const propertyKeys = "format-version comment owner write.* read.* commit.* history.* gc.*"

func catalogKeys(v vocabulary) {
	v.add(applied, "", `catalog-type catalog-impl uri warehouse base-namespace default-database
		token credential oauth2-server-uri scope header.* client.region
		s3.endpoint s3.region s3.access-key-id s3.secret-access-key s3.session-token`)
	// These hold by themselves.
	v.add(applied, "", "io-impl property-version s3.path-style-access rest.auth.type")
	v.add(ignored, "", "cache-enabled cache.* clients hadoop-conf-dir token-refresh-enabled rest.client.*")
	v.add(refused, "", "rest.sigv4-enabled rest.signing-* s3.remote-signing-enabled s3.sse.*")
}

func icebergKeys(v vocabulary, _ options) {
	catalogKeys(v)
	v.add(applied, "", "catalog-name catalog-database catalog-table upsert-enabled sink.commit-interval "+propertyKeys)
	v.add(ignored, "", "write-parallelism distribution-mode")
	v.add(refused, "", "overwrite-enabled branch")
}

func (o options) icebergCatalog() iceberg.Catalog {
	if !o.has("catalog-impl") && !o.has("catalog-type") {
		o.fail("catalog-type", "must be set to 'rest' for %s", o.Name)
	}
	o.oneOf("catalog-type", "rest")
	o.oneOf("catalog-impl", restCatalogClass)
	o.oneOf("rest.auth.type", "oauth2", "none")
	o.required("uri")
	c := iceberg.Catalog{
		URI: o.private("uri", "http://unknown"), Warehouse: o.text("warehouse", ""), Token: o.private("token", "unknown"),
		TokenURL: o.text("oauth2-server-uri", ""), Scope: o.text("scope", ""), Headers: map[string]string{},
	}
	c.ClientSecret = o.private("credential", "unknown")
	if id, secret, hasID := strings.Cut(c.ClientSecret, ":"); hasID {
		c.ClientID, c.ClientSecret = id, secret
	}
	for _, option := range o.Options {
		if name, is := strings.CutPrefix(option.Key, "header."); is {
			c.Headers[name] = option.Value
		}
	}
	return c
}

func (o options) icebergName() iceberg.Name {
	namespace := append(separated(o.text("base-namespace", ""), "."), o.text("catalog-database", o.Database))
	return append(namespace, o.text("catalog-table", o.Name))
}

// CheckCatalog returns the mistake in the options of a CREATE CATALOG, which c has, or else its default database.
func CheckCatalog(c *Table, env Environment) (defaultDatabase string, err error) {
	defer syntax.Catch(&err)
	o := options{Table: c, env: env}
	if !o.has("type") {
		o.fail("type", "must be set to 'iceberg' for the catalog %s", c.Name)
	}
	o.oneOf("type", "iceberg")
	v := vocabulary{"type": applied}
	catalogKeys(v)
	v.check(c, env)
	c.Check(o.icebergCatalog().Validate())
	return o.text("default-database", "default"), nil
}

// Describe asks an Iceberg table's catalog for its columns and its primary key.
func Describe(t *Table, env Environment) (columns types.Schema, key []string, err error) {
	defer syntax.Catch(&err)
	o := options{Table: t, env: env}
	schema, err := env.Describe(o.icebergCatalog(), o.icebergName())
	return icebergrow.SchemaOf(schema.Fields), schema.Key(), err
}

func icebergSink(o options, values plan.Columns, in plan.Properties) *plan.Sink {
	if at := slices.IndexFunc(o.Columns, func(c syntax.Column) bool { return c.Metadata != "" }); at >= 0 {
		o.Columns[at].Fail("an Iceberg table has no metadata columns")
	}
	config := iceberg.Config{
		Catalog: o.icebergCatalog(), Table: o.icebergName(), CommitInterval: o.duration("sink.commit-interval"),
		S3: iceberg.S3{
			Endpoint: o.private("s3.endpoint", ""), Region: o.text("client.region", o.text("s3.region", "")),
			AccessKeyID: o.private("s3.access-key-id", "unknown"), SecretAccessKey: o.private("s3.secret-access-key", "unknown"),
			SessionToken: o.private("s3.session-token", "unknown"),
		},
	}
	if o.Origin == Declared {
		config.Create, config.PartitionBy, config.Properties = true, o.Transforms, o.tableProperties()
		if o.Transforms == nil {
			config.PartitionBy = o.PartitionedBy
		}
	}
	sink := &plan.Sink{Connector: &plan.IcebergOutput{Config: config, Row: o.Schema()}, Record: recordOf(values)}
	asked := o.upsertOption()
	upserts := func() bool { return asked == "" || o.flag(asked) || in.Changes }
	switch {
	case o.Origin == Unknown:
	case len(o.PrimaryKey) > 0 && upserts():
		sink.Key = o.keyIn(values)
	case asked != "" && o.flag(asked):
		o.fail(asked, "needs a PRIMARY KEY, which the table %s lacks", o.Name)
	default:
		o.refuseChanges(in, "give it a PRIMARY KEY")
	}
	return sink
}

// upsertOption returns the key of the one that is set, if any.
func (o options) upsertOption() (key string) {
	for _, candidate := range []string{"upsert-enabled", "write.upsert.enabled"} {
		if o.has(candidate) {
			key = cmp.Or(key, candidate)
		}
	}
	return key
}

func (o options) tableProperties() map[string]string {
	o.oneOf("write.format.default", "parquet")
	properties, v := map[string]string{}, vocabulary{}
	v.add(applied, "", propertyKeys)
	for _, option := range o.Options {
		if _, is := v.lookUp(option.Key); is {
			properties[option.Key] = option.Value
		}
	}
	return properties
}
