package postgres

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/internal/ttlcache"
	"github.com/weirstream/weir/stream"
)

// LookupConfig says which table a [Lookup] asks.
type LookupConfig struct {
	Database Database
	// Table is the name of a table or a view, such as customers or shop.customers.
	Table string
	// CacheTTL is how long a key's answer is used again, by the clock. The default, zero, keeps none.
	CacheTTL time.Duration
	// CacheSize is the most keys that a worker keeps. The default is 10,000. Their rows take at most 16 MiB.
	CacheSize int
}

// Lookup replaces each record by what join makes of it and of the rows that have its key just now.
// It asks for many keys in one query, and keeps the records' order. See [stream.Async] for the rules of a call.
//
// Key and Row are structs whose fields stand for columns, as those of a [Sink] do. A column that may be NULL needs
// a pointer. Records share their rows, so join must not change them. It is called concurrently.
func Lookup[In any, Key comparable, Row, Out any](in stream.Stream[In], name string, config LookupConfig,
	key func(In) Key, join func(In, []Row) Out,
) stream.Stream[Out] {
	finder := pg.NewFinder(pg.FinderConfig[Key, []Row]{
		Database: pg.Database(config.Database), Table: config.Table, Keys: structEncoder[Key], Rows: structDecoder[Row],
		Cache: ttlcache.New[Key, []Row](cmp.Or(config.CacheSize, 10_000), config.CacheTTL),
	})
	return stream.Async(in, name, func(ctx context.Context, v In) (out Out, err error) {
		rows, err := finder.Find(ctx, key(v))
		if err != nil {
			return out, err
		}
		return join(v, rows), nil
	}, stream.Concurrency(pg.MostKeys), stream.Retries(0), stream.Timeout(pg.NoTimeout))
}

func structDecoder[Row any](t *pg.Table) (decoder pg.Decoder[[]Row], err error) {
	fields, err := fieldsOf[Row]()
	if err != nil {
		return decoder, err
	}
	positions, err := positionsOf(fields, t)
	if err != nil {
		return decoder, err
	}
	types := pgtype.NewMap()
	plans := make([]pgtype.ScanPlan, len(fields))
	for i, f := range fields {
		oid := knownOID(types, t.Columns[positions[i]].Type)
		plans[i] = types.PlanScan(oid, pgtype.TextFormatCode, reflect.New(f.Type).Interface())
	}
	decode := func(texts [][][]byte) ([]Row, error) {
		rows := make([]Row, len(texts))
		for n := range rows {
			value := reflect.ValueOf(&rows[n]).Elem()
			for i, f := range fields {
				if err := plans[i].Scan(texts[n][i], value.FieldByIndex(f.Index).Addr().Interface()); err != nil {
					return nil, fmt.Errorf("column %q of %v: %w", t.Columns[positions[i]].Name, t, err)
				}
			}
		}
		return rows, nil
	}
	return pg.Decoder[[]Row]{Columns: positions, Decode: decode}, nil
}
