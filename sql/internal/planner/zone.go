package planner

import "time"

// Zone returns the time zone that the session has set.
func (s *Session) Zone() *time.Location { return s.settings.zone }
