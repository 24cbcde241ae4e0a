package controllers

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weirstream/weir/controllers/internal/podspec"
	"github.com/weirstream/weir/controllers/internal/revision"
)

// ownedPrefixes start the labels that a job keeps to itself: Weir's, and the one by which kubectl prunes.
var ownedPrefixes = []string{"weirstream.io/", "applyset.kubernetes.io/"}

func (p *jobPass) inheritedLabels() map[string]string {
	inherited := map[string]string{}
	for key, value := range p.job.Labels {
		if !slices.ContainsFunc(ownedPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			inherited[key] = value
		}
	}
	return inherited
}

// podLabels returns the job's labels under those of a revision's pod template.
func (p *jobPass) podLabels(r *revision.Revision) map[string]string {
	labels := p.inheritedLabels()
	maps.Copy(labels, r.Pod.Labels)
	return labels
}

// relabelPods brings a change of the job's labels to the pods that it has. Labels that others gave them stay.
func (p *jobPass) relabelPods(ctx context.Context) error {
	for i := range p.pods {
		pod := &p.pods[i]
		r := p.revisionOf(pod)
		if r == nil || pod.DeletionTimestamp != nil {
			continue
		}
		labels := maps.Clone(pod.Labels)
		for _, key := range p.ledger.PodLabels {
			delete(labels, key)
		}
		maps.Copy(labels, p.podLabels(r))
		if maps.Equal(labels, pod.Labels) {
			continue
		}
		relabelled := pod.DeepCopy()
		relabelled.Labels = labels
		if err := p.client.Patch(ctx, relabelled, client.MergeFrom(pod)); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	p.ledger.PodLabels = slices.Sorted(maps.Keys(p.inheritedLabels()))
	return nil
}

// revisionOf returns one whose template the pod was made from, or nil.
func (p *jobPass) revisionOf(pod *corev1.Pod) *revision.Revision {
	for _, r := range p.frozen {
		if r.Template() == pod.Labels[podspec.TemplateLabel] {
			return r
		}
	}
	return nil
}
