package stream

import (
	"context"
	"time"

	"github.com/weirstream/weir/internal/retry"
)

// Async replaces each record by the result of call, and has many calls under way at once. Use it to ask a service.
// call runs on goroutines of its own, must not change its record, and should return when its context ends.
//
// Results keep the event time of their records, and by default their order. A checkpoint waits for the calls under
// way, so each result is in the job's output once. After a restore, the service is asked again about later records.
//
// A call that fails or times out is tried again. If the last try fails too, the record goes to [Stream.Bad],
// and unless something reads that, the job fails. [Permanent] and [Retryable] change this for one error.
func Async[In, Out any](in Stream[In], name string,
	call func(ctx context.Context, v In) (Out, error), options ...AsyncOption,
) Stream[Out] {
	s := newStep("step", name, in.feed())
	config := asyncConfig{
		concurrency: 128, timeout: 30 * time.Second,
		retry: retry.Policy{Retries: 3, First: 100 * time.Millisecond, Longest: 10 * time.Second},
	}
	for _, option := range options {
		if option.apply != nil {
			option.apply(&config)
		}
	}
	if config.check(s) && s.require(call != nil, "function") {
		build(s, func(s *Setup, ctx *Context[Out]) []slot {
			return []slot{recordSlot(ctx, newCalls(s, config, call).take)}
		})
	}
	return mainOutput[Out](s)
}

type asyncConfig struct {
	concurrency int
	unordered   bool
	timeout     time.Duration
	retry       retry.Policy
}

const maxConcurrency = 10_000

func (c asyncConfig) check(s *step) (valid bool) {
	switch {
	case c.concurrency < 1 || c.concurrency > maxConcurrency:
		s.mistake("Concurrency is %d; give 1 to %d calls for each task", c.concurrency, maxConcurrency)
	case c.timeout <= 0:
		s.mistake("Timeout is %v, and must be positive", c.timeout)
	case c.retry.Retries < 0:
		s.mistake("Retries is %d; give 0 for none, or more", c.retry.Retries)
	case c.retry.First < 0 || c.retry.Longest < c.retry.First:
		s.mistake("Backoff goes from %v to %v; give a first pause that is not negative, and no longer than the longest",
			c.retry.First, c.retry.Longest)
	default:
		return true
	}
	return false
}

// An AsyncOption adjusts [Async].
type AsyncOption struct{ apply func(*asyncConfig) }

// Concurrency is the most calls that one task has under way, from 1 to 10,000. The default is 128.
// A task makes at most that many calls in the time that one takes.
func Concurrency(n int) AsyncOption { return AsyncOption{func(c *asyncConfig) { c.concurrency = n }} }

// Unordered emits each result as soon as it is there, so that one slow call holds up no others.
// The watermark still waits for every record.
func Unordered() AsyncOption { return AsyncOption{func(c *asyncConfig) { c.unordered = true }} }

// Timeout ends each try's context after d. The default is 30 seconds. A try that goes on regardless
// has failed all the same, and counts against [Concurrency] until it returns.
func Timeout(d time.Duration) AsyncOption { return AsyncOption{func(c *asyncConfig) { c.timeout = d }} }

// Retries is how often a failed call is tried again. The default is 3.
// Checkpoints wait meanwhile, so keep all tries together well within the checkpoint timeout.
func Retries(n int) AsyncOption { return AsyncOption{func(c *asyncConfig) { c.retry.Retries = n }} }

// Backoff sets the pause before the first retry, which doubles with each further one up to longest. The defaults are
// 100 ms and 10 s. An error with the method RetryAfter() time.Duration lengthens its pause, also up to longest.
func Backoff(first, longest time.Duration) AsyncOption {
	return AsyncOption{func(c *asyncConfig) { c.retry.First, c.retry.Longest = first, longest }}
}

// Retryable marks an error of a decoder or an [Async] call as no fault of the record, such as a service that is down.
// The function is tried again. If that does not help, the job fails and goes back to its last checkpoint:
// the record never becomes a bad one. Retryable(nil) is nil.
func Retryable(err error) error {
	if err == nil {
		return nil
	}
	return retry.Passing{Err: err}
}

// Permanent marks an error of an [Async] call that no retry would mend, so that its record is a bad one at once.
// Permanent(nil) is nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }
