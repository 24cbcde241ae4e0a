package task

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/worker/graph"
)

// errStopped unwinds a task whose attempt has ended, from however deep in user code it waits.
var errStopped = errors.New("the attempt has ended")

// storageError marks a failure that lies with stored state and not with a step's code.
type storageError struct{ error }

func (e storageError) Unwrap() error { return e.error }

// panicError is a panic that was a bug, as opposed to an error that operators and state pass up that way.
type panicError struct {
	value any
	place string
	stack []byte
}

func (e *panicError) Error() string { return fmt.Sprintf("panic: %v (at %s)", e.value, e.place) }

// Catch runs a job's code, and returns a panic in it as an error.
func Catch(run func() error) (err error) {
	defer func() {
		value := recover()
		if value == nil {
			return
		}
		var bug runtime.Error
		if passed, ok := value.(error); ok && !errors.As(passed, &bug) {
			err = passed
			return
		}
		err = &panicError{value: value, place: panicPlace(), stack: debug.Stack()}
	}()
	return run()
}

// panicPlace returns the file and line below the runtime's own frames. It must be called by a deferred function.
func panicPlace() string {
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		frame, more := frames.Next()
		inRuntime := strings.HasPrefix(frame.Function, "runtime.") || strings.HasPrefix(frame.Function, "internal/runtime/")
		if !more || !inRuntime {
			return fmt.Sprintf("%s:%d", frame.File[strings.LastIndexByte(frame.File, '/')+1:], frame.Line)
		}
	}
}

// Blame turns an error in a node's code into the attempt's failure.
func Blame(node *graph.Node, err error, logger *slog.Logger) *control.Failure {
	reason := control.ReasonStepFailed
	if errors.As(err, &storageError{}) {
		reason = control.ReasonStorage
	}
	if panicked := (*panicError)(nil); errors.As(err, &panicked) {
		logger.Info("a step panicked", "step", node.Name, "stack", string(panicked.stack))
	}
	failure := control.AsFailure(err, reason)
	failure.Message = fmt.Sprintf("%s %q: %s", strings.ToLower(node.Kind()), node.Name, failure.Message)
	return failure
}
