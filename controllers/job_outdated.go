package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/revision"
	"github.com/weirstream/weir/controllers/internal/rollout"
	"github.com/weirstream/weir/internal/control"
)

// lag is how a job's target trails the revision that its spec would make today. Without a problem, it does not.
type lag struct {
	rollout.Problem
	// target and generation are what it was measured for.
	target     string
	generation int64
	// renewable means that there is a valid revision to move on to.
	renewable bool
}

// keepUpToDate gives a job the operator's image and defaults, if that interrupts nothing or it is the job's turn.
func (p *jobPass) keepUpToDate(ctx context.Context) error {
	defer func() { p.updating.Store(p.ledger.Update != "") }()
	if p.ledger.Update != p.ledger.Target {
		p.ledger.Update = "" // the spec has moved on
	}
	if err := p.measureLag(); err != nil {
		return err
	}
	switch {
	case p.ledger.Update != "":
		return p.followUpdate(ctx)
	case !p.renewable():
		return nil
	case p.targetNeverRan():
		return p.renewTarget(ctx)
	case p.fitForUpdate() && p.takeTurn(ctx):
		return p.beginUpdate(ctx)
	default:
		return nil
	}
}

// specApplies reports whether the target stands for the spec as it is now.
func (p *jobPass) specApplies() bool {
	return p.checked == p.job.Generation && !p.invalid.Exists() && p.frozen[p.ledger.Target] != nil
}

func (p *jobPass) lagIsCurrent() bool {
	return p.lag.target == p.ledger.Target && p.lag.generation == p.job.Generation
}

func (p *jobPass) renewable() bool { return p.lagIsCurrent() && p.lag.renewable }

func (p *jobPass) measureLag() error {
	if p.lagIsCurrent() || !p.specApplies() || p.defaults.mistake != nil {
		return nil
	}
	measured, target := lag{target: p.ledger.Target, generation: p.job.Generation}, p.frozen[p.ledger.Target]
	today, mistake := p.draft()
	if mistake != nil {
		measured.Reason = reasonInvalidSpec
		measured.Message = "The job's next upgrade must mend what the operator no longer accepts: " + mistake.Error()
		p.lag = measured
		return nil
	}
	settings, err := target.OtherSettings(today)
	if err != nil {
		return err
	}
	var sentences []string
	if len(settings) > 0 {
		measured.Reason = "DefaultsChanged"
		sentences = append(sentences, "The operator has other defaults for "+strings.Join(settings, ", ")+".")
	}
	if target.Image() != today.Image() {
		measured.Reason = "ImageChanged"
		sentences = append(sentences,
			fmt.Sprintf("The job has the image %s, and the operator has %s.", target.Image(), today.Image()))
	}
	measured.renewable = measured.Exists()
	if p.keepsFormerStorage(today) {
		measured.Reason = cmp.Or(measured.Reason, "StorageChanged")
		sentences = append(sentences, fmt.Sprintf("The job's state is in %s, and the operator's default is now %s. "+
			"No upgrade moves it; take a savepoint, and name it in spec.restore with a higher generation.",
			folderOf(today), p.defaults.settings.Checkpoint.Storage.URL))
	}
	measured.Message = strings.Join(sentences, " ")
	p.lag = measured
	return nil
}

// keepsFormerStorage reports whether a job's state holds it to a default URL that has since been replaced.
func (p *jobPass) keepsFormerStorage(today *revision.Revision) bool {
	usual := strings.TrimRight(string(p.defaults.settings.Checkpoint.Storage.URL), "/")
	used := strings.TrimRight(today.Config.Checkpoint.URL, "/")
	return p.job.Spec.Checkpoint.Storage.URL == "" && usual != "" && used != usual
}

// targetNeverRan reports whether the target is still waiting to start, so that replacing it costs nothing.
func (p *jobPass) targetNeverRan() bool {
	l := &p.ledger
	if l.Good == "" && l.Restored == nil {
		// After any other end, the attempt may have checkpointed unseen, and new defaults could move the job off that state.
		return l.Attempt.Sequence == 0 || l.Attempt.Ended.Reason == string(control.ReasonStorage)
	}
	return !slices.Contains([]string{l.Good, l.Trial, l.Attempt.Revision, l.Rejected.Revision}, l.Target)
}

// renewTarget replaces the target with what the spec makes today.
func (p *jobPass) renewTarget(ctx context.Context) error {
	today, err := p.draft()
	if err != nil {
		return err
	}
	old, next := p.frozen[p.ledger.Target], today.Renewed(p.now)
	switch restore := p.job.Spec.Restore; {
	case restore.SavepointRef == nil || !p.restores(restore.Generation):
	case old.LacksSavepoint():
		next = next.WithoutSavepoint()
	default:
		next.Config.Restore.URL = old.Config.Restore.URL
	}
	if err := p.aimAt(ctx, next); err != nil {
		return err
	}
	p.note(false, "Updating", "The job takes up the operator's image and defaults. "+p.lag.Message)
	return nil
}

func (p *jobPass) describeLag() {
	l, c := &p.ledger, p.conditions()
	switch {
	case p.failedUpdate() != "":
		c.flag(v1alpha1.ConditionOutdated, true, "UpdateFailed", p.failedUpdate())
	case l.Update != "" && l.Update != l.Good:
		c.flag(v1alpha1.ConditionOutdated, true, "Updating", "The job is taking up the operator's image and defaults.")
	case p.lagIsCurrent() && p.lag.renewable:
		c.flag(v1alpha1.ConditionOutdated, true, p.lag.Reason, p.lag.Message+" "+p.outlook())
	case p.lagIsCurrent():
		c.flag(v1alpha1.ConditionOutdated, p.lag.Exists(), p.lag.Reason, p.lag.Message)
	}
}

// outlook says when an outdated job will be updated.
func (p *jobPass) outlook() string {
	const byHand = "The job is updated at its next upgrade, such as for a new annotation in spec.worker.podTemplate."
	switch exemption := p.exemption(); {
	case p.options.RolloutInterval == 0:
		return byHand
	case exemption != "":
		return "The operator's rollout leaves it out, because " + exemption + ". " + byHand
	default:
		return "The operator's rollout will come to it while it is ready and running."
	}
}
