package kafka

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirstream/weir/internal/origin"
	"github.com/weirstream/weir/internal/readhook"
	"github.com/weirstream/weir/internal/retry"
	"github.com/weirstream/weir/internal/warning"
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
	// movedAt is when the reader last had a batch, or was at the end.
	movedAt time.Time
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
	r := &reader[T]{source: s, position: p, place: origin.Partition(p.Topic, p.Partition), end: p.End, movedAt: time.Now()}
	r.client, r.release, err = s.admin.hold()
	if err != nil {
		return nil, err
	}
	err = r.checkTopic(ctx)
	if err == nil {
		err = r.followStopAt(ctx)
	}
	if err == nil {
		r.queue, err = s.consumers.subscribe(p)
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
	if err == nil && !sameTopic(p.TopicID, topic.TopicID) {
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
	if err := r.fill(ctx, out); err != nil {
		return err
	}
	r.glimpse() // which frees what was read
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

// fill returns once out is full, or nothing more is at hand, or nothing has come for a while.
func (r *reader[T]) fill(ctx context.Context, out *stream.Records[T]) error {
	p := &r.position
	for from := p.Offset; !r.finished() && !out.Full(); {
		seen := r.glimpse()
		switch {
		case seen.batch != nil:
			if err := r.emitBatch(ctx, seen.batch, out); err != nil {
				return err
			}
			continue
		case p.Offset > from, !r.reported && p.Offset >= p.End:
			return nil // a fault keeps until the next call
		case seen.err != nil:
			return r.recover(ctx, seen.err)
		}
		select {
		case <-r.queue.arrived:
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(quietTime):
			if leader := r.glimpse().dryLeader; leader != nil && p.Offset < r.end {
				r.crossGap(ctx, leader)
			}
			return nil
		}
	}
	return nil
}

func (r *reader[T]) glimpse() glimpse {
	p := &r.position
	seen := r.queue.from(p.cursor())
	if seen.batch != nil || p.Offset >= r.end {
		r.movedAt = time.Now()
	}
	if p.LeaderEpoch == noEpoch && seen.fetched.offset == p.Offset {
		p.LeaderEpoch = seen.fetched.epoch
	}
	r.end = max(r.end, seen.end)
	return seen
}

// advance never goes back, nor past the end of a bounded split.
func (r *reader[T]) advance(to cursor) {
	p := &r.position
	if p.bounded() {
		to.offset = min(to.offset, p.End)
	}
	if to.offset > p.Offset {
		p.Offset, p.LeaderEpoch = to.offset, to.epoch
	}
}

func (r *reader[T]) emitBatch(ctx context.Context, b *batch, out *stream.Records[T]) error {
	p := &r.position
	record := Record{Topic: p.Topic, Partition: p.Partition}
	for i := b.records.firstFrom(p.Offset); i < len(b.records.entries); i++ {
		b.records.unpack(i, &record)
		if p.bounded() && record.Offset >= p.End {
			break
		}
		if out.Full() {
			return nil
		}
		if err := r.emit(ctx, &record, out); err != nil {
			return err
		}
		r.advance(cursor{record.Offset + 1, b.next.epoch})
	}
	r.advance(b.next)
	return nil
}

func (r *reader[T]) emit(ctx context.Context, record *Record, out *stream.Records[T]) error {
	at := r.place.At(record.Offset)
	v, err := r.decode(*record, at)
	if err != nil {
		v, err = r.decodeAgain(ctx, *record, at, err)
	}
	switch {
	case err == nil:
		out.Add(v)
	case retry.IsPassing(err):
		return fmt.Errorf("%v: %w", at, err)
	case !errors.Is(err, readhook.ErrSkip):
		out.Reject(stream.BadRecord{Origin: at.String(), Error: err.Error(), Data: bytes.Clone(record.Value)})
	}
	return nil
}

// decodeAgain rides out a fault that is not the record's, such as an outage of a schema registry.
func (r *reader[T]) decodeAgain(ctx context.Context, record Record, at origin.Origin, cause error) (v T, err error) {
	err = retry.Decoding.WhilePassing(ctx, cause, func() (err error) {
		v, err = r.decode(record, at)
		return err
	})
	return v, err
}

// recover explains a failed fetch, or goes on after deleted records if the user allows that.
func (r *reader[T]) recover(ctx context.Context, cause error) error {
	p := &r.position
	if errors.As(cause, new(truncation)) {
		return fmt.Errorf("%v: %w, as after an unclean leader election; give the source a new name, "+
			"with a startFrom before that time, to read what is there now", p.partition, cause)
	}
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
		warning.Once("RecordsSkipped", fmt.Sprint(p.partition, first), "The job skips offsets %d to %d of %v, "+
			"which were deleted before it read them.", p.Offset, first-1, p.partition)
		r.advance(cursor{first, noEpoch})
	}
	r.queue.close()
	queue, err := r.consumers.subscribe(*p)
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
