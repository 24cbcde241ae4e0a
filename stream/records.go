package stream

import (
	"github.com/weirstream/weir/stream/internal/seam"
	"github.com/weirstream/weir/stream/internal/weight"
)

// Records collects what one call of [Reader.Read] returns. It is valid only during that call.
type Records[T any] struct {
	buffer            seam.Records[T, BadRecord]
	scale             weight.Scale[T]
	bytes             int
	limit, limitBytes int
	backlog           int64
	done              int64
	caughtUp          bool
}

// A BadRecord is input that could not be read or processed.
type BadRecord struct {
	// Origin says where it stands, such as "edits.jsonl line 7".
	Origin string `json:"origin"`
	Error  string `json:"error"`
	// Data is the record as it was read.
	Data []byte `json:"data"`
}

// Add appends a record. The reader must not change it afterwards.
func (r *Records[T]) Add(v T) {
	r.buffer.Values = append(r.buffer.Values, v)
	r.bytes += r.scale.Of(&r.buffer.Values[len(r.buffer.Values)-1])
}

// Reject reports a bad record. It fails the job, unless the job reads the source's bad records.
func (r *Records[T]) Reject(bad BadRecord) {
	r.buffer.Rejected = append(r.buffer.Rejected, bad)
	r.bytes += len(bad.Data)
}

// Len returns the number of records added or rejected.
func (r *Records[T]) Len() int { return len(r.buffer.Values) + len(r.buffer.Rejected) }

// Full reports whether Read should return. The limit follows the job's pace, its rate limit and the records' size,
// so ask after each record.
func (r *Records[T]) Full() bool { return r.Len() >= r.limit || r.bytes > r.limitBytes }

// SetBacklog says how many records wait behind these. The autoscaler sizes the job by it.
func (r *Records[T]) SetBacklog(records int64) { r.backlog = records }

// SetProgress says how much of [Split.Size] has been read.
func (r *Records[T]) SetProgress(done int64) { r.done = done }

// CaughtUp says that an endless split has delivered all that it held when it was listed.
func (r *Records[T]) CaughtUp() { r.caughtUp = true }
