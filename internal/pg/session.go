package pg

import (
	"context"
	"time"

	"github.com/weirstream/weir/internal/retry"
	"github.com/weirstream/weir/internal/warning"
)

// How long a [Session] waits for a server: at a job's start, when the URL may be wrong, and while the job runs.
const (
	AtStart      = 10 * time.Second
	WhileRunning = 5 * time.Minute
)

var reconnecting = retry.Policy{First: 50 * time.Millisecond, Longest: 2 * time.Second}

// A Session is a connection that is opened when it is needed, and again when it was lost.
// It belongs to one goroutine at a time.
type Session struct {
	Database Database
	// Patience is how long it goes on trying after a failure that may pass.
	Patience time.Duration
	conn     *Conn
}

// Do calls work until it succeeds or fails for good, so work must cope with having been done before.
// A failure ends the connection, and so any open transaction.
func (s *Session) Do(ctx context.Context, work func(*Conn) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var firstFailure time.Time
	for tries := 0; ; tries++ {
		err := s.try(ctx, work)
		if err == nil {
			return nil
		}
		s.Close()
		if tries == 0 {
			firstFailure = time.Now()
		}
		mayRetry := MayPass(err) && time.Since(firstFailure) <= s.Patience
		waited := mayRetry && reconnecting.Pause(ctx, min(tries, 10), err)
		if !waited {
			return err
		}
		if tries > 0 { // The first failure may only be that of an idle connection.
			warning.Recurring("DatabaseUnavailable", s.Database.String(),
				"PostgreSQL is not available, and is tried again for up to %v: %v.", s.Patience, err)
		}
	}
}

func (s *Session) try(ctx context.Context, work func(*Conn) error) (err error) {
	if s.conn == nil {
		s.conn, err = s.Database.Connect(ctx)
		if err != nil {
			return err
		}
	}
	return work(s.conn)
}

// Close ends the connection. The next call of Do opens another.
func (s *Session) Close() {
	s.conn.Close()
	s.conn = nil
}
