package controllers

import (
	"strconv"
	"testing"

	"github.com/weirstream/weir/api/v1alpha1"
)

func TestExpired(t *testing.T) {
	phases := map[rune]v1alpha1.SavepointPhase{'c': v1alpha1.SavepointCompleted, 'f': v1alpha1.SavepointFailed, 'p': v1alpha1.SavepointInProgress}
	// Each history is oldest first, and two are retained.
	for history, want := range map[string]string{"cc": "", "cccc": "10", "ccp": "", "ccfff": "32", "cfcp": "1", "cccf": "0"} {
		var savepoints []v1alpha1.Savepoint
		for i, phase := range history {
			savepoint := v1alpha1.Savepoint{Status: v1alpha1.SavepointStatus{Phase: phases[phase]}}
			savepoint.Name = strconv.Itoa(i)
			savepoints = append(savepoints, savepoint)
		}
		got := ""
		for _, savepoint := range expired(savepoints, 2) {
			got += savepoint.Name
		}
		if got != want {
			t.Errorf("of %s it deletes %q, want %q", history, got, want)
		}
	}
}
