package checkpoint

import (
	"errors"
	"slices"
	"testing"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
)

func reasonOf(err error) control.Reason {
	if f, ok := errors.AsType[*control.Failure](err); ok {
		return f.Reason
	}
	return ""
}

func TestWhoMayClaim(t *testing.T) {
	cluster := headRecord{Owner: owner{Cluster: "east", UID: "a"}, Former: []string{"old"}, Sequence: 5}
	laptop := headRecord{Owner: owner{UID: "made-up", Local: true}, Sequence: 5}
	takeOver := jobconfig.Restore{TakeOver: true}
	for name, tc := range map[string]struct {
		head    headRecord
		claim   Claim
		refused control.Reason
		uid     string
		former  []string
	}{
		"a job takes a new folder":             {claim: Claim{Cluster: "east", UID: "a"}, uid: "a"},
		"a laptop gets a uid":                  {uid: "token"},
		"the owner deploys again":              {head: cluster, claim: Claim{Cluster: "east", UID: "a", Sequence: 6}, uid: "a", former: []string{"old"}},
		"the owner repeats a claim":            {head: cluster, claim: Claim{Cluster: "east", UID: "a", Sequence: 5}, uid: "a", former: []string{"old"}},
		"an older deployment is refused":       {head: cluster, claim: Claim{Cluster: "east", UID: "a", Sequence: 4}, refused: control.ReasonSuperseded},
		"a re-created job counts from one":     {head: cluster, claim: Claim{Cluster: "east", UID: "b", Sequence: 1}, uid: "b", former: []string{"old", "a"}},
		"a displaced job stays down":           {head: cluster, claim: Claim{Cluster: "east", UID: "old", Sequence: 9}, refused: control.ReasonFenced},
		"even with takeOver":                   {head: cluster, claim: Claim{Cluster: "west", UID: "old", Restore: takeOver}, refused: control.ReasonFenced},
		"another cluster is refused":           {head: cluster, claim: Claim{Cluster: "west", UID: "b"}, refused: control.ReasonForeignOwner},
		"unless it is told to take over":       {head: cluster, claim: Claim{Cluster: "west", UID: "b", Restore: takeOver}, uid: "b", former: []string{"old", "a"}},
		"a laptop is refused a job's folder":   {head: cluster, refused: control.ReasonForeignOwner},
		"also with --fresh":                    {head: cluster, claim: Claim{Restore: jobconfig.Restore{Empty: true, Now: true}}, refused: control.ReasonForeignOwner},
		"unless it is told, too":               {head: cluster, claim: Claim{Restore: takeOver}, uid: "token", former: []string{"old", "a"}},
		"a laptop keeps its uid, at any count": {head: laptop, claim: Claim{Sequence: 1}, uid: "made-up"},
		"a job takes a laptop's folder":        {head: laptop, claim: Claim{Cluster: "east", UID: "a"}, uid: "a", former: []string{"made-up"}},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := planClaim(&tc.head, tc.claim, "url", "token")
			if reasonOf(err) != tc.refused {
				t.Fatalf("got %v, want the reason %q", err, tc.refused)
			}
			if err != nil {
				return
			}
			if h := p.next; h.Owner.UID != tc.uid || !slices.Equal(h.Former, tc.former) || h.Attempt != 1 || tc.claim.UID != "" && h.Sequence != tc.claim.Sequence {
				t.Errorf("the head becomes %+v", h)
			}
		})
	}
}

func TestWhenRestoreSettingsApply(t *testing.T) {
	type r = jobconfig.Restore
	running := headRecord{
		Generation: 2, Applied: restore{URL: "first", Generation: 2},
		LastID: 8, Checkpoints: []entry{{ID: 7}, {ID: 8}},
	}
	emptied := running
	emptied.Emptied = true
	for name, tc := range map[string]struct {
		head           headRecord
		restore        r
		apply, ignored bool
		refused        control.Reason
	}{
		"to a folder without a checkpoint":           {restore: r{URL: "first"}, apply: true},
		"also after a claim that made none":          {head: headRecord{Attempt: 3, Generation: 2}, restore: r{URL: "first", Generation: 2}, apply: true},
		"not twice":                                  {head: running, restore: r{URL: "first", Generation: 2}},
		"again for a higher generation":              {head: running, restore: r{URL: "first", Generation: 3}, apply: true},
		"an edit without one is ignored":             {head: running, restore: r{URL: "second", Generation: 2}, ignored: true},
		"so is a revert in Git":                      {head: running, restore: r{URL: "first", Generation: 1}, ignored: true},
		"even right after an empty start":            {head: emptied, restore: r{URL: "first", Generation: 1}, ignored: true},
		"dropping the settings ignores nothing":      {head: running},
		"a generation alone resumes":                 {head: running, restore: r{Generation: 3}},
		"now means whatever the generation":          {head: running, restore: r{Empty: true, Now: true}, apply: true},
		"going back needs a generation too":          {head: running, restore: r{Checkpoint: 7}, ignored: true},
		"and a checkpoint that is retained":          {head: running, restore: r{Checkpoint: 6, Generation: 3}, refused: control.ReasonStateRequired},
		"required refuses an empty folder":           {restore: r{Required: true}, refused: control.ReasonStateRequired},
		"even with empty left in the spec":           {restore: r{Required: true, Empty: true, Generation: 1}, refused: control.ReasonStateRequired},
		"a savepoint satisfies it":                   {restore: r{Required: true, URL: "first"}, apply: true},
		"so does the job's own state":                {head: running, restore: r{Required: true}},
		"it lets a job with state drop that":         {head: running, restore: r{Required: true, Empty: true, Generation: 3}, apply: true},
		"a missing savepoint may have done its part": {head: running, restore: r{URL: MissingSavepoint, Generation: 2}},
		"or would have been ignored":                 {head: running, restore: r{URL: MissingSavepoint, Generation: 1}, ignored: true},
		"but an empty folder needs it":               {head: headRecord{Generation: 2}, restore: r{URL: MissingSavepoint, Generation: 2}, refused: control.ReasonStateRequired},
		"and so does a higher generation":            {head: running, restore: r{URL: MissingSavepoint, Generation: 3}, refused: control.ReasonStateRequired},
		"two sources of state contradict another":    {restore: r{Empty: true, URL: "first"}, refused: control.ReasonInvalidJob},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := planClaim(&tc.head, Claim{Restore: tc.restore}, "url", "token")
			if reasonOf(err) != tc.refused || p.apply.namesState() != tc.apply || p.ignored != tc.ignored {
				t.Fatalf("got %+v, %v", p, err)
			}
			if want := max(tc.head.Generation, tc.restore.Generation); err == nil && p.next.Generation != want {
				t.Errorf("the generation becomes %d, want %d", p.next.Generation, want)
			}
		})
	}
}
