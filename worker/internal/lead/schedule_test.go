package lead

import (
	"testing"
	"time"

	"github.com/weirstream/weir/worker/internal/round"
)

func TestScheduleDecides(t *testing.T) {
	const interval = 10 * time.Second
	now := time.Unix(1000, 0)
	ago := func(d time.Duration) time.Time { return now.Add(-d) }
	recent, overdue := schedule{lastStart: ago(time.Second)}, schedule{lastStart: ago(interval)}
	for name, tc := range map[string]struct {
		schedule schedule
		demands  demands
		want     *round.Purpose
	}{
		"nothing before the interval is up":      {recent, demands{}, nil},
		"the lead starts one without operator":   {overdue, demands{}, &round.Purpose{}},
		"a request starts one early":             {recent, demands{requested: 5, started: 4}, &round.Purpose{}},
		"a request that was served starts none":  {recent, demands{requested: 5, started: 5}, nil},
		"a far-off request is served only once":  {schedule{lastStart: now, served: 99}, demands{requested: 99, started: 5}, nil},
		"a paced lead waits for the operator":    {schedule{lastStart: ago(interval), paced: true}, demands{}, nil},
		"but not for long":                       {schedule{lastStart: ago(2 * interval), paced: true}, demands{}, &round.Purpose{}},
		"slow checkpoints get a breath between":  {schedule{lastStart: ago(2 * interval), lastEnd: now}, demands{}, nil},
		"a hold first sends out the backlog":     {recent, demands{hold: "h"}, &round.Purpose{LeadIn: true}},
		"again if that took a while":             {schedule{lastStart: ago(time.Second), leadIns: 1}, demands{hold: "h"}, &round.Purpose{LeadIn: true}},
		"but not for ever":                       {schedule{lastStart: ago(time.Second), leadIns: mostLeadIns}, demands{hold: "h"}, &round.Purpose{Hold: "h", Settle: true}},
		"and then holds":                         {schedule{lastStart: now, leadIns: 1}, demands{hold: "h"}, &round.Purpose{Hold: "h", Settle: true}},
		"a held job takes none":                  {overdue, demands{held: true}, nil},
		"except for a savepoint":                 {recent, demands{held: true, savepoint: true}, &round.Purpose{Settle: true}},
		"loaded tables call for one":             {recent, demands{tables: true}, &round.Purpose{}},
		"the end of input beats a hold":          {recent, demands{ended: true, hold: "h"}, &round.Purpose{Final: true, Settle: true}},
		"a failure is not retried straight away": {schedule{lastEnd: now, failures: 1}, demands{ended: true}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			got, start := tc.schedule.decide(now, interval, tc.demands)
			if start != (tc.want != nil) || start && got != *tc.want {
				t.Errorf("got %+v and %v, want %+v", got, start, tc.want)
			}
		})
	}
}
