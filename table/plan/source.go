package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/timefmt"
	"github.com/weirstream/weir/table/types"
)

// Source reads rows from outside.
type Source struct {
	Connector SourceConnector
	// Label is the user's name for the table, where that is not the name of the node's step.
	Label string
	// Literal says that it only gives the one record from which rows that are written out in the job are made.
	Literal bool
	// Declared has the fields with a type. A record in which one does not fit is bad, whether or not it is read.
	Declared types.Schema
	// Decoding is nil for JSON and CSV as YAML reads them. With one, a record has just the Declared fields.
	Decoding Decoding
	// Picking may be set beside Decoding.
	Picking Picking
	// Columns are over one column, the record as it was read: that column, or fields of it.
	Columns Columns
	// Mentioned names the undeclared fields that the user's expressions read, so that slips in them are noticed.
	Mentioned []string
	// Time is nil if rows have no event time.
	Time *EventTime
	// Table is nil if rows are only added.
	Table *Table
	// RateLimit is the most records a second, or zero.
	RateLimit float64
	// After is the source that must end first. Its rows come out of this one, and it is a table if this one is.
	After *Node
	// Preload keeps the other sources waiting until this one's initial content has been processed.
	Preload bool
}

// NewSource returns a source whose one column is the whole record.
func NewSource(connector SourceConnector, declared types.Schema) *Source {
	return &Source{Connector: connector, Declared: declared, Columns: AllOf(RecordSchema(declared))}
}

// EventTime says when a source's records happened.
type EventTime struct {
	// Field is the name of a field or, if a record has none of that name, a path with dots.
	Field  string
	Format timefmt.Format
	// Expr takes the place of Field and Format in a source with a [Decoding]. It is over the declared fields.
	Expr *expr.Expr
	// FormatStated says that the user chose the format, so that no number is suspect.
	FormatStated bool
	// MaxDelay and MaxAhead are nil where there is no such limit.
	MaxDelay, MaxAhead *time.Duration
	IdleTimeout        time.Duration
	// KeepLate passes late rows on with the others. A table always does, since it would be wrong without them.
	KeepLate bool
}

// Table says how a source's records replace and delete one another.
type Table struct {
	// Key names the fields of the primary key, each as [EventTime.Field] does.
	Key []string
	// Unkeyed says that there is no key and no state: the source's [Decoding] gives whole rows to remove.
	Unkeyed bool
	// ByMessage has Kafka's topic and message key identify a row in place of Key. They follow the source's Columns
	// as one more, which is null for a message without a key. Such a row is only added.
	ByMessage bool
	// Debezium says that each record is a change event, with the row inside it.
	Debezium bool
	// ForgetDeletes is how long a deleted key is remembered against older records that are read later. Zero is for ever.
	ForgetDeletes time.Duration
}

// A SourceConnector is a [FileInput], a [KafkaInput], a [PostgresChanges] or a [Generator].
type SourceConnector interface {
	// IsEndless reports whether the source never ends.
	IsEndless() bool
	describeInput() string
}

// FileInput reads files.
type FileInput struct {
	Path    string
	Options []file.SourceOption
	// Watched says that Options has [file.Watch].
	Watched bool
}

// IsEndless implements [SourceConnector].
func (f *FileInput) IsEndless() bool { return f.Watched }

func (f *FileInput) describeInput() string { return "files " + f.Path }

// KafkaInput reads topics.
type KafkaInput struct {
	Config kafka.SourceConfig
	// Values is nil for JSON, and Keys for keys that are taken as text or bytes. Neither counts with a [Decoding].
	Values, Keys formats.Codec
	// Metadata has the fields that come from the message rather than from its value.
	Metadata []MetadataField
	// Tombstones says what becomes of a message without a value, unless the source is a table.
	Tombstones Tombstones
}

// MetadataField gives a field one of the [MetadataKinds].
type MetadataField struct{ Name, Kind string }

// MetadataKinds lists what a Kafka message has besides its value.
var MetadataKinds = []string{
	"headerList", "headers", "key", "keyBase64", "offset", "partition", "timestamp", "tombstone", "topic",
}

// Tombstones says what becomes of a message without a value.
type Tombstones int

// A tombstone is a bad record, is passed over, or is a record with its metadata alone.
const (
	RejectTombstones Tombstones = iota
	SkipTombstones
	KeepTombstones
)

// IsEndless implements [SourceConnector].
func (k *KafkaInput) IsEndless() bool { return k.Config.StopAt == "" }

// The brokers are left out, since they may come from a Secret.
func (k *KafkaInput) describeInput() string {
	return "Kafka " + strings.Join(k.Config.Topics, ", ") + k.Config.TopicPattern
}

// Generator makes up records, each with the fields index and time, and then its Fields.
type Generator struct {
	// Count is zero for a source that never ends.
	Count    int64
	Start    time.Time
	Interval time.Duration
	// ByClock gives each record the time at which it is made, in place of those two.
	ByClock bool
	Seed    int64
	// Fields are over one column, the record with index and time.
	Fields Columns
}

// IsEndless implements [SourceConnector].
func (g *Generator) IsEndless() bool { return g.Count == 0 }

func (g *Generator) describeInput() string { return "generated" }

// MessageColumn is the name of the column that [Table.ByMessage] adds.
const MessageColumn = "message"

func (s *Source) derive([]Properties) Properties {
	out := Properties{Schema: s.Columns.Schema(), Timed: s.Time != nil, Changes: s.Table != nil, InOrder: true}
	if s.isCaptured() {
		// The log may identify rows by another key, so two rows that have this one in turn may be in two tasks.
		out.InOrder = len(s.Table.Key) == 0
	}
	switch {
	case s.Table == nil, s.isCaptured() && len(s.Table.Key) == 0:
	case s.Table.Unkeyed:
		out.InOrder = false // A row may be added in one file or partition, and removed in another.
	case s.Table.ByMessage:
		out.Schema = append(out.Schema, types.Field{Name: MessageColumn, Type: types.Of(types.String)})
	case !slices.ContainsFunc(s.Table.Key, func(name string) bool { return strings.Contains(name, ".") }):
		key := make([]*expr.Expr, len(s.Table.Key))
		for i, name := range s.Table.Key {
			key[i] = expr.Field(expr.Column(RecordSchema(s.Declared), 0), name)
		}
		out.Keys = s.Columns.keysWithin(key)
	}
	return out
}

func (s *Source) reads(int) []**expr.Expr { return nil }

func (s *Source) carried() []*Columns { return []*Columns{&s.Columns} }

// Describe implements [Op].
func (s *Source) Describe() Description {
	d := Description{Kind: "source", Details: []string{s.Connector.describeInput()}}
	if len(s.Columns) > 0 {
		d.Details = append(d.Details, "reads "+s.Columns.String())
	}
	if s.Time != nil {
		d.Details = append(d.Details, "event time "+s.Time.Field)
	}
	if s.Table == nil || s.Table.Unkeyed {
		return d
	}
	d.Kind, d.Key = "table source", s.Table.Key
	if s.Table.ByMessage {
		d.Key = []string{"topic", "message key"}
	}
	if s.Table.Debezium {
		d.Details = append(d.Details, "Debezium")
	}
	if s.isCaptured() {
		d.State = "the table's rows"
		return d
	}
	d.State = "the table's rows, and each key that was deleted"
	if keep := s.Table.ForgetDeletes; keep > 0 {
		d.State += fmt.Sprintf(" in the last %v", keep)
	}
	return d
}
