package checkpoint

import (
	"context"
	"errors"
	"time"

	"github.com/weirstream/weir/internal/objstore"
)

const (
	// writeTries is low: a failed write costs one checkpoint, and the user should hear of the outage.
	writeTries = 3
	// readTries is higher, about half a minute's worth: a failed read costs the attempt.
	readTries = 10

	firstBackoff = 50 * time.Millisecond
	maxBackoff   = 5 * time.Second
)

// retry calls op until it returns anything but [objstore.ErrUnavailable], at most tries times.
func retry(ctx context.Context, tries int, op func() error) error {
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		err := op()
		tries--
		if tries == 0 || !errors.Is(err, objstore.ErrUnavailable) {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(backoff):
		}
	}
}
