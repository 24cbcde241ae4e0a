package round

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/worker/internal/peer"
)

// A script has one event on a line and, after "=>", all the work that follows from it. There are two
// workers and one sink, the timeout is a minute, and the deadline is five.
//
//	begin [final | hold]
//	ack [TOKEN] [FAILURE]      a worker acknowledges
//	done [FAILURE]             the lead has carried out the step
//	wait DURATION [HOLDER]     ticks pass, up to the first that causes work
//	pause DURATION             the process stands still
//	excuse
//	prolong
//	timeout DURATION           sets another
//
// A failure is one of those below.
func TestScripts(t *testing.T) {
	paths := testenv.Must(filepath.Glob("testdata/*.txt"))(t)
	if len(paths) == 0 {
		t.Fatal("there are no scripts")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			s := &script{t: t, now: time.Unix(1e9, 0)}
			s.Core = New(Config{Workers: 2, FirstID: 1, Timeout: time.Minute, Deadline: 5 * time.Minute}, s.now)
			for i, line := range strings.Split(string(testenv.Must(os.ReadFile(path))(t)), "\n") {
				event, want, _ := strings.Cut(line, "=>")
				words := strings.Fields(event)
				if len(words) == 0 || words[0] == "#" {
					continue
				}
				if got := s.describe(s.play(words[0], words[1:])); got != strings.TrimSpace(want) {
					t.Fatalf("%s:%d: %s\ngot: %s", path, i+1, line, got)
				}
			}
		})
	}
}

var failures = map[string]error{
	"outage":  errors.New("no answer"),
	"fenced":  control.Failf(control.ReasonFenced, "taken over"),
	"damage":  control.Failf(control.ReasonDamagedState, "a file is missing"),
	"refusal": control.Failf(control.ReasonStepFailed, "the sink refuses"),
	"lost":    &checkpoint.LostError{URL: "s3://b", Names: []string{"data/a"}},
}

type script struct {
	*Core
	t   *testing.T
	now time.Time
}

func (s *script) play(verb string, args []string) (work Work) {
	switch verb {
	case "begin":
		p := Purpose{Final: slices.Contains(args, "final")}
		if slices.Contains(args, "hold") {
			p.Hold = "stop"
		}
		if s.Current() != nil {
			s.t.Fatalf("checkpoint %d is still under way", s.Current().ID)
		}
		return s.Begin(s.now, p)
	case "ack":
		return s.Acknowledge(s.now, ackOf(args))
	case "done":
		return s.Done(s.now, failures[strings.Join(args, "")])
	case "wait":
		end := s.now.Add(testenv.Must(time.ParseDuration(args[0]))(s.t))
		for s.now.Before(end) && s.describe(work) == "" {
			s.now = s.now.Add(time.Second)
			work = s.Tick(s.now, func() string { return strings.Join(args[1:], " ") })
		}
	case "pause":
		s.now = s.now.Add(testenv.Must(time.ParseDuration(args[0]))(s.t))
	case "timeout":
		s.config.Timeout = testenv.Must(time.ParseDuration(args[0]))(s.t)
	case "excuse":
		s.Excuse(s.now)
	case "prolong":
		s.Prolong(s.now)
	default:
		s.t.Fatalf("%q is no event", verb)
	}
	return work
}

func ackOf(args []string) (ack peer.Ack) {
	for _, arg := range args {
		if err := failures[arg]; err != nil {
			ack.Failure = control.AsFailure(err, control.ReasonStorage)
		} else {
			sink := checkpoint.SinkState{Ready: [][]byte{[]byte(arg)}}
			ack.Steps = append(ack.Steps, peer.StepShare{Step: "out", Sink: sink})
		}
	}
	return ack
}

func (s *script) describe(work Work) string {
	var parts []string
	add := func(holds bool, format string, args ...any) {
		if holds {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(len(work.Lost) > 0, "upload %s again", work.Lost)
	if trigger := work.Trigger; trigger != nil {
		add(true, "trigger %d", trigger.Barrier.Checkpoint)
		add(trigger.Hold, "hold the sources")
	}
	add(work.Do == WriteHead, "write head %s within %v", s.Uncommitted("out"), work.By.Sub(s.now))
	add(work.Do == ConfirmHead, "confirm head")
	add(work.Do == CommitSinks, "commit %s", s.Uncommitted("out"))
	add(work.Do == TidyUp, "tidy up")
	add(work.Completed, "completed")
	add(work.Failed != nil, "%v", work.Failed)
	if fatal := work.Fatal; fatal != nil {
		add(true, "fatal %s: %v", fatal.Reason, fatal)
		add(fatal.Stuck, "stuck")
	}
	return strings.Join(parts, ", ")
}
