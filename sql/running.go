package sql

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirstream/weir/sql/internal/connect"
	"github.com/weirstream/weir/sql/syntax"
)

// PrivateKeys lists the options that may hold credentials. [Options] has the way to keep those out of a script.
func PrivateKeys() []string { return slices.Clone(connect.PrivateKeys) }

// Running is what SET has said about how a job runs. A zero stands for nothing.
type Running struct {
	Parallelism                           int
	CheckpointInterval, CheckpointTimeout time.Duration
}

// fields has where a manifest says what a setting does.
var fields = map[string]string{
	"parallelism.default":                     "spec.parallelism",
	"table.exec.resource.default-parallelism": "spec.parallelism",
	"execution.checkpointing.interval":        "spec.checkpoint.interval",
	"execution.checkpointing.timeout":         "spec.checkpoint.timeout",
}

// RunningOf reads the settings that have no bearing on a plan. A manifest's own fields take the place of most.
func RunningOf(settings []syntax.Option, inSpec bool) (r Running, warnings []string, err error) {
	defer syntax.Catch(&err)
	for _, s := range settings {
		warn := func(format string, args ...any) {
			warnings = append(warnings, s.String()+": "+fmt.Sprintf(format, args...))
		}
		switch field := fields[s.Key]; {
		case field != "" && inSpec:
			warn("the setting '%s' has no effect in a manifest; set %s", s.Key, field)
		case field == "spec.parallelism":
			r.Parallelism = parallelismOf(s)
		case field == "spec.checkpoint.interval":
			r.CheckpointInterval = durationOf(s)
		case field == "spec.checkpoint.timeout":
			r.CheckpointTimeout = durationOf(s)
		case s.Key == "execution.savepoint.path" || s.Key == "execution.state-recovery.path":
			s.Fail("Weir cannot read Flink's savepoints; start from one of Weir's with --from-savepoint or spec.restore")
		default:
			warn("the setting '%s' has no effect in Weir", s.Key)
		}
	}
	return r, warnings, nil
}

func parallelismOf(s syntax.Option) int {
	n, err := strconv.Atoi(strings.TrimSpace(s.Value))
	isInRange := n >= 1 && n <= 720
	isDefault := n == -1
	if err != nil || !isInRange && !isDefault {
		s.Fail("'%s' must be a whole number from 1 to 720", s.Key)
	}
	return max(n, 0) // Flink's -1 means the default.
}

func durationOf(s syntax.Option) time.Duration {
	d, ok := connect.ParseDuration(s.Value)
	if !ok {
		s.Fail("'%s' must be a duration such as '30 s' or '5 min'", s.Key)
	}
	return d
}
