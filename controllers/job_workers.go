package controllers

import (
	"cmp"
	"slices"
	"time"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/fleet"
	"github.com/weirstream/weir/controllers/internal/rollout"
	"github.com/weirstream/weir/internal/control"
)

const (
	// holdFor is how long a job stays paused if the operator dies just then. It outlasts a change of leader.
	holdFor = 30 * time.Second
	// trialTime is the longest that a new version runs before it is asked to prove itself with a checkpoint.
	trialTime = 10 * time.Second
)

func (p *jobPass) deploy(plan rollout.Plan) {
	attempt := plan.Ledger.Attempt
	p.crew.Deploy(attempt.Pods, control.Deployment{
		Version:             control.Version,
		Sequence:            attempt.Sequence,
		Job:                 p.config(attempt.Revision),
		RollBackFrom:        plan.RollBackFrom,
		RollBackFromEarlier: plan.RollBackFromEarlier,
	})
}

// instruct passes on what the plan wants of workers, besides a deployment.
func (p *jobPass) instruct(plan rollout.Plan) {
	if prepare := plan.Prepare; prepare != nil {
		p.crew.Prepare(prepare.Pods, control.Preparation{Version: control.Version, ID: prepare.ID, Job: p.config(prepare.Revision)})
	}
	attempt := plan.Ledger.Attempt
	if !attempt.Alive() {
		return // a hold for a suspension stands until the pods are gone
	}
	interval := p.frozen[attempt.Revision].Config.Checkpoint.Interval
	pace := fleet.Pace{First: interval, Interval: interval}
	if attempt.Revision == plan.Ledger.Trial {
		pace.First = min(interval, trialTime)
	}
	wishes := control.Wishes{Sequence: attempt.Sequence, Savepoints: p.savepointWishes(), Hold: plan.Hold, HoldFor: holdFor}
	p.crew.Wish(attempt.Pods[0], wishes, pace)
}

// savepointWishes lists the savepoints that are the lead's to take. Each has one ID and
// one folder for good, so wishing for it again, from however stale a cache, takes no second one.
func (p *jobPass) savepointWishes() []control.SavepointWish {
	var wishes []control.SavepointWish
	for i := range p.savepoints {
		savepoint := &p.savepoints[i]
		if savepoint.Status.Phase == v1alpha1.SavepointInProgress && savepoint.Status.CopyJob == "" && savepoint.DeletionTimestamp == nil {
			wishes = append(wishes, control.SavepointWish{ID: string(savepoint.UID), URL: savepoint.Status.Location})
		}
	}
	slices.SortFunc(wishes, func(a, b control.SavepointWish) int { return cmp.Compare(a.ID, b.ID) })
	return wishes
}
