package statebackend

import (
	"bytes"
	"time"

	"github.com/weirstream/weir/internal/keygroup"
	"github.com/weirstream/weir/statebackend/internal/cold"
	"github.com/weirstream/weir/statebackend/internal/coldrow"
	"github.com/weirstream/weir/statebackend/internal/filter"
)

// survey is a pass over a state's rows that learns which entries only the cold tier has. It loads
// them if there is room, and so makes a shelf complete again after a restore, or when state has shrunk.
type survey struct {
	// cold takes the entries that stay out, and those evicted meanwhile.
	cold     *filter.Filter
	expected int
	loads    bool
	started  time.Time
	group    int
	// resume is the next key to look at, or nil at the start of a group.
	resume []byte
}

func (s *shelfBase) planSurvey(now time.Time) {
	b := s.b
	isNeeded := !s.complete() && !b.engine.switches.noHotTier
	isDue := s.surveying == nil && !now.Before(s.surveyAfter)
	if !isNeeded || !isDue || !b.store.Local() {
		return
	}
	// Decoded values take a few times the room of their compressed rows.
	fits := b.used+4*b.store.Size() < b.limit/4*3
	if fits || s.cold == nil {
		rows, _ := b.store.IndexSize() // which is a little over a byte a row
		s.surveying = &survey{cold: &filter.Filter{}, expected: int(rows), loads: fits, started: now, group: b.groups.Start}
	}
}

func (s *shelf[P]) survey() (more bool, err error) {
	v := s.surveying
	if v == nil {
		return false, nil
	}
	if !s.b.store.Local() {
		return false, nil
	}
	for effort := 512; effort > 0 && v.group < s.b.groups.End && v.cold != nil; effort -= 32 {
		if err := s.surveyRows(v, &effort); err != nil {
			return false, err
		}
		if v.resume == nil {
			v.group++
		}
	}
	if v.group < s.b.groups.End && v.cold != nil {
		return true, nil
	}
	s.endSurvey()
	return false, nil
}

func (s *shelfBase) endSurvey() {
	v := s.surveying
	s.surveying, s.surveyAfter = nil, time.Now().Add(max(time.Second, 20*time.Since(v.started)))
	if v.cold != nil {
		s.forget(&s.cold)
		s.cold = v.cold
	}
}

func (s *shelf[P]) surveyRows(v *survey, effort *int) error {
	prefix := coldrow.AppendPrefix(nil, v.group, s.info.ID)
	lower := prefix
	if v.resume != nil {
		lower, v.resume = v.resume, nil
	}
	return s.b.store.Scan(lower, coldrow.After(prefix), func(at cold.Cursor) (bool, error) {
		*effort--
		if *effort < 0 {
			v.resume = bytes.Clone(at.Key())
			return false, nil
		}
		key, err := coldrow.ParseKey(at.Key())
		if err != nil {
			return false, err
		}
		switch hash := keygroup.Hash(key.Key) ^ hashNamespace(key.Namespace); {
		case s.holds(hash, key.ID):
		case v.loads && s.b.used < s.b.limit/8*7:
			e := s.insert(hash, key.ID)
			e.Flags = stored
			err = s.state.loadRow(e, at.ValueAndErr)
			*effort -= 2 + int(e.Size>>8)
		default:
			s.remember(&v.cold, hash, v.expected)
		}
		return true, err
	})
}
