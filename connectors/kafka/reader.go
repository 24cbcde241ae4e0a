package kafka

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirstream/weir/connectors/internal/origin"
	"github.com/weirstream/weir/internal/readhook"
	"github.com/weirstream/weir/stream"
)

// quietTime is how long a reader waits for records before it looks for a gap and returns.
const quietTime = 500 * time.Millisecond

type reader[T any] struct {
	*source[T]
	position position
	place    *origin.Place
	client   *kgo.Client
	release  func()

	queue *queue
	batch []*kgo.Record
	// end is the partition's end as last heard.
	end int64
	// reported says that Read has returned once, and so has told whether the reader is caught up.
	reported bool
}

func (s *source[T]) Open(ctx context.Context, split stream.Split) (stream.Reader[T], error) {
	p, err := decodePosition(split)
	if err != nil {
		return nil, err
	}
	if err := s.topics.require(p.Topic); err != nil {
		return nil, err
	}
	r := &reader[T]{source: s, position: p, place: origin.Partition(p.Topic, p.Partition), end: p.End}
	if r.client, r.release, err = s.admin.hold(); err != nil {
		return nil, err
	}
	if err = r.checkTopic(ctx); err == nil {
		err = r.followStopAt(ctx)
	}
	if err == nil {
		r.queue, err = s.consumers.subscribe(p.partition, p.Offset)
	}
	if err != nil {
		r.release()
		return nil, err
	}
	return r, nil
}

// checkTopic refuses to carry an offset over to another topic of the same name.
func (r *reader[T]) checkTopic(ctx context.Context) error {
	p := r.position
	topic, err := r.admin.describe(ctx, r.client, p.Topic, time.Second)
	if id := topicID(topic.TopicID); err == nil && id != "" && p.TopicID != "" && id != p.TopicID {
		return fmt.Errorf("topic %s on %v is not the one that the job has read, but a new one of that name; "+
			"give the source a new name to read it afresh", p.Topic, r.admin.connection)
	}
	return err
}

// followStopAt applies a StopAt that was added, changed or removed since the listing.
func (r *reader[T]) followStopAt(ctx context.Context) error {
	p := &r.position
	if r.cfg.StopAt != "" && r.cfg.StopAt != p.StopAt {
		ends, err := r.resolve(ctx, r.client, r.cfg.StopAt, []partition{p.partition})
		if err != nil {
			return err
		}
		p.End, r.end = ends[0], ends[0]
	}
	p.StopAt = r.cfg.StopAt
	return nil
}

func (r *reader[T]) finished() bool {
	return r.position.bounded() && r.position.Offset >= r.position.End
}

func (r *reader[T]) Read(ctx context.Context, out *stream.Records[T]) error {
	p := &r.position
	for from := p.Offset; !r.finished() && !out.Full(); {
		if len(r.batch) > 0 {
			r.emit(r.batch[0], out)
			r.batch = r.batch[1:]
			continue
		}
		batch, end, err := r.queue.take()
		if r.batch, r.end = batch, max(r.end, end); len(batch) > 0 {
			continue
		}
		if p.Offset > from || !r.reported && p.Offset >= p.End {
			break // a fault keeps until the next call
		}
		if err != nil {
			return r.recover(ctx, err)
		}
		if arrived, err := r.wait(ctx); err != nil {
			return err
		} else if !arrived {
			break
		}
	}
	r.reported = true
	if p.Offset >= p.End {
		out.CaughtUp()
	}
	if !p.bounded() {
		out.SetBacklog(max(0, r.end-p.Offset))
		return nil
	}
	out.SetBacklog(max(0, p.End-p.Offset))
	out.SetProgress(p.Offset - p.Start)
	if r.finished() {
		return io.EOF
	}
	return nil
}

// wait reports whether anything arrived. If not, it passes over offsets that will never bring a record.
func (r *reader[T]) wait(ctx context.Context) (arrived bool, err error) {
	select {
	case <-r.queue.arrived:
		return true, nil
	case <-ctx.Done():
		return false, ctx.Err()
	case <-time.After(quietTime):
	}
	if r.position.Offset < r.end {
		r.advance(r.gapEnd(ctx))
	}
	return false, nil
}

// advance never goes back, nor past the end of a bounded split.
func (r *reader[T]) advance(offset int64) {
	p := &r.position
	if p.bounded() {
		offset = min(offset, p.End)
	}
	p.Offset = max(p.Offset, offset)
}

func (r *reader[T]) emit(fetched *kgo.Record, out *stream.Records[T]) {
	p := &r.position
	wanted := fetched.Offset >= p.Offset && !fetched.Attrs.IsControl() && (!p.bounded() || fetched.Offset < p.End)
	r.advance(fetched.Offset + 1)
	if !wanted {
		return
	}
	record := Record{
		Topic: p.Topic, Partition: p.Partition, Offset: fetched.Offset,
		Key: fetched.Key, Value: fetched.Value, Timestamp: fetched.Timestamp.UTC(),
	}
	if len(fetched.Headers) > 0 {
		record.Headers = make([]Header, len(fetched.Headers))
		for i, h := range fetched.Headers {
			record.Headers[i] = Header(h)
		}
	}
	at := r.place.At(fetched.Offset)
	if v, err := r.decode(record, at); err == nil {
		out.Add(v)
	} else if !errors.Is(err, readhook.ErrSkip) {
		out.Reject(stream.BadRecord{Origin: at.String(), Error: err.Error(), Data: bytes.Clone(fetched.Value)})
	}
}

// recover explains a failed fetch, or goes on after deleted records if the user allows that.
func (r *reader[T]) recover(ctx context.Context, cause error) error {
	p := &r.position
	if !errors.Is(cause, kerr.OffsetOutOfRange) {
		return cmp.Or(r.checkTopic(ctx), r.admin.explain("read "+p.String(), cause))
	}
	starts, err := r.resolve(ctx, r.client, Earliest, []partition{p.partition})
	if err != nil {
		return err
	}
	switch first := starts[0]; {
	case first <= p.Offset:
		return fmt.Errorf("%v ends before offset %d, where the job stands, so the brokers have lost records or the topic is another; "+
			"give the source a new name to read it afresh", p.partition, p.Offset)
	case !r.cfg.SkipDeleted:
		return fmt.Errorf("%v: offsets %d to %d were deleted before the job read them; set skipDeleted to go on without them",
			p.partition, p.Offset, first-1)
	default:
		slog.Warn("Skipping Kafka records that were deleted unread", "topic", p.Topic, "partition", p.Partition, "from", p.Offset, "to", first-1)
		r.advance(first)
	}
	r.queue.close()
	queue, err := r.consumers.subscribe(p.partition, p.Offset)
	if err == nil {
		r.queue = queue
	}
	return err
}

func (r *reader[T]) Position() []byte { return r.position.encode() }

func (r *reader[T]) Close() error {
	r.queue.close()
	r.release()
	return nil
}
