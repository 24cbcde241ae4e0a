package controllers

import (
	"context"
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weirstream/weir/api/v1alpha1"
)

// A status in which only figures have changed is written at most every restingWrites. With
// many jobs it is less often, so that they add up to no more than one write every restingGap.
const (
	restingWrites = 11 * time.Second
	restingGap    = 50 * time.Millisecond
)

// note is an Event that waits for the status that it belongs to.
type note struct {
	warning         bool
	reason, message string
}

func (m *jobMemory) note(warning bool, reason, message string) {
	m.notes = append(m.notes, note{warning, reason, message})
}

// storeStatus writes the status if it has changed in substance, or, with figures, if only they have and their time has come.
func (p *jobPass) storeStatus(ctx context.Context, figures bool) error {
	raw, err := json.Marshal(p.ledger)
	if err != nil {
		return err
	}
	p.status.Ledger = &runtime.RawExtension{Raw: raw}
	status := p.status.DeepCopy()
	p.published.Store(status)

	figuresDue := false
	rested := figures && p.now.Sub(p.storedAt) >= max(restingWrites, time.Duration(p.jobs.count())*restingGap)
	gotTurn := rested && p.figureWriters.TryAcquire(1)
	if gotTurn {
		defer p.figureWriters.Release(1)
		figuresDue = !equality.Semantic.DeepEqual(status, &p.stored)
	}
	if figuresDue || !equality.Semantic.DeepEqual(withoutFigures(status), withoutFigures(&p.stored)) {
		patch, err := json.Marshal([]map[string]any{
			{"op": "test", "path": "/metadata/uid", "value": p.job.UID},
			{"op": "add", "path": "/status", "value": status},
		})
		if err != nil {
			return err
		}
		written := &v1alpha1.StreamJob{ObjectMeta: metav1.ObjectMeta{Namespace: p.job.Namespace, Name: p.job.Name}}
		if err := p.client.Status().Patch(ctx, written, client.RawPatch(types.JSONPatchType, patch)); err != nil {
			return err
		}
		p.stored, p.storedTrial, p.storedAt = *status, p.ledger.Trial, p.now
		// Events about one resource version are folded into a series, which would drop their messages.
		p.job.ResourceVersion = written.ResourceVersion
	}
	for _, n := range p.notes {
		p.announce(p.job, n.warning, n.reason, n.message)
	}
	p.notes = nil
	return nil
}

// withoutFigures blanks what changes with every checkpoint.
func withoutFigures(status *v1alpha1.StreamJobStatus) *v1alpha1.StreamJobStatus {
	status = status.DeepCopy()
	status.Watermark, status.Records = nil, nil
	if status.LastCheckpoint != nil {
		status.LastCheckpoint = &v1alpha1.CheckpointStatus{}
	}
	if checkpointing := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionCheckpointing); checkpointing != nil {
		checkpointing.Message = ""
	}
	return status
}
