package cold

import (
	"bytes"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/statebackend/internal/coldrow"
)

// Rule says which rows of a state may go: those that had expired at Horizon.
type Rule struct {
	State   uint16
	Expiry  coldrow.Expiry
	Horizon int64
}

// sweep is a pass over the rows of states with a time to live. Pebble has no compaction filter.
// It runs on the writer's goroutine, so no row can be refreshed between its reading and its deletion.
type sweep struct {
	running  atomic.Bool
	restedAt atomic.Int64
	removed  atomic.Int64

	rules       []Rule
	group, rule int
	// resume is the next key to look at, or nil at the start of a state's rows.
	resume []byte
	spent  time.Duration
}

// Sweep starts a pass, unless one is running or the last was too recent.
func (s *Store) Sweep(rules []Rule) (started bool) {
	w := &s.writer.sweep
	rested := time.Now().UnixNano() >= w.restedAt.Load()
	claimed := rested && w.running.CompareAndSwap(false, true)
	if !claimed {
		return false
	}
	s.ask(func() error {
		w.rules, w.group, w.rule, w.spent = rules, s.config.Groups.Start, 0, 0
		return nil
	})
	return true
}

func (s *Store) sweepStep() error {
	const stepTime = 50 * time.Millisecond
	w := &s.writer.sweep
	start := time.Now()
	var expired Buffer
	for w.group < s.config.Groups.End && time.Since(start) < stepTime {
		if err := s.sweepRows(&expired, start.Add(stepTime)); err != nil {
			return err
		}
		if w.resume != nil {
			break
		}
		w.rule++
		if w.rule == len(w.rules) {
			w.group, w.rule = w.group+1, 0
		}
	}
	w.removed.Add(int64(expired.count))
	if err := s.applyAll(&expired); err != nil {
		return err
	}
	w.spent += time.Since(start)
	if w.group == s.config.Groups.End {
		// Passes take at most a fifth of one core.
		w.restedAt.Store(time.Now().Add(3 * w.spent).UnixNano())
		w.rules = nil
		w.running.Store(false)
		return s.pace(true)
	}
	return s.pace(false)
}

func (s *Store) sweepRows(expired *Buffer, deadline time.Time) error {
	w := &s.writer.sweep
	rule := w.rules[w.rule]
	prefix := coldrow.AppendPrefix(nil, w.group, rule.State)
	lower := prefix
	if w.resume != nil {
		lower, w.resume = w.resume, nil
	}
	seen := 0
	return s.tabletOf(w.group).scan(lower, coldrow.After(prefix), func(at Cursor) (bool, error) {
		seen++
		if seen%256 == 0 && time.Now().After(deadline) {
			w.resume = bytes.Clone(at.Key())
			return false, nil
		}
		data, err := at.ValueAndErr()
		if err != nil {
			return false, err
		}
		value, err := coldrow.ParseValue(data)
		if err == nil && rule.Expiry.Expired(rule.Expiry.StampOf(value), rule.Horizon) {
			expired.Delete(at.Key())
		}
		return true, err
	})
}
