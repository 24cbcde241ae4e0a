package podspec

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/weirstream/weir/api/v1alpha1"
)

// safeToEvict lets Cluster Autoscaler remove a node although a pod there has an emptyDir and no built-in controller.
const safeToEvict = "cluster-autoscaler.kubernetes.io/safe-to-evict"

// place spreads a job's workers over nodes where there is a choice, and lets nodes be removed
// under them. It does neither where the job's podTemplate has its own word on that.
func place(pod *corev1.PodTemplateSpec, job *v1alpha1.StreamJob) {
	affinity := pod.Spec.Affinity
	drawnToPods := affinity != nil && affinity.PodAffinity != nil
	if len(pod.Spec.TopologySpreadConstraints) == 0 && !drawnToPods {
		pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			TopologyKey:       corev1.LabelHostname,
			MaxSkew:           1,
			WhenUnsatisfiable: corev1.ScheduleAnyway,
			LabelSelector:     &metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.JobLabel: job.Name}},
			MatchLabelKeys:    []string{TemplateLabel}, // the pods of the version before are about to go
		}}
	}
	url := string(job.Spec.Checkpoint.Storage.URL)
	durable := url != "" && !strings.HasPrefix(url, "memory://")
	if durable && !metav1.HasAnnotation(pod.ObjectMeta, safeToEvict) {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, safeToEvict, "true")
	}
}

// Avoid has the scheduler put a pod on one of these nodes only if it fits on no other.
func Avoid(pod *corev1.PodSpec, nodes []string) {
	if len(nodes) == 0 {
		return
	}
	// A lost node looks like the emptiest, so a wish to spread would pull as hard the other way.
	isWish := func(spread corev1.TopologySpreadConstraint) bool {
		return spread.WhenUnsatisfiable == corev1.ScheduleAnyway
	}
	pod.TopologySpreadConstraints = slices.DeleteFunc(pod.TopologySpreadConstraints, isWish)
	elsewhere := corev1.PreferredSchedulingTerm{Weight: 100}
	for _, node := range nodes { // a field's requirement takes one value
		elsewhere.Preference.MatchFields = append(elsewhere.Preference.MatchFields, corev1.NodeSelectorRequirement{
			Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpNotIn, Values: []string{node},
		})
	}
	if pod.Affinity == nil {
		pod.Affinity = &corev1.Affinity{}
	}
	if pod.Affinity.NodeAffinity == nil {
		pod.Affinity.NodeAffinity = &corev1.NodeAffinity{}
	}
	preferred := &pod.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution
	*preferred = append(*preferred, elsewhere)
}
