//go:build linux

package operator

import (
	"fmt"
	"net"
	"strings"
	"testing"

	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/test/internal/kubetest"
)

// routeWebhook has the API server ask a port of this machine about one namespace, under the name of the operator's Service.
func routeWebhook(s *kubetest.Space, address string) {
	_, port, err := net.SplitHostPort(address)
	s.Must(err)
	s.Kubectl("patch", "validatingwebhookconfiguration/weir", "--patch", fmt.Sprintf(`{"webhooks": [{
		"name": "streamjobs.weirstream.io", "timeoutSeconds": 30, "clientConfig": {"service": {"port": %s}},
		"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": %q}}}]}`, port, s.Namespace))
	s.Kubectl("create", "service", "externalname", "weir-operator", "--namespace=weir-system", "--external-name=localhost")
	s.T.Cleanup(func() { s.Kubectl("delete", "service/weir-operator", "--namespace=weir-system") })
}

func TestTheWebhookRefusesMistakesAtApply(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	address := freeAddress(s)
	routeWebhook(s, address)
	apply := func(name, spec string, flags ...string) (string, error) {
		manifest := fmt.Sprintf("{apiVersion: weirstream.io/v1alpha1, kind: StreamJob, metadata: {name: %s}, spec: {%s}}", name, spec)
		return s.TryKubectl("---\n"+manifest, append([]string{"apply", "--filename=-"}, flags...)...)
	}
	withSteps := func(steps string) string {
		return "pipeline: {sources: [{name: in, generator: {}}], steps: [" + steps + "], sinks: [{name: out, stdout: {}}]}"
	}
	const (
		badStep     = `{name: bad, filter: "index >"}`
		badSchedule = `savepoints: {schedule: "0 3 * *"}`
		badInterval = `checkpoint: {interval: 1ms}`
	)

	// While the operator is away, all is admitted, and the status tells of the mistake later.
	for name, spec := range map[string]string{
		"step": withSteps(badStep), "script": `sql: "SELECT nope"`, "settings": "image: a, " + badSchedule + ", " + badInterval,
	} {
		_, err := apply(name, spec)
		s.Must(err)
	}
	startOperator(s, plane.operator, "--webhook-address="+address, defaultsFlag(s, "{worker: {localStorage: {size: 1Gi}}}"))
	s.Job("step").Says(v1alpha1.ConditionReady, "InvalidSpec", "spec.pipeline.steps[0].filter")
	s.WantKstatus("StreamJob", "step", kstatus.FailedStatus)
	s.Await("the API server to trust the webhook", func() bool {
		_, err := apply("new", withSteps(badStep), "--dry-run=server")
		return err != nil
	})

	for _, c := range []struct {
		name, spec string
		admitted   bool
		words      string
	}{
		{"new", withSteps(badStep), false, "spec.pipeline.steps[0].filter: `index >` is not an expression"},
		{"new", `sql: "SELECT 1,\n  nope"`, false, "spec.sql: 2:3: "},
		{"new", "image: a, " + badSchedule, false, "spec.savepoints.schedule"},
		{"new", "image: a, worker: {localStorage: {storageClassName: ssd}}", true, "created"}, // the defaults have its size
		{"new", withSteps(`{name: all, aggregate: {fields: {n: count()}}}`), true, "Warning: spec.pipeline.steps[0].aggregate.fields.false: "},

		{"step", withSteps(badStep) + ", suspend: true", true, "Warning: the job is still invalid"},
		{"step", withSteps(`{name: good, filter: "index > 1"}, ` + badStep), true, "steps[1].filter"},
		{"step", withSteps(badStep + `, {name: worse, filter: "index <"}`), false, "`index <`"},
		{"step", withSteps(badStep) + ", " + badSchedule, false, "spec.savepoints.schedule"},
		{"script", `sql: "-- moved\nSELECT nope"`, true, "Warning: the job is still invalid"},
		{"script", `sql: "SELECT other"`, false, "other"},
		{"settings", "image: a, " + badInterval, true, "still invalid: spec.checkpoint.interval"},
	} {
		if out, err := apply(c.name, c.spec, "--dry-run=server"); (err == nil) != c.admitted || !strings.Contains(out, c.words) {
			t.Errorf("%+v: got %v: %s", c, err, out)
		}
	}
	for _, sample := range []string{"visits.yaml", "visits-sql.yaml"} {
		s.Kubectl("apply", "--dry-run=server", "--filename=../../config/samples/cluster/"+sample)
	}
	s.Kubectl("scale", "streamjob/step", "--replicas=2")
	s.Kubectl("delete", "streamjobs", "--all")
}

func TestANameThatKubectlMadeABooleanGetsAnEvent(t *testing.T) {
	r := newRig(t)
	r.Apply(`
apiVersion: weirstream.io/v1alpha1
kind: StreamJob
metadata: {name: counts}
spec:
  pipeline:
    sources: [{name: in, generator: {}, rateLimit: 1}]
    steps: [{name: all, aggregate: {fields: {n: count()}}}]
    sinks: [{name: out, stdout: {}}]`)
	if message := r.Announced("counts", "DoubtfulSpec"); !strings.Contains(message, "aggregate.fields.false") {
		t.Errorf("the Event says %q", message)
	}
}
