package checkpoint

import (
	"testing"

	"github.com/weirstream/weir/internal/control"
)

func TestRollbackPastAnEarlierTrialThatCheckpointed(t *testing.T) {
	f := newFolder(t)
	rollBack := Claim{Revision: "old", RollBackFrom: "third", RollBackFromEarlier: []string{"first", "second"}}
	start(t, f, Claim{Revision: "old"}).checkpoint("a")
	start(t, f, Claim{Revision: "first"})
	start(t, f, rollBack).wantState("a")

	start(t, f, Claim{Revision: "second"}).checkpoint("unreported")
	start(t, f, Claim{Revision: "third"})
	_, err := f.Claim(t.Context(), rollBack)
	wantFailure(t, err, control.ReasonRollbackRefused, "second")
}
