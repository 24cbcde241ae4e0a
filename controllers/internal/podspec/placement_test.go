package podspec

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/jobconfig"
	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
)

func workerOf(t *testing.T, spec string) corev1.PodTemplateSpec {
	t.Helper()
	var job v1alpha1.StreamJob
	testenv.Check(t, yaml.UnmarshalStrict([]byte("{metadata: {name: j}, spec: {image: job, "+spec+"}}"), &job))
	return testenv.Must(Worker(&job, jobconfig.State{MemoryBytes: 1 << 20}, "stock"))(t)
}

func TestDefaultsGiveWayToTheJob(t *testing.T) {
	const (
		stored    = `checkpoint: {storage: {url: "s3://b", credentialsSecretRef: {name: s3}}}`
		spread    = "topologyKey: kubernetes.io/hostname"
		evictable = safeToEvict + `: "true"`
	)
	template := func(text string) string { return stored + ", worker: {podTemplate: " + text + "}" }
	for name, rule := range map[string]struct {
		spec, text string
		present    bool
	}{
		"pods spread":            {"", spread, true},
		"unless they have a way": {template(`{spec: {topologySpreadConstraints: [{topologyKey: zone}]}}`), spread, false},
		"or are drawn to others": {template(`{spec: {affinity: {podAffinity: {}}}}`), spread, false},

		"nodes may be removed":      {stored, evictable, true},
		"unless state goes too":     {"", evictable, false},
		"or the job says otherwise": {template(`{metadata: {annotations: {` + safeToEvict + `: "false"}}}`), evictable, false},

		"the cache asks for disk": {"", "ephemeral-storage: 1Gi", true},
		"to fit its size":         {"worker: {localStorage: {size: 4Gi}}", "ephemeral-storage: 5Gi", true},
		"unless it has a volume":  {"worker: {localStorage: {size: 4Gi, storageClassName: ssd}}", "ephemeral-storage", false},
		"or a limit":              {"worker: {resources: {limits: {ephemeral-storage: 9Mi}}}", "ephemeral-storage: 1Gi", false},

		"credentials follow the Secret": {stored, objstore.SecretVariable, true},
		"unless the job sets its own": {
			stored + ", worker: {env: [{name: AWS_ACCESS_KEY_ID, value: mine}]}", objstore.SecretVariable, false,
		},
	} {
		pod := string(testenv.Must(yaml.Marshal(workerOf(t, rule.spec)))(t))
		if strings.Contains(pod, rule.text) != rule.present {
			t.Errorf("%s: %q is misplaced in\n%s", name, rule.text, pod)
		}
	}
}

func TestAvoidingNodesKeepsWhatThePodRequires(t *testing.T) {
	pod := workerOf(t, `worker: {podTemplate: {spec: {
		affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {}}]}},
		topologySpreadConstraints: [
			{topologyKey: zone, whenUnsatisfiable: DoNotSchedule}, {topologyKey: rack, whenUnsatisfiable: ScheduleAnyway}]}}}`).Spec
	Avoid(&pod, []string{"a", "b"})
	preferred := pod.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution
	if len(preferred) != 2 || len(preferred[1].Preference.MatchFields) != 2 {
		t.Errorf("the pod prefers %+v", preferred)
	}
	if spread := pod.TopologySpreadConstraints; len(spread) != 1 || spread[0].TopologyKey != "zone" {
		t.Errorf("the pod spreads by %+v", spread)
	}
}

func TestATaskNamesItsUserOnlyForAVolume(t *testing.T) {
	for url, named := range map[string]bool{"s3://b/saved": false, "file:///mnt/saved": true} {
		security := testenv.Must(Task(&v1alpha1.StreamJobSpec{}, "stock", "delete", url))(t).Spec.SecurityContext
		if (security.RunAsUser != nil) != named || (security.FSGroup != nil) != named || !*security.RunAsNonRoot {
			t.Errorf("the task for %s has %v", url, security)
		}
	}
}
