// Package iceberg writes Apache Iceberg tables through a REST catalog, exactly once.
//
// A record is a struct, or a map with text for keys. A field goes to the column that its iceberg tag names,
// or else its json tag or its own name. A type may follow the name, as in `iceberg:"total,decimal(10,2)"`,
// for a table that the sink creates. Only a nil pointer, slice, map or interface is null.
package iceberg

import (
	"crypto/tls"
	"reflect"
	"strings"
	"time"

	"github.com/weirstream/weir/internal/iceberg"
	"github.com/weirstream/weir/stream"
)

// A Catalog says how to reach a REST catalog.
type Catalog struct {
	// URL is the catalog's, without /v1. Warehouse is the name of one of its warehouses, if it has several.
	URL, Warehouse string
	// Token is a bearer token. In its place, ClientID and ClientSecret get tokens by OAuth's client credentials grant.
	Token                  string
	ClientID, ClientSecret string
	// TokenURL is where they do that, by default the catalog's /v1/oauth/tokens. Scope is "catalog" by default.
	TokenURL, Scope string
	// Headers go with each request to the catalog.
	Headers map[string]string
	// TLS is nil to trust the system's authorities.
	TLS *tls.Config
}

// S3 says how to reach a table's files. What it leaves empty comes from the catalog, and failing that from
// the usual AWS_ variables of the environment.
type S3 struct {
	Endpoint, Region string
	// The credentials go together: with an AccessKeyID, none of them comes from elsewhere.
	AccessKeyID, SecretAccessKey, SessionToken string
	// CAFile names a PEM file of authorities to trust.
	CAFile string
}

// SinkConfig says which table to write.
type SinkConfig struct {
	Catalog Catalog
	S3      S3
	// Table is a name with its namespace, such as shop.orders.
	Table string
	// Create makes the table, and its namespace, if there is none.
	Create bool
	// PartitionBy and Properties are those of a table that the sink creates. A partition is a column,
	// year(ts), month(ts), day(ts), hour(ts), bucket(16, id) or truncate(4, name).
	PartitionBy []string
	Properties  map[string]string
	// CommitInterval is rounded to a number of checkpoints, which then share a snapshot and its files.
	// By default each checkpoint with rows makes a snapshot.
	CommitInterval time.Duration
}

// Sink appends records to a table. One that the table cannot hold fails the job.
func Sink[T any](cfg SinkConfig) stream.Sink[T] { return newSink[T](cfg, nil, nil) }

// Upsert ends a stream in a table that has one row for each value of the key, which is a list of columns.
// A record replaces the row with its key or, if deletes is not nil and reports true, removes it.
//
// It takes the place of [stream.Write], because it must first bring the records of each key together.
func Upsert[T any](in stream.Stream[T], name string, cfg SinkConfig, key []string, deletes func(T) bool) {
	s := newSink(cfg, key, deletes)
	s.needsKey = true
	together := stream.Process(stream.KeyBy(in, s.route), name+".key", func(*stream.Setup) stream.Func[T, T] {
		return func(ctx *stream.Context[T], v T) error {
			ctx.Emit(v)
			return nil
		}
	})
	stream.Write(together, name, s)
}

func newSink[T any](cfg SinkConfig, key []string, deletes func(T) bool) *sink[T] {
	s := &sink[T]{key: key, deletes: deletes}
	s.row, s.mistake = rowType(reflect.TypeFor[T](), key)
	c := cfg.Catalog
	s.Sink = iceberg.NewSink(iceberg.Config{
		Catalog: iceberg.Catalog{
			URI: c.URL, Warehouse: c.Warehouse, Token: c.Token, ClientID: c.ClientID, ClientSecret: c.ClientSecret,
			TokenURL: c.TokenURL, Scope: c.Scope, Headers: c.Headers, TLS: c.TLS,
		},
		S3: iceberg.S3(cfg.S3), Table: strings.Split(cfg.Table, "."), Key: key, Row: s.row,
		Create: cfg.Create, PartitionBy: cfg.PartitionBy, Properties: cfg.Properties, CommitInterval: cfg.CommitInterval,
	})
	return s
}
