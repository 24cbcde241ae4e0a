package lead

import (
	"testing"

	"github.com/weirstream/weir/checkpoint"
	"github.com/weirstream/weir/internal/keygroup"
)

func TestAWorkerIsSentOnlyTheKeyedFilesThatItMayOwn(t *testing.T) {
	var all []checkpoint.Part
	for task := range 4 {
		groups := keygroup.Owned(task, 40, 4)
		all = append(all, checkpoint.Part{
			Groups: groups, Tablets: []checkpoint.Tablet{{Groups: groups}},
			Operator: map[string][]checkpoint.File{"list": {{}}},
		})
	}
	parts := partsFor(keygroup.Range{Start: 10, End: 21}, all)
	for i, tablets := range []int{0, 1, 1, 0} {
		if len(parts[i].Tablets) != tablets || len(parts[i].Operator) != 1 || len(all[i].Tablets) != 1 {
			t.Errorf("part %d is sent as %+v, and kept as %+v", i, parts[i], all[i])
		}
	}
}
