// Package block declares what the manual's fragments of Go take for granted.
package block

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/connectors/iceberg"
	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/connectors/parquet"
	"github.com/weirstream/weir/connectors/postgres"
	"github.com/weirstream/weir/connectors/stdout"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/stream/streamtest"
)

type (
	Payment struct {
		Card  string
		Cents int64
	}
	Alert struct {
		Card  string
		Spent int64
	}
	Reading struct{ Time time.Time }
	View    struct{}
	Owner   struct{ Name string }
)

var (
	job      *stream.Job
	define   func(*stream.Job)
	brokers  []string
	payments stream.Stream[Payment]
	alerts   stream.Stream[Alert]
	byCard   stream.Keyed[string, Payment]
	bySensor stream.Keyed[string, Reading]
	byPage   stream.Keyed[string, View]

	bank struct {
		Owner         func(context.Context, string) (Owner, error)
		ErrNoSuchCard error
	}

	_ = []any{errors.Is, testing.Short, file.Watch, kafka.At, postgres.Sink[Alert], stdout.Sink[int], streamtest.New}
	_ = []any{iceberg.Sink[Alert], parquet.Sink[Alert]}
)
