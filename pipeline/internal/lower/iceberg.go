package lower

import (
	"crypto/tls"
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/internal/iceberg"
	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/pipeline/internal/check"
	"github.com/weirstream/weir/table/cast"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/plan"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

func icebergOutput(at check.Place, spec *pipelinespec.IcebergSink, record types.Type, secrets Secrets) *plan.IcebergOutput {
	at.Field("table").Require(spec.Table)
	out := &plan.IcebergOutput{Columns: schemaOf(at.Field("schema"), spec.Schema)}
	for _, name := range out.Columns.Names() {
		if fields := record.Fields.Names(); record.Kind == types.Row && !slices.Contains(fields, name) {
			at.Field("schema").Fail("the sink's records have no field %q; %s", name, spelling.Hint(name, fields))
		}
	}
	out.Config = iceberg.Config{
		Catalog: icebergCatalog(at.Field("catalog"), &spec.Catalog, secrets), Table: strings.Split(spec.Table, "."),
		Create: spec.Create, PartitionBy: spec.PartitionBy, Properties: spec.Properties,
		CommitInterval: at.Field("commitInterval").Positive(spec.CommitInterval),
	}
	if s3 := spec.S3; s3 != nil {
		files := &out.Config.S3
		files.Endpoint, files.Region = s3.Endpoint, s3.Region
		if ref, at := s3.CredentialsSecretRef, at.Field("s3").Field("credentialsSecretRef"); ref != nil {
			files.AccessKeyID = secrets.read(at, ref, "AWS_ACCESS_KEY_ID", true)
			files.SecretAccessKey = secrets.read(at, ref, "AWS_SECRET_ACCESS_KEY", true)
			files.SessionToken = secrets.read(at, ref, "AWS_SESSION_TOKEN", false)
		}
	}
	return out
}

// asDeclared converts a key to the types that it is written in, so that two spellings of one value are one key.
func asDeclared(key plan.Columns, declared types.Schema) plan.Columns {
	key = slices.Clone(key)
	for i, part := range key {
		at := declared.Index(part.Name)
		if at < 0 {
			continue
		}
		t := declared[at].Type.Nullable()
		convert := expr.Strict(func(operands []row.Value) (row.Value, error) {
			v, err := cast.To(operands[0], t)
			if err != nil {
				return v, fmt.Errorf("field %q: %w", part.Name, err)
			}
			return v, nil
		})
		key[i].Expr = expr.Call(&expr.Function{Name: "declared", Bind: convert.Bind}, t, part.Expr)
	}
	return key
}

func icebergCatalog(at check.Place, spec *pipelinespec.IcebergCatalog, secrets Secrets) iceberg.Catalog {
	at.Field("url").Require(spec.URL)
	c := iceberg.Catalog{
		URI: spec.URL, Warehouse: spec.Warehouse, TokenURL: spec.TokenURL, Scope: spec.Scope, Headers: spec.Headers,
	}
	ref, at := spec.SecretRef, at.Field("secretRef")
	if ref == nil {
		return c
	}
	c.Token, c.ClientID = secrets.read(at, ref, "token", false), secrets.read(at, ref, "clientID", false)
	c.ClientSecret = secrets.read(at, ref, "clientSecret", c.ClientID != "")
	authorities := secrets.read(at, ref, "ca.crt", false)
	if c.Token+c.ClientSecret+authorities == "" && !secrets.Skip && !at.Failed() {
		at.Fail("the Secret %q has none of the keys token, clientSecret and ca.crt", ref.Name)
	}
	if authorities != "" {
		c.TLS = &tls.Config{RootCAs: authoritiesIn(at, ref.Name, authorities), MinVersion: tls.VersionTLS12}
	}
	return c
}
