package checkpoint

import (
	"errors"
	"strings"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/objstore"
)

// ErrFenced matches the error of an attempt whose head another has claimed. That error is also a
// [*control.Failure]: Superseded if the other is a later attempt of the same StreamJob, else Fenced.
var ErrFenced = errors.New("another attempt has claimed the head")

type fencedError struct{ failure error }

func (e fencedError) Error() string   { return e.failure.Error() }
func (e fencedError) Unwrap() []error { return []error{e.failure, ErrFenced} }

func (f *Folder) damaged(name, how string) error {
	wayOut := "restore a savepoint or an older checkpoint"
	if name == headName || strings.HasPrefix(name, chainPrefix) { // without it, no checkpoint can be restored in place
		wayOut = "save the highest ID of the files checkpoints/<attempt>/<ID>-*.json with " +
			"`weir state copy --checkpoint ID`, and restore that under a new storage path"
	}
	return control.Failf(control.ReasonDamagedState, "stored state is damaged: %s %s; put it back from a backup, or %s",
		objstore.Join(f.URL(), name), how, wayOut)
}

func (f *Folder) missing(name string) error { return f.damaged(name, "is missing") }

func hasReason(err error, reason control.Reason) bool {
	f, ok := errors.AsType[*control.Failure](err)
	return ok && f.Reason == reason
}
