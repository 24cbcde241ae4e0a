package lead

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/redact"
)

const savepointRetryAfter = 3 * time.Second

type savepointStage int

const (
	// resting is before the first try and between tries.
	resting savepointStage = iota
	// looking finds out whether an earlier attempt has made it already.
	looking
	// waiting is for a checkpoint that leaves no sink output open.
	waiting
	copying
	done
)

type savepoint struct {
	wish    control.SavepointWish
	stage   savepointStage
	retryAt time.Time
	folder  *checkpoint.Folder
	cancel  context.CancelFunc
	copied  atomic.Int64
	status  control.SavepointStatus
}

func (l *Lead) savepointsIn(stage savepointStage) []*savepoint {
	var found []*savepoint
	for _, s := range l.savepoints {
		if s.stage == stage {
			found = append(found, s)
		}
	}
	return found
}

// tendSavepoints follows the wishes, and moves each savepoint on.
func (l *Lead) tendSavepoints(ctx context.Context, now time.Time) {
	for id, s := range l.savepoints {
		if !slices.Contains(l.wishes.Savepoints, s.wish) {
			s.stage = done
			s.cancel()
			delete(l.savepoints, id)
		}
	}
	for _, wish := range l.wishes.Savepoints {
		s := l.savepoints[wish.ID]
		if s == nil {
			s = &savepoint{wish: wish, cancel: func() {}}
			l.savepoints[wish.ID] = s
		}
		switch {
		case s.stage == resting && !now.Before(s.retryAt):
			l.lookForSavepoint(ctx, s)
		case s.stage == waiting && l.phase == control.Finished:
			l.copySavepoint(ctx, s, l.last)
		}
	}
}

func (l *Lead) lookForSavepoint(ctx context.Context, s *savepoint) {
	err := errNothingKept
	if l.head != nil {
		s.folder, err = checkpoint.OpenFolder(s.wish.URL, l.Storage)
	}
	if err != nil {
		s.conclude(nil, err)
		return
	}
	s.stage = looking
	l.aside(func() func(context.Context) {
		id, m, err := s.folder.SavepointID(ctx)
		return func(context.Context) {
			s.stage = waiting
			if err != nil || id == s.wish.ID {
				s.conclude(m, err)
			}
		}
	})
}

// copySavepoint pins the checkpoint that was just completed, and copies it while the job goes on.
func (l *Lead) copySavepoint(ctx context.Context, s *savepoint, m *checkpoint.Manifest) {
	if s.stage != waiting {
		return
	}
	s.stage = copying
	copyCtx, cancel := context.WithCancel(ctx)
	s.cancel = cancel
	l.pinning.Add(1)
	l.aside(func() func(context.Context) {
		defer cancel()
		err := l.withHead(func(h *checkpoint.Head) error { return h.Pin(ctx, m.ID, s.wish.ID) })
		l.pinning.Add(-1)
		if err == nil {
			err = l.Folder.Savepoint(copyCtx, m.Committed(), s.folder, s.wish.ID, s.copied.Store)
		}
		if unpinErr := l.withHead(func(h *checkpoint.Head) error { return h.Unpin(ctx, s.wish.ID) }); unpinErr != nil && ctx.Err() == nil {
			l.Logger.Warn("a checkpoint stays pinned until the next attempt", "checkpoint", m.ID, "error", unpinErr)
		}
		return func(context.Context) { s.conclude(m, err) }
	})
}

func (s *savepoint) conclude(m *checkpoint.Manifest, err error) {
	if err != nil {
		s.stage, s.retryAt = resting, time.Now().Add(savepointRetryAfter)
		s.status.Error = redact.Text(err.Error())
		return
	}
	s.stage = done
	s.status = control.SavepointStatus{Done: true, CheckpointID: m.ID, SizeBytes: m.Size()}
}
