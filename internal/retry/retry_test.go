package retry

import (
	"errors"
	"fmt"
	"testing"
	"time"
)

type busy time.Duration

func (busy) Error() string               { return "busy" }
func (b busy) RetryAfter() time.Duration { return time.Duration(b) }

func TestPauses(t *testing.T) {
	policy, plain := Policy{First: time.Second, Longest: time.Minute}, errors.New("down")
	for name, tc := range map[string]struct {
		retry int
		cause error
		most  time.Duration
	}{
		"the first":                   {0, plain, time.Second},
		"each doubles":                {3, plain, 8 * time.Second},
		"up to the longest":           {6, plain, time.Minute},
		"however many there were":     {500, plain, time.Minute},
		"a service may ask for more":  {0, fmt.Errorf("asking: %w", busy(20*time.Second)), 20 * time.Second},
		"but not beyond the longest":  {0, busy(time.Hour), time.Minute},
		"and cannot shorten the wait": {3, busy(0), 8 * time.Second},
	} {
		if got := policy.pause(tc.retry, tc.cause); got > tc.most || got < tc.most*3/4 {
			t.Errorf("%s: the pause is %v, want a little under %v", name, got, tc.most)
		}
	}
}

func TestWhilePassing(t *testing.T) {
	passing, lasting := Passing{errors.New("down")}, errors.New("malformed")
	for name, tc := range map[string]struct {
		errs []error
		want error
	}{
		"another error is not retried": {[]error{lasting}, lasting},
		"a retry succeeds":             {[]error{passing, passing, nil}, nil},
		"a retry finds a bad record":   {[]error{passing, lasting}, lasting},
		"the retries run out":          {[]error{passing, passing, passing}, passing},
	} {
		tries := 1
		got := Policy{Retries: 2}.WhilePassing(t.Context(), tc.errs[0], func() error { tries++; return tc.errs[tries-1] })
		if !errors.Is(got, tc.want) || tries != len(tc.errs) {
			t.Errorf("%s: got %v after %d tries", name, got, tries)
		}
	}
}
