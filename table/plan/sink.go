package plan

import (
	"strings"

	"github.com/weirstream/weir/connectors/file"
	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/table/expr"
	"github.com/weirstream/weir/table/formats"
	"github.com/weirstream/weir/table/row"
	"github.com/weirstream/weir/table/types"
)

// Sink writes rows out.
type Sink struct {
	Connector SinkConnector
	// Label is as in [Source].
	Label string
	// Record is what is written of each row. The connector's own expressions are over one column, this record.
	Record *expr.Expr
	// Line is nil for JSON as YAML writes it.
	Line LineEncoding
	// Fields, if it is set, gives the same as Line, and spares putting a record together.
	Fields FieldEncoding
	// Key is the destination's primary key, if it has one.
	Key Columns
	// Mode is worked out from the input.
	Mode SinkMode
}

// SinkMode says how rows reach a sink's connector.
type SinkMode int

// The modes without a key, and then those with one. With a key, what has changed is written at each checkpoint.
const (
	// Append writes rows that are only added.
	Append SinkMode = iota
	// PassChanges writes changes as they come, because each removal follows its addition.
	PassChanges
	// NetChanges writes what is left of the changes at each checkpoint.
	NetChanges
	// CountChanges writes changes at once, and counts the rows written so as to hold back a removal that is early.
	CountChanges
	// LastWins takes each key's last change.
	LastWins
	// NetByKey takes the row that is left of a key's changes, since no key has two.
	NetByKey
	// KeepRows keeps all rows of each key, and takes the latest.
	KeepRows
)

// A SinkConnector is a [FileOutput], a [KafkaOutput], [Stdout] or [Discard].
type SinkConnector interface {
	// isExactlyOnce reports whether nothing shows that a restore would take back.
	isExactlyOnce() bool
	describeOutput() string
}

// FileOutput writes files.
type FileOutput struct {
	Path        string
	Options     []file.SinkOption
	PartitionBy Columns
	// Format is set for files that are not lines. They hold the fields of Schema or, if that is nil, the whole record.
	Format file.Format
	Schema types.Schema
}

func (*FileOutput) isExactlyOnce() bool { return true }

func (f *FileOutput) describeOutput() string { return "files " + f.Path }

// KafkaOutput writes messages. Each of its expressions may be nil.
type KafkaOutput struct {
	Config kafka.SinkConfig
	// Message, if set, takes the place of all the expressions.
	Message MessageEncoding
	// Key defaults to the sink's, as a JSON object, and Value to the record.
	Key, Value            *expr.Expr
	Timestamp, HeaderList *expr.Expr
	Headers               Columns
	// EncodeKey and EncodeValue are nil for text and JSON.
	EncodeKey, EncodeValue formats.Encoder
}

func (k *KafkaOutput) isExactlyOnce() bool { return k.Config.Delivery != kafka.AtLeastOnce }

func (k *KafkaOutput) describeOutput() string { return "Kafka " + k.Config.Topic }

// Stdout prints rows.
type Stdout struct{}

func (Stdout) isExactlyOnce() bool { return false }

func (Stdout) describeOutput() string { return "stdout" }

// Discard writes nothing.
type Discard struct {
	// Observe, if set, is called concurrently with each record.
	Observe func(record row.Value, change row.Change)
}

func (Discard) isExactlyOnce() bool { return true }

func (Discard) describeOutput() string { return "nowhere" }

func (s *Sink) derive(in []Properties) Properties {
	s.Mode = s.modeFor(in[0])
	return Properties{}
}

func (s *Sink) modeFor(in Properties) SinkMode {
	keyed, unique := len(s.Key) > 0, in.IsUniqueBy(s.Key.Exprs())
	_, discards := s.Connector.(Discard)
	switch {
	case !keyed && !in.Changes:
		return Append
	case !keyed && (in.InOrder || discards):
		return PassChanges
	case !keyed && s.Connector.isExactlyOnce():
		return NetChanges
	case !keyed:
		return CountChanges
	case !in.Changes, unique && in.InOrder:
		return LastWins
	case unique && s.Connector.isExactlyOnce():
		// Changes that cancel out and may have been swapped do not tell whether the key has a row. That is
		// harmless only where the destination cannot be ahead of the last checkpoint.
		return NetByKey
	}
	return KeepRows
}

func (s *Sink) reads(int) []**expr.Expr { return append(s.Key.pointers(), &s.Record) }

// Describe implements [Op].
func (s *Sink) Describe() Description {
	d := Description{Kind: "sink", Details: []string{s.Connector.describeOutput()}}
	if len(s.Key) > 0 {
		d.Kind, d.Key = "upsert sink", s.Key.Schema().Names()
	}
	switch s.Mode {
	case Append, PassChanges:
	case CountChanges:
		d.State = "a count for each row of the table"
	case KeepRows:
		d.State = "the table's rows, since it may have several for one " + strings.Join(d.Key, ", ")
	default:
		d.State = "the changes since the last checkpoint"
	}
	return d
}
