package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirstream/weir/internal/retry"
	"github.com/weirstream/weir/stream"
)

const (
	defaultTransactionTimeout = 15 * time.Minute
	defaultPrefix             = "weir"
	// linger is how long a batch may wait for more records. A writer that has filled its part of maxUnsent waits with it.
	linger = 2 * time.Millisecond
	// flushPatience is how long a barrier waits for the brokers.
	flushPatience = 2 * time.Minute
)

type sink[T any] struct {
	cfg    SinkConfig
	encode func(T, time.Time) (Record, error)
	*committer
	// badFormat is what is wrong with the settings of the formats that encode uses.
	badFormat error
}

func newSink[T any](cfg SinkConfig, encode func(T, time.Time) (Record, error)) *sink[T] {
	return &sink[T]{cfg: cfg, encode: encode, committer: &committer{admin: &admin{connection: cfg.connection()}, cfg: cfg}}
}

func (s *sink[T]) Validate() error {
	if s.encode == nil {
		return errors.New("the Kafka sink needs an encode function; kafka.Sink writes JSON")
	}
	return cmp.Or(s.cfg.validate(), s.badFormat)
}

func (s *sink[T]) Open(ctx context.Context, task stream.SinkTask) (stream.Writer[T], error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	client, release, err := s.admin.hold()
	if err != nil {
		return nil, err
	}
	w := &writer[T]{ctx: ctx, encode: s.encode, release: release}
	_, err = s.admin.describe(ctx, client, s.cfg.Topic, time.Second)
	if err == nil {
		w.output, err = s.output(ctx, client, task)
	}
	if err != nil {
		release()
		return nil, err
	}
	return w, nil
}

func (s *sink[T]) output(ctx context.Context, admin *kgo.Client, task stream.SinkTask) (output, error) {
	if s.cfg.Delivery == AtLeastOnce {
		return newProducer(ctx, s.admin.connection, s.cfg.Topic)
	}
	timeout := cmp.Or(s.cfg.TransactionTimeout, defaultTransactionTimeout)
	if least := task.CheckpointInterval + task.CheckpointInterval/4; timeout < least {
		return nil, fmt.Errorf("transactionTimeout is %v, so transactions would expire between checkpoints, which are %v apart; "+
			"make it at least %v, and better many times that", timeout, task.CheckpointInterval, least)
	}
	return &transactions{ctx: ctx, connection: s.admin.connection, cfg: s.cfg, admin: admin, task: task, timeout: timeout}, nil
}

// An output takes one task's records, with or without transactions.
type output interface {
	send(record *kgo.Record) error
	// failure is the first fault of a record in flight.
	failure() error
	prepare(barrier stream.Barrier) (stream.Prepared, error)
	committed(checkpoint uint64)
	close()
}

type writer[T any] struct {
	ctx     context.Context
	encode  func(T, time.Time) (Record, error)
	output  output
	release func()
}

func (w *writer[T]) Write(v T, eventTime time.Time) error {
	r, err := w.encode(v, eventTime)
	if err != nil {
		r, err = w.encodeAgain(v, eventTime, err)
	}
	if err != nil {
		return fmt.Errorf("cannot make a Kafka record: %w", err)
	}
	if !r.Timestamp.IsZero() && r.Timestamp.UnixMilli() < 0 {
		return fmt.Errorf("a record's timestamp is %s, but Kafka takes none before 1970", r.Timestamp.Format(time.RFC3339))
	}
	record := &kgo.Record{Key: r.Key, Value: r.Value, Timestamp: r.Timestamp}
	for _, h := range r.Headers {
		record.Headers = append(record.Headers, kgo.RecordHeader(h))
	}
	return w.output.send(record)
}

// encodeAgain rides out a fault that is not the record's, such as an outage of a schema registry.
func (w *writer[T]) encodeAgain(v T, eventTime time.Time, cause error) (r Record, err error) {
	err = retry.Decoding.WhilePassing(w.ctx, cause, func() (err error) {
		r, err = w.encode(v, eventTime)
		return err
	})
	return r, err
}

// Flush need not push: the client sends by itself within milliseconds.
func (w *writer[T]) Flush() error { return w.output.failure() }

func (w *writer[T]) Prepare(barrier stream.Barrier) (stream.Prepared, error) {
	return w.output.prepare(barrier)
}

func (w *writer[T]) Committed(checkpoint uint64) { w.output.committed(checkpoint) }

func (w *writer[T]) Close() error {
	w.output.close()
	w.release()
	return nil
}

// A producer sends records in the background. By itself it is at-least-once.
type producer struct {
	ctx        context.Context
	connection connection
	topic      string
	client     *kgo.Client
	// sent is the promise of every record. It is made once, to spare an allocation each.
	sent   func(*kgo.Record, error)
	fault  atomic.Pointer[error]
	unsent unsent
	closed sync.Once
}

func newProducer(ctx context.Context, c connection, topic string, opts ...kgo.Opt) (*producer, error) {
	client, err := c.client(append(opts, kgo.DefaultProduceTopic(topic), kgo.MaxBufferedRecords(maxUnsent/recordOverhead+1),
		kgo.ProducerLinger(linger), kgo.MetadataMinAge(fetchWait), kgo.StopProducerOnDataLossDetected())...)
	if err != nil {
		return nil, err
	}
	p := &producer{ctx: ctx, connection: c, topic: topic, client: client}
	p.unsent.released = make(chan struct{}, 1)
	p.sent = func(record *kgo.Record, err error) {
		if err != nil {
			fault := err
			p.fault.CompareAndSwap(nil, &fault)
		}
		p.unsent.release(sizeOf(record))
	}
	openProducers.Add(1)
	return p, nil
}

func (p *producer) send(record *kgo.Record) error {
	if err := p.unsent.reserve(p.ctx, sizeOf(record)); err != nil {
		return err
	}
	p.client.Produce(p.ctx, record, p.sent)
	return p.failure()
}

func (p *producer) failure() error {
	if fault := p.fault.Load(); fault != nil {
		return p.explain(*fault)
	}
	return nil
}

func (p *producer) explain(err error) error {
	return p.connection.explain("write to topic "+p.topic, err)
}

func (p *producer) prepare(stream.Barrier) (stream.Prepared, error) {
	ctx, cancel := context.WithTimeout(p.ctx, flushPatience)
	defer cancel()
	err := p.client.Flush(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("the brokers have not taken all records within %v", flushPatience)
	}
	if err != nil {
		return stream.Prepared{}, p.explain(err)
	}
	return stream.Prepared{}, p.failure()
}

func (p *producer) committed(uint64) {}

func (p *producer) close() {
	p.closed.Do(func() {
		p.client.Close()
		openProducers.Add(-1)
	})
}
