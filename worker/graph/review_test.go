package graph

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/codec"
	"github.com/weirstream/weir/internal/jobconfig"
)

func TestStepsLinkedByChangesKeepTheirStateTogether(t *testing.T) {
	g := &Graph{}
	for _, spec := range []string{"table", "sum table", "top table sum", "other"} {
		names := strings.Fields(spec)
		g.Nodes = append(g.Nodes, &Node{
			StepInfo: checkpoint.StepInfo{Name: names[0], Key: &codec.Info{}}, ChangesFrom: names[1:],
		})
	}
	for name, tc := range map[string]struct {
		stored, drop string
		applying     bool
		want, says   string
	}{
		"all are kept":           {"table sum top other", "", false, "kept kept kept kept", ""},
		"all are new":            {"other", "", false, "new new new kept", ""},
		"a new reader":           {"table sum", "", false, "kept kept refused new", `"top" is new, but`},
		"a dropped origin":       {"table sum top", "table", true, "refused kept kept new", `state of "sum", "top"`},
		"some are named":         {"table sum", "sum", false, "kept kept refused new", `state of "table", so`},
		"all are named":          {"table sum other", "table sum other", false, "dropped dropped new kept", ""},
		"named, but all fit now": {"table sum top", "table sum", false, "kept kept kept new", ""},
	} {
		stored := &checkpoint.Manifest{}
		for step := range strings.FieldsSeq(tc.stored) {
			stored.Steps = append(stored.Steps, checkpoint.Step{
				StepInfo: checkpoint.StepInfo{Name: step}, Parts: make([]checkpoint.Part, 1),
			})
		}
		job := jobconfig.Config{Restore: jobconfig.Restore{DropState: strings.Fields(tc.drop)}}
		verdicts := g.Review(job, stored, tc.applying)
		var got []string
		for _, node := range g.Nodes {
			got = append(got, string(verdictOn(verdicts, node.Name).Outcome))
		}
		_, err := g.Restorable(job, stored, tc.applying)
		if strings.Join(got, " ") != tc.want || (err == nil) != (tc.says == "") || !strings.Contains(fmt.Sprint(err), tc.says) {
			t.Errorf("%s: got %v and %v, want %s and %q", name, got, err, tc.want, tc.says)
		}
	}
}
