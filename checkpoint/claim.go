package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/weirstream/weir/internal/control"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/objstore"
)

// raceTries bounds the rounds lost to other writers.
const raceTries = 20

// A Claim asks for the next attempt on a job's folder.
type Claim struct {
	// Cluster and UID identify the StreamJob. An empty UID stands for a run outside any cluster,
	// which takes over from any earlier such run, and whose Sequence does not count.
	Cluster, UID string
	Sequence     uint64
	// Revision is recorded with each checkpoint of the attempt.
	Revision string
	// RollBackFrom refuses the claim if the current checkpoint is of that revision, or of one in RollBackFromEarlier.
	RollBackFrom        string
	RollBackFromEarlier []string
	// Retain is how many checkpoints to keep, and counts as 1 when lower.
	Retain  int
	Restore jobconfig.Restore
	// Accept, if not nil, can refuse the claim before anything is written. Its error is returned as it is.
	// It gets the manifest to be restored, or nil for an empty start, and whether the restore settings
	// chose that. If they did, it may drop steps from the manifest, which are then not copied.
	// It is called again whenever the claim loses a race.
	Accept func(m *Manifest, applied bool) error
}

// A prospect is a claim that has been decided and accepted, but not written.
type prospect struct {
	plan
	stored storedHead
	// manifest is what the attempt starts from, or nil. Its files are in holder.
	manifest *Manifest
	holder   *Folder
}

// Peek returns what [Folder.Claim] would restore, or nil, and the folder that holds its files.
// It fails where the claim would, and writes nothing.
func (f *Folder) Peek(ctx context.Context, c Claim) (*Manifest, *Folder, error) {
	p, err := f.prospect(ctx, c, "")
	return p.manifest, p.holder, err
}

func (f *Folder) prospect(ctx context.Context, c Claim, token string) (p prospect, err error) {
	for range raceTries {
		p, err = f.tryProspect(ctx, c, token)
		if err == nil {
			err = p.holder.LoadSplits(ctx, p.manifest)
		}
		if !f.overtaken(ctx, p.stored, err) && !p.holder.Outdated(ctx, p.manifest, err) {
			break
		}
	}
	if err == nil && c.Accept != nil {
		err = c.Accept(p.manifest, p.apply.namesState())
	}
	if err != nil {
		return prospect{}, err
	}
	return p, nil
}

func (f *Folder) tryProspect(ctx context.Context, c Claim, token string) (p prospect, err error) {
	p.holder = f
	p.stored, err = f.loadHead(ctx)
	replacesState := c.Restore.Now && (c.Restore.Empty || c.Restore.URL != "")
	if hasReason(err, control.ReasonDamagedState) && replacesState {
		// A generation does not suffice here, since the one last applied is lost with the head.
		p.stored.headRecord, err = f.rebuildHead(ctx)
	}
	if err != nil {
		return p, err
	}
	p.plan, err = planClaim(p.stored.headRecord, c, f.URL(), token)
	if err != nil {
		return p, err
	}
	switch current, ok := p.next.current(); {
	case p.apply.URL != "":
		p.holder, err = OpenFolder(p.apply.URL, f.config)
		if err != nil {
			return p, control.Failf(control.ReasonInvalidJob, "cannot restore: %v", err)
		}
		p.manifest, err = p.holder.Latest(ctx)
		if err != nil {
			return p, err
		}
		if p.holder.URL() == f.URL() {
			p.holder = f
			return p, nil
		}
		p.manifest = p.manifest.bequeathed()
		p.manifest.Finished = false
		p.next.abandonCurrent()
	case p.apply.Empty:
		p.next.abandonCurrent()
	case p.apply.Checkpoint != 0:
		p.manifest, err = f.goBack(ctx, p.stored.headRecord, p.next, p.apply.Checkpoint)
	case ok:
		p.manifest, err = f.loadManifest(ctx, current.Manifest)
	}
	return p, err
}

// Claim starts an attempt: it fences all earlier ones, drops their pins, and settles what to restore.
// State from another folder is first copied into this one, so that nothing depends on the other afterwards.
func (f *Folder) Claim(ctx context.Context, c Claim) (*Head, error) {
	token := nonce() + nonce()
	heir := inheritance{dest: f}
	var lost error
	for range raceTries {
		p, err := f.prospect(ctx, c, token)
		if err != nil {
			return nil, err
		}
		head, err := f.enact(ctx, c, p, &heir)
		if err == nil {
			return head, nil
		}
		if !errors.Is(err, objstore.ErrConflict) && !p.holder.Outdated(ctx, p.manifest, err) {
			return nil, err
		}
		lost = err
	}
	return nil, fmt.Errorf("cannot claim %s, since another job keeps changing the state: %s", f.URL(), lost.Error())
}

func (f *Folder) enact(ctx context.Context, c Claim, p prospect, heir *inheritance) (_ *Head, err error) {
	if p.next.Owner != p.stored.Owner {
		replaces, err := f.probe(ctx)
		if err == nil && !replaces && !p.stored.chained {
			p.stored, err = f.beginChain(ctx, p.stored)
		}
		if err != nil {
			return nil, err
		}
	}
	h := &Head{folder: f, revision: c.Revision, retain: max(c.Retain, 1), manifest: p.manifest}
	h.restored = control.Restored{Generation: p.next.Generation, Ignored: p.ignored}
	if p.manifest != nil {
		h.restored.Checkpoint, h.restored.Finished = p.manifest.ID, p.manifest.Finished
	}
	if p.holder != f || p.apply.Checkpoint != 0 {
		if p.stored.version == objstore.Absent {
			// Files beside no head would look like damage, should this claim get no further.
			p.stored, err = f.swapHead(ctx, p.stored, p.stored.clone())
			if err != nil {
				return nil, err
			}
		}
		h.manifest, err = f.storeInherited(ctx, p, heir)
		if err != nil {
			return nil, err
		}
	}
	if current, ok := p.next.current(); ok {
		h.restored.URL = current.From
	}
	stored, err := f.swapHead(ctx, p.stored, p.next)
	h.record, h.files, h.shelved = stored.headRecord, f.Files(p.next.Attempt, headWorker), splitFileNames(h.manifest)
	return h, err
}

// storeInherited stores the restored manifest as a new checkpoint of this folder, and adds it to the planned head.
func (f *Folder) storeInherited(ctx context.Context, p prospect, heir *inheritance) (*Manifest, error) {
	m, err := p.manifest.clone()
	if err != nil {
		return nil, err
	}
	m.ID, m.Attempt, m.Revision = max(m.ID, p.next.LastID+1), p.next.Attempt, ""
	m.Origin, m.NextDue = f.URL(), time.Time{}
	e := entry{ID: m.ID, Manifest: manifestName(m.Attempt, m.ID)}
	if p.holder != f {
		e.From = p.apply.URL
		if err := heir.copyFiles(ctx, p.holder, m); err != nil {
			return nil, err
		}
	}
	if err := f.putManifest(ctx, e.Manifest, m); err != nil {
		return nil, err
	}
	return m, p.next.add(e)
}
