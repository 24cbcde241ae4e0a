package checkpoint

import (
	"cmp"
	"slices"

	"github.com/weirstream/weir/internal/control"
)

// MissingSavepoint stands in a claim for the URL of a savepoint that cannot be located. The claim goes through
// only if it would not have read the savepoint. It is no URL that can be opened, so no release can take it for one.
const MissingSavepoint = "missing:savepoint"

// A plan is what a claim means for a head.
type plan struct {
	// next is the head after the claim, except for the checkpoint that a restore adds.
	next *headRecord
	// apply holds the restore settings that take effect. When it names no state, the job resumes its own.
	apply restore
	// ignored means that new restore settings do not take effect.
	ignored bool
}

// planClaim decides a claim on the folder at url, whose head is h. The token is unique to this claim.
func planClaim(h *headRecord, c Claim, url, token string) (plan, error) {
	next := h.clone()
	if err := next.changeOwner(c, url, token); err != nil {
		return plan{}, err
	}
	if current, ok := h.current(); ok && c.rollsBackFrom(current.Revision) {
		return plan{}, control.Failf(control.ReasonRollbackRefused,
			"revision %s has completed checkpoint %d, so it cannot be rolled back; edit the spec instead", current.Revision, current.ID)
	}
	next.Attempt++
	next.Writer = token
	next.Pins = nil // the savepoints of earlier attempts died with them

	r := c.Restore
	wanted := restore{URL: r.URL, Empty: r.Empty, Checkpoint: r.Checkpoint, Generation: r.Generation}
	namesStored := r.URL != "" || r.Checkpoint != 0
	namesTwoStored := r.URL != "" && r.Checkpoint != 0
	emptyAndStored := r.Empty && namesStored
	if emptyAndStored || namesTwoStored {
		return plan{}, control.Failf(control.ReasonInvalidJob, "restore names more than one of a URL, a checkpoint and an empty start; keep one")
	}
	p := plan{next: next}
	next.Generation = max(h.Generation, r.Generation)
	isAskedFor := r.Generation > h.Generation || r.Now
	hasChanged := r.IfChanged && wanted != h.Applied
	switch {
	case !wanted.namesState():
	case h.LastID == 0 || isAskedFor || hasChanged:
		p.apply, next.Applied, next.Emptied = wanted, wanted, r.Empty
	case r.URL == MissingSavepoint:
		p.ignored = h.Applied.URL == "" || h.Applied.Generation != r.Generation
	default:
		p.ignored = wanted != h.Applied
	}
	if p.apply.URL == MissingSavepoint {
		return plan{}, control.Failf(control.ReasonStateRequired,
			"%s holds no checkpoint of restore generation %d, and the savepoint to restore is missing; name one that exists", url, r.Generation)
	}

	// A job that had state and was told to drop it does not start empty by accident.
	if r.Required && h.LastID == 0 && r.URL == "" {
		return plan{}, control.Failf(control.ReasonStateRequired,
			"%s holds no checkpoint, and restore.required forbids an empty start; check the storage URL and the job's name, or restore a savepoint", url)
	}
	if _, ok := h.find(p.apply.Checkpoint); !ok && p.apply.Checkpoint != 0 {
		return plan{}, notRetained(url, p.apply.Checkpoint, h.ids())
	}
	return p, nil
}

func (c Claim) rollsBackFrom(revision string) bool {
	return revision != "" && (revision == c.RollBackFrom || slices.Contains(c.RollBackFromEarlier, revision))
}

func notRetained(url string, id uint64, retained []uint64) error {
	return control.Failf(control.ReasonStateRequired, "%s does not hold checkpoint %d; the ones that it holds are %v", url, id, retained)
}

// changeOwner makes the claimant the owner, if it may be.
func (h *headRecord) changeOwner(c Claim, url, token string) error {
	local := c.UID == ""
	ownedByCluster := h.Owner.UID != "" && !h.Owner.Local
	fromElsewhere := local || c.Cluster != h.Owner.Cluster
	switch {
	case local && h.Owner.Local:
		return nil
	case !local && c.UID == h.Owner.UID:
		if c.Sequence < h.Sequence {
			return control.Failf(control.ReasonSuperseded, "deployment %d is older than deployment %d, which has claimed %s", c.Sequence, h.Sequence, url)
		}
		h.Owner.Cluster, h.Sequence = c.Cluster, c.Sequence
		return nil
	case slices.Contains(h.Former, c.UID):
		// Not even with takeOver: two jobs that both have it would take turns for ever.
		return h.displaced(url)
	case ownedByCluster && fromElsewhere && !c.Restore.TakeOver:
		return control.Failf(control.ReasonForeignOwner,
			"%s belongs to %s; use another storage path, or stop that job and take its state with restore.takeOver", url, h.Owner)
	}
	if h.Owner.UID != "" {
		h.Former = append(h.Former, h.Owner.UID)
	}
	h.Owner, h.Sequence = owner{Cluster: c.Cluster, UID: cmp.Or(c.UID, token), Local: local}, c.Sequence
	return nil
}

func (h *headRecord) displaced(url string) error {
	return control.Failf(control.ReasonFenced,
		"%s has taken over %s, so this job is fenced and commits nothing more; start it anew, or give it another storage path", h.Owner, url)
}

// fences returns why the attempt that wrote mine must stop, or nil if h is still its own.
func (h *headRecord) fences(mine *headRecord, url string) error {
	switch {
	case h.Writer == mine.Writer:
		return nil
	case h.Owner.UID == mine.Owner.UID && !h.Owner.Local:
		return fencedError{control.Failf(control.ReasonSuperseded, "attempt %d has claimed %s, so attempt %d is fenced", h.Attempt, url, mine.Attempt)}
	default:
		return fencedError{h.displaced(url)}
	}
}

func (o owner) String() string {
	if o.Local || o.UID == "" {
		return "another run outside Kubernetes"
	}
	return "the StreamJob with uid " + o.UID + " in cluster " + o.Cluster
}
