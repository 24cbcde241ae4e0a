package kafka

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"regexp"
	"time"
)

// SourceConfig says what a source reads.
type SourceConfig struct {
	// Brokers lists addresses as host:port. One is enough to find the others.
	Brokers []string
	// TLS and SASL are off when nil.
	TLS  *tls.Config
	SASL *SASL

	// Topics lists the topics to read. TopicPattern, in its place, is a regular expression:
	// every topic whose whole name matches is read, also those that appear later.
	Topics       []string
	TopicPattern string
	// Group gets the offsets of each completed checkpoint, so that lag monitors work.
	// The source never joins it, and no other consumer should.
	Group string
	// StartFrom applies when the job first starts, and is [Earliest] by default.
	// A partition that appears later is read from its beginning.
	StartFrom Position
	// StopAt makes the source bounded: it ends before that position, as it stood when the job first ran with it.
	StopAt Position
	// DiscoverEvery is the time between looks for new partitions and topics. The default is 10 seconds.
	DiscoverEvery time.Duration
	// ReadUncommitted also reads the records of open and aborted transactions.
	ReadUncommitted bool
	// SkipDeleted goes on from a partition's first record when retention has deleted unread ones.
	// By default that fails the job.
	SkipDeleted bool
}

// SinkConfig says where and how a sink writes.
type SinkConfig struct {
	// Brokers lists addresses as host:port. One is enough to find the others.
	Brokers []string
	// TLS and SASL are off when nil.
	TLS  *tls.Config
	SASL *SASL

	Topic string
	// Delivery is [ExactlyOnce] by default.
	Delivery Delivery
	// TransactionTimeout is how long brokers keep an uncommitted transaction, and so bounds the outage
	// that loses nothing. The default is 15 minutes, the most that brokers allow unless told otherwise.
	TransactionTimeout time.Duration
	// TransactionalIDPrefix starts every transactional id, for the sake of ACLs. The default is "weir".
	TransactionalIDPrefix string
	// AcceptLostTransactions lets the job go on without the records of transactions that can no
	// longer be committed. The error that reports them gives the value to put here.
	AcceptLostTransactions []string
}

// Delivery is what a sink promises.
type Delivery string

const (
	// ExactlyOnce shows a read_committed consumer each record once, when its checkpoint is complete.
	ExactlyOnce Delivery = "ExactlyOnce"
	// AtLeastOnce shows records at once. After a failure, those since the last checkpoint appear again.
	AtLeastOnce Delivery = "AtLeastOnce"
)

// A Position is a place in every partition: one of the constants, or an RFC 3339 time as [At] gives.
type Position string

const (
	// Earliest is the first record that the brokers still hold.
	Earliest Position = "Earliest"
	// Latest is just after the last record.
	Latest Position = "Latest"
	// Committed is the offset of [SourceConfig.Group], or Earliest where it has none.
	Committed Position = "Committed"
	// CommittedOrLatest is the offset of [SourceConfig.Group], or Latest where it has none.
	CommittedOrLatest Position = "CommittedOrLatest"
)

// At is the position of the first record whose timestamp is t or later.
func At(t time.Time) Position { return Position(t.UTC().Format(time.RFC3339Nano)) }

func (p Position) time() (time.Time, bool) {
	t, err := time.Parse(time.RFC3339Nano, string(p))
	return t, err == nil
}

func (p Position) isTheGroups() bool { return p == Committed || p == CommittedOrLatest }

func (p Position) validate(field, group string) error {
	_, isTime := p.time()
	isAnEnd := p == Earliest || p == Latest
	switch {
	case p.isTheGroups() && group == "":
		return fmt.Errorf("%s is %s, which needs a group", field, p)
	case p == "", isTime, isAnEnd, p.isTheGroups():
		return nil
	}
	return fmt.Errorf("%s is %q; use Earliest, Latest, Committed or a time such as 2026-01-01T00:00:00Z", field, p)
}

func (c SourceConfig) connection() connection { return newConnection(c.Brokers, c.TLS, c.SASL) }
func (c SinkConfig) connection() connection   { return newConnection(c.Brokers, c.TLS, c.SASL) }

func (c SourceConfig) validate() error {
	start, startIsTime := c.StartFrom.time()
	stop, stopIsTime := c.StopAt.time()
	stopsAtStart := c.StopAt != "" && (c.StopAt == c.StartFrom || c.StartFrom == Latest)
	switch {
	case len(c.Topics) == 0 && c.TopicPattern == "":
		return errors.New("topics is empty; name at least one, or set topicPattern")
	case len(c.Topics) > 0 && c.TopicPattern != "":
		return errors.New("topics and topicPattern are both set; keep one of them")
	case c.DiscoverEvery < 0:
		return errors.New("discoverEvery cannot be negative")
	case c.StopAt == Earliest, stopsAtStart,
		startIsTime && stopIsTime && !stop.After(start):
		return fmt.Errorf("stopAt %s is not after startFrom, so nothing would be read", c.StopAt)
	}
	_, badPattern := compilePattern(c.TopicPattern)
	checks := []error{
		c.connection().validate(), badPattern,
		c.StartFrom.validate("startFrom", c.Group), c.StopAt.validate("stopAt", c.Group),
	}
	for _, topic := range c.Topics {
		checks = append(checks, validateTopic(topic))
	}
	return cmp.Or(checks...)
}

func (c SinkConfig) validate() error {
	isTimeoutInRange := c.TransactionTimeout >= time.Second && c.TransactionTimeout <= maxTransactionTimeout
	switch {
	case c.Delivery != "" && c.Delivery != ExactlyOnce && c.Delivery != AtLeastOnce:
		return fmt.Errorf("delivery is %q; use ExactlyOnce or AtLeastOnce", c.Delivery)
	case c.Delivery == AtLeastOnce && (c.TransactionTimeout != 0 || c.TransactionalIDPrefix != ""):
		return errors.New("delivery AtLeastOnce uses no transactions; remove transactionTimeout and transactionalIDPrefix")
	case c.TransactionTimeout != 0 && !isTimeoutInRange:
		return fmt.Errorf("transactionTimeout is %v, but must be between a second and 24 days", c.TransactionTimeout)
	}
	return cmp.Or(c.connection().validate(), validateTopic(c.Topic))
}

// maxTransactionTimeout fits the protocol's 32 bits of milliseconds.
const maxTransactionTimeout = 24 * 24 * time.Hour

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)

func validateTopic(topic string) error {
	if !topicName.MatchString(topic) {
		return fmt.Errorf("%q is not a topic's name, which holds 1 to 249 letters, digits, '.', '_' or '-'", topic)
	}
	return nil
}
