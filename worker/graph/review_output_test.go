package graph

import (
	"strings"
	"testing"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/jobconfig"
)

func TestDroppingASinkNamesItsUncommittedOutput(t *testing.T) {
	const loss = "Dropping its state loses those rows"
	sink := checkpoint.Step{StepInfo: checkpoint.StepInfo{Name: "out"}, Sink: &checkpoint.SinkState{Open: [][]byte{{1}}}}
	stored, renamed := &checkpoint.Manifest{Steps: []checkpoint.Step{sink}}, &Graph{}
	var job jobconfig.Config
	if _, err := renamed.Restorable(job, stored, false); err == nil || !strings.Contains(err.Error(), loss) {
		t.Errorf("the refusal is %v", err)
	}
	job.Restore.DropState = []string{"out"}
	if got := renamed.Review(job, stored, false)[0]; got.Outcome != Left || !strings.Contains(strings.Join(got.Notes, ""), loss) {
		t.Errorf("the verdict is %+v", got)
	}
}
