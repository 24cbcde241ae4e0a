package testenv

import (
	"fmt"
	"os"
	"testing"
	"time"

	"go.uber.org/goleak"
)

// leakPatience is how long goroutines that have been told to end may take on a loaded machine.
const leakPatience = time.Minute

// RunWithoutLeaks is the body of a TestMain. It runs the tests, and fails if they leave a goroutine behind.
func RunWithoutLeaks(m *testing.M, ignore ...goleak.Option) {
	if m.Run() != 0 {
		return // with the tests' own status
	}
	endHelpers() // which ends the idle connections that a process keeps to its S3 server
	deadline := time.Now().Add(leakPatience)
	for err := goleak.Find(ignore...); err != nil; err = goleak.Find(ignore...) {
		if time.Now().After(deadline) {
			fmt.Fprintln(os.Stderr, "the tests passed, but", err)
			os.Exit(1)
		}
	}
}
