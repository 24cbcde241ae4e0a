package lead

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/checkpoint"
)

const (
	// overdueAfter is how long a start or a checkpoint may take before storage is suspected, and the time between pings.
	overdueAfter = 2 * time.Second
	pingPatience = 3 * time.Second
)

// A storageWatch tells when storage is away. Requests try again for a long while before they fail,
// so it asks for itself, and only while something is overdue. It is safe for concurrent use.
type storageWatch struct {
	// waitingSince is nil unless the lead has been waiting for a start or a checkpoint to succeed.
	waitingSince atomic.Pointer[time.Time]
	away         atomic.Pointer[string]
}

func (w *storageWatch) expect() { w.waitingSince.CompareAndSwap(nil, new(time.Now())) }

func (w *storageWatch) answered() {
	w.waitingSince.Store(nil)
	w.away.Store(nil)
}

// trouble says that storage is away, or returns "".
func (w *storageWatch) trouble() string {
	if away := w.away.Load(); away != nil {
		return *away
	}
	return ""
}

// run pings the folder until ctx ends, and calls changed when its verdict does.
func (w *storageWatch) run(ctx context.Context, folder *checkpoint.Folder, changed func()) {
	for pause := overdueAfter; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		since := w.waitingSince.Load()
		if since == nil || time.Since(*since) < overdueAfter {
			pause = overdueAfter / 4
			continue
		}
		pause = overdueAfter
		switch trouble := ping(ctx, folder); {
		case ctx.Err() != nil:
		case trouble == "" || w.waitingSince.Load() != since:
			wasAway := w.away.Swap(nil) != nil
			if wasAway {
				changed()
			}
		case w.away.CompareAndSwap(nil, &trouble):
			changed()
		}
	}
}

func ping(ctx context.Context, folder *checkpoint.Folder) (trouble string) {
	ctx, cancel := context.WithTimeout(ctx, pingPatience)
	defer cancel()
	switch err := folder.Ping(ctx); {
	case err == nil:
		return ""
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("storage is away: %s does not answer", folder.URL())
	default:
		return fmt.Sprintf("storage is away: %v", err)
	}
}
