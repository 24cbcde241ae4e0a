package rollout

import (
	"time"

	"github.com/weirstream/weir/api/v1alpha1"
)

// SecretSyncTime is ample for a kubelet to bring a changed Secret into a running pod.
const SecretSyncTime = 3 * time.Minute

// secretsChanged reports whether a changed Secret has reached all workers of the attempt.
// One that started after the change never says so, which leaves only time to go by.
func (d *decision) secretsChanged() bool {
	changed := 0
	for _, name := range d.Attempt.Pods {
		status := d.pod(name).Status
		if status != nil && status.Sequence == d.Attempt.Sequence && status.SecretsChanged {
			changed++
		}
	}
	if changed == 0 || !d.Attempt.Running() || !d.Revisions[d.Attempt.Revision].Durable {
		d.SecretsChangedAt = time.Time{}
		return false
	}
	if d.SecretsChangedAt.IsZero() {
		d.SecretsChangedAt = d.Now
	}
	return changed == len(d.Attempt.Pods) || d.reached(d.SecretsChangedAt.Add(SecretSyncTime))
}

// renewSecrets has the same workers build the job anew, with the pause of a rescale.
func (d *decision) renewSecrets(same lineup) {
	d.beginMove(same.revision, same.size())
	// Without the new values the last checkpoint may keep failing.
	if same.live && d.prepared(same) && d.held(true) {
		d.deploy(same)
		return
	}
	step := Problem{"SecretsChanged", "A Secret has changed, so the job checkpoints and takes up the new values."}
	d.reportMove(same, v1alpha1.JobUpgrading, step, d.Move.Problem)
}
