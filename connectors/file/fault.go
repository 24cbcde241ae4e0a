package file

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/weirstream/weir/stream"
)

// A fault is what is wrong with one file, as opposed to the storage or the source's settings.
// It ends the file's split with one bad record, so that the other files can be read.
type fault struct{ error }

func (f fault) Unwrap() error { return f.error }

func faultf(format string, args ...any) error { return fault{fmt.Errorf(format, args...)} }

func isFault(err error) bool {
	_, is := errors.AsType[fault](err)
	return is
}

// A faultyReader stands for a file that cannot be read from its position on.
type faultyReader[T any] struct {
	bad      stream.BadRecord
	position position
}

func (r *faultyReader[T]) Read(_ context.Context, out *stream.Records[T]) error {
	out.Reject(r.bad)
	out.SetBacklog(0)
	return io.EOF
}

func (r *faultyReader[T]) Position() []byte { return r.position.encode() }

func (r *faultyReader[T]) Close() error { return nil }
