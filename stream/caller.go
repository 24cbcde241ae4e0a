package stream

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/weirstream/weir/internal/retry"
)

// A caller runs the function of an [Async] step with its timeout and retries. It is safe for concurrent use.
type caller[In, Out any] struct {
	asyncConfig
	f func(context.Context, In) (Out, error)
	// tries has an element for each f that has not returned, so that those that outlast their timeout cannot pile up.
	tries chan struct{}
}

type outcome[Out any] struct {
	result   Out
	err      error
	panicked bool
}

func newCaller[In, Out any](config asyncConfig, f func(context.Context, In) (Out, error)) caller[In, Out] {
	return caller[In, Out]{asyncConfig: config, f: f, tries: make(chan struct{}, config.concurrency)}
}

func (c *caller[In, Out]) call(ctx context.Context, v In) outcome[Out] {
	for retries := 0; ; retries++ {
		last := c.try(ctx, v)
		if last.err == nil || last.panicked {
			return last
		}
		permanent := errors.As(last.err, new(permanentError)) && !retry.IsPassing(last.err)
		mayRetry := !permanent && retries < c.retry.Retries
		waited := mayRetry && c.retry.Pause(ctx, retries, last.err)
		if waited {
			continue
		}
		if retries == 0 {
			return outcome[Out]{err: fmt.Errorf("a call failed: %w", last.err)}
		}
		return outcome[Out]{err: fmt.Errorf("a call failed %d times: %w", retries+1, last.err)}
	}
}

func (c *caller[In, Out]) try(ctx context.Context, v In) outcome[Out] {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	select {
	case c.tries <- struct{}{}:
	case <-ctx.Done():
		// This record was never asked about, so it cannot be a bad one.
		return outcome[Out]{err: Retryable(fmt.Errorf(
			"earlier calls still run past their timeout of %v; have the function return when its context ends", c.timeout))}
	}
	returned := make(chan outcome[Out], 1)
	go func() {
		// This stands if f ends its goroutine, as a test's Fatal does.
		o := outcome[Out]{err: errors.New("a call ended its goroutine"), panicked: true}
		defer func() {
			if cause := recover(); cause != nil {
				o.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
			<-c.tries
			returned <- o
		}()
		o.result, o.err = c.f(ctx, v)
		o.panicked = false
	}()
	select {
	case o := <-returned:
		if o.err == nil || o.panicked || ctx.Err() == nil {
			return o
		}
	case <-ctx.Done():
	}
	return outcome[Out]{err: fmt.Errorf("no answer within the timeout of %v: %w", c.timeout, ctx.Err())}
}
