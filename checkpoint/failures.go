package checkpoint

import (
	"fmt"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/objstore"
)

// ErrFenced means that another attempt has claimed the head, so this one must stop.
// It is a [*control.Failure] that a new deployment may overcome: only its claim can tell
// whether the job itself was displaced.
var ErrFenced error = &control.Failure{
	Reason:  control.ReasonSuperseded,
	Message: "another run of this job has taken over its checkpoint storage, so this one is fenced and commits nothing more",
}

func failure(reason control.Reason, format string, args ...any) error {
	return &control.Failure{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func (f *Folder) damaged(name, how string) error {
	return failure(control.ReasonDamagedState, "stored state is damaged: %s %s; put it back from a backup, "+
		"or restore a savepoint or an older checkpoint", objstore.Join(f.URL(), name), how)
}

func (f *Folder) missing(name string) error { return f.damaged(name, "is missing") }
