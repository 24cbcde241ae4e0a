package standin

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
)

// A host is the test that a harness needs, outside `go test`. It has the methods that the harness calls.
type host struct {
	testing.TB
	dir      string
	cleanups []func()
}

// try returns what has stopped f, as a [Failure].
func (h *host) try(f func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case Failure:
			err = cause
		default:
			panic(cause)
		}
	}()
	f()
	return nil
}

func (h *host) close() {
	for _, cleanup := range slices.Backward(h.cleanups) {
		cleanup()
	}
	_ = os.RemoveAll(h.dir) // It is temporary, and has no bearing on a result.
}

func (h *host) Cleanup(f func()) { h.cleanups = append(h.cleanups, f) }

func (h *host) TempDir() string {
	dir, err := os.MkdirTemp(h.dir, "")
	if err != nil {
		h.Fatal(err)
	}
	return dir
}

func (*host) Fatal(args ...any) { panic(Failure{errors.New(fmt.Sprint(args...))}) }

func (h *host) Fatalf(format string, args ...any) { h.Fatal(fmt.Sprintf(format, args...)) }

func (*host) Helper() {}

// Logf gets a panic's stack, and Errorf a fault in closing state that is thrown away.
func (*host) Logf(string, ...any)   {}
func (*host) Errorf(string, ...any) {}
