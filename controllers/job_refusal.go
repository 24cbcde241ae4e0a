package controllers

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/revision"
)

// sizedBy names the field from which Weir works out its request for a resource.
var sizedBy = map[corev1.ResourceName]string{
	corev1.ResourceMemory:           "spec.state.memory.size",
	corev1.ResourceEphemeralStorage: "spec.worker.localStorage.size",
}

// explainResources returns sentences to add to a refusal of a revision's pods. They say
// where an amount comes from that the refusal is about, and that the user never wrote.
func explainResources(refusal string, written *v1alpha1.StreamJobSpec, r *revision.Revision) string {
	if r == nil {
		return ""
	}
	pod := r.Pod.Spec.Containers[0].Resources
	amounts := corev1.ResourceList{}
	maps.Copy(amounts, pod.Limits)
	maps.Copy(amounts, pod.Requests)
	var sentences []string
	say := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		amount := amounts[name]
		switch {
		case !strings.Contains(refusal, string(name)) || sets(written.Worker.Resources, name):
		case sets(r.Spec.Worker.Resources, name):
			say("The operator's defaults set the pods' %s; spec.worker.resources overrides them.", name)
		case templateSets(r, name):
		case sizedBy[name] != "":
			say("Weir requests %s of %s to fit %s; change that, or set spec.worker.resources.limits.%[2]s.",
				&amount, name, sizedBy[name])
		default:
			say("Weir requests %s of %s unless spec.worker.resources names another amount.", &amount, name)
		}
	}
	if len(sentences) == 0 {
		return ""
	}
	return ". " + strings.Join(sentences, " ")
}

func sets(resources corev1.ResourceRequirements, name corev1.ResourceName) bool {
	_, requested := resources.Requests[name]
	_, limited := resources.Limits[name]
	return requested || limited
}

func templateSets(r *revision.Revision, name corev1.ResourceName) bool {
	template := r.Spec.Worker.PodTemplate
	return template != nil && strings.Contains(string(template.Raw), `"`+string(name)+`":`)
}
