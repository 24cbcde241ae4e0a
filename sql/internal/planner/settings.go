package planner

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/internal/spelling"
	"github.com/weirstream/weir/sql/internal/connect"
	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table/typed"
)

type settings struct {
	// all has what SET has said, with each key once.
	all              []syntax.Option
	zone             *time.Location
	ttl, idleTimeout time.Duration
	// dropsNulls leaves out a row that has a null for a NOT NULL column. Otherwise that is a bad record.
	dropsNulls bool
	// batch says that every table ends, and that only final results are written.
	batch bool
}

func defaultSettings() settings { return settings{zone: time.UTC} }

// planSettings has the settings that bear on results.
var planSettings = map[string]func(s *settings, value string) error{
	"table.local-time-zone": func(s *settings, value string) (err error) {
		s.zone = time.UTC
		if value != "default" {
			s.zone, err = typed.JavaZone(value)
		}
		return err
	},
	"table.exec.state.ttl": func(s *settings, value string) (err error) {
		s.ttl, err = parseDuration(value)
		return err
	},
	"table.exec.source.idle-timeout": func(s *settings, value string) (err error) {
		s.idleTimeout, err = parseDuration(value)
		return err
	},
	"table.exec.sink.not-null-enforcer": func(s *settings, value string) error {
		s.dropsNulls = strings.EqualFold(value, "drop")
		return only("error", "drop")(s, value)
	},
	"execution.runtime-mode": func(s *settings, value string) error {
		s.batch = strings.EqualFold(value, "batch")
		return only("streaming", "batch")(s, value)
	},
	"table.exec.sink.type-length-enforcer":       only("ignore"),
	"table.exec.sink.nested-constraint-enforcer": only("ignore"),
	"table.exec.legacy-cast-behaviour":           only("disabled"),
	"table.exec.emit.early-fire.enabled":         only("false"),
	"table.exec.emit.late-fire.enabled":          only("false"),
	"table.column-expansion-strategy":            only(""),
	"table.dynamic-table-options.enabled":        only("true"),
	"table.sql-dialect":                          only("default"),
}

func only(supported ...string) func(*settings, string) error {
	return func(_ *settings, value string) error {
		if !slices.Contains(supported, strings.ToLower(value)) {
			return fmt.Errorf("only %q is supported", supported)
		}
		return nil
	}
}

func settingsOf(options []syntax.Option) settings {
	s := defaultSettings()
	s.all = options
	for _, option := range options {
		if apply := planSettings[option.Key]; apply != nil {
			if err := apply(&s, strings.TrimSpace(option.Value)); err != nil {
				option.Fail("%s cannot be %q: %v", option.Key, option.Value, err)
			}
		}
	}
	return s
}

func (s *Session) set(set *syntax.Set) *Answer {
	if set.Key == "" {
		rows := mapped(s.settings.all, func(o syntax.Option) []string { return []string{o.Key, o.Value} })
		return &Answer{Columns: []string{"key", "value"}, Rows: rows}
	}
	// A slip in one of these would silently change results.
	for key := range planSettings {
		if planSettings[set.Key] == nil && spelling.Nearest(set.Key, []string{key}) != "" {
			set.Fail("there is no setting %q; did you mean %q?", set.Key, key)
		}
	}
	s.spend(set.Pos, len(s.settings.all))
	s.settings = settingsOf(overridden(s.settings.all, []syntax.Option{set.Option}))
	return nil
}

func (s *Session) reset(key string) {
	others, _ := partition(s.settings.all, func(o syntax.Option) bool { return key != "" && o.Key != key })
	s.settings = settingsOf(others)
}

func parseDuration(text string) (time.Duration, error) {
	d, ok := connect.ParseDuration(text)
	switch {
	case !ok:
		return 0, errors.New("write a whole number and a unit, such as 30 s, 10 min, 2 h or 1 d")
	case d > longestSpan:
		return 0, errors.New("it is longer than the limit of 100 years")
	}
	return d, nil
}

// Zone returns the time zone that the session has set.
func (s *Session) Zone() *time.Location { return s.settings.zone }
