// Package upsert is the border between tables with a primary key, which the outside world has, and the multiset
// of changes that operators work on. Order matters only here.
//
// What is built here follows the rules of package stream.
package upsert

import (
	"cmp"
	"slices"
	"time"

	"github.com/weirstream/weir/connectors"
	"github.com/weirstream/weir/internal/eventtime"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/table/row"
)

// Change is a record of a source that is a table.
type Change struct {
	// Key is empty for a row that has none, and for a delete that only its Message can place.
	Key row.Key
	// Former is the key that an update has moved the row away from, if it has.
	Former row.Key
	// Message is the Kafka message's key. It is set where Key cannot be told from it, and in a tombstone.
	Message string
	// Record is null in a delete.
	Record  row.Value
	Version Version
	Origin  connectors.Origin
	// Time is the row's event time, or when it was deleted. Watermark is that of its split when it was read.
	Time, Watermark int64
	// Untimed says that Time was not read from the field that has the event time, so no watermark may follow it.
	Untimed bool
}

// Immutable tells the codec that a Change needs no copying.
func (Change) Immutable() {}

// Version places a record in the order in which a table's records apply. State holds it.
type Version struct {
	Source string `cbor:"source"`
	// Part is a partition, or a piece of a file. Its records are read in order, and pieces sort as they apply.
	Part string `cbor:"part"`
	// Timestamp and Offset are Kafka's. A generated record's Offset is its index.
	Timestamp int64 `cbor:"timestamp,omitempty"`
	Offset    int64 `cbor:"offset,omitempty"`
}

// An order has the names of the sources that make up a table, the earliest first.
type order []string

// supersedes reports whether a record applies after the one that is held, and returns the version to hold then.
//
// Within a partition a timestamp is never taken to go back. That makes the order total, so the outcome is
// the same however the partitions are interleaved.
func (o order) supersedes(next, held Version) (Version, bool) {
	switch {
	case next.Source != held.Source:
		return next, slices.Index(o, next.Source) > slices.Index(o, held.Source)
	case next.Part == held.Part:
		next.Timestamp = max(next.Timestamp, held.Timestamp)
		return next, next.Offset >= held.Offset
	}
	return next, cmp.Or(cmp.Compare(next.Timestamp, held.Timestamp), cmp.Compare(next.Part, held.Part)) > 0
}

// emitAt passes on a row with its own event time, which may be [eventtime.None].
func emitAt(ctx *stream.Context[row.Row], r row.Row, at int64) {
	if at == eventtime.None {
		ctx.Emit(r)
	} else {
		ctx.EmitAt(r, time.Unix(0, at))
	}
}
