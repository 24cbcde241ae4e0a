package pglog

import (
	"context"
	"time"

	"github.com/weirstream/weir/internal/pg"
)

const lagEvery = 2 * time.Second

// watchLag has a session of its own, since the lag matters most while the reader is held up.
func (r *reader) watchLag(ctx context.Context) {
	var conn *pg.Conn
	defer func() { conn.Close() }()
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(lagEvery):
		}
		var s slot
		var err error
		if conn == nil {
			conn, err = r.connect(ctx, r.claim.String(), false)
		}
		if err == nil {
			s, err = lookUpSlot(ctx, conn, r.claim.slot)
		}
		if err != nil { // The reader reports it.
			conn.Close()
			conn = nil
		}
		if err != nil || s.confirmed == 0 {
			r.lag.Store(-1)
		} else {
			r.lag.Store(max(int64(s.end-s.confirmed), 0))
		}
	}
}
