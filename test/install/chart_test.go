package install_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/weirstream/weir/controllers/jobspec"
	"github.com/weirstream/weir/internal/testenv"
)

const chart = root + "/charts/weir"

// objects indexes manifests by kind, namespace and name.
func objects(t *testing.T, manifests string) map[string]map[string]any {
	t.Helper()
	all := map[string]map[string]any{}
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		var u unstructured.Unstructured
		testenv.Check(t, yaml.Unmarshal([]byte(document), &u.Object))
		if u.Object != nil {
			all[u.GetKind()+"/"+u.GetNamespace()+"/"+u.GetName()] = u.Object
		}
	}
	return all
}

func render(t *testing.T, flags ...string) string {
	t.Helper()
	return run(t, "helm", append([]string{"template", "weir", chart, "--namespace", "weir-system", "--kube-version", "1.34.0"}, flags...)...)
}

func TestChartMatchesKustomize(t *testing.T) {
	// Each tool has its own way to replace the operator's pods when its defaults change, and only Helm's needs annotations.
	hashed := regexp.MustCompile(`weir-defaults-\w+`).ReplaceAllString(run(t, "kubectl", "kustomize", root+"/config/default"), "weir-defaults")
	helmOnly := regexp.MustCompile(`(?m)^ *(annotations:\n *checksum/defaults|helm.sh/resource-policy|argocd.argoproj.io/sync-options|imagePullPolicy): .*\n`)
	want, got := objects(t, helmOnly.ReplaceAllString(hashed, "")), objects(t, helmOnly.ReplaceAllString(render(t), ""))
	delete(want, "Namespace//weir-system")
	for _, all := range []map[string]map[string]any{want, got} {
		delete(all["ConfigMap/weir-system/weir-defaults"], "data")
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the chart differs from config/default; run `make generate`:\n%s", diff)
	}
}

func TestChartRefusesMisspeltValues(t *testing.T) {
	if out, err := try(t, "helm", "lint", chart, "--kube-version", "1.34.0", "--set", "watchNamespace=shop"); err == nil || !strings.Contains(out, "watchNamespace") {
		t.Errorf("got %v: %s", err, out)
	}
	run(t, "helm", "lint", "--strict", chart, "--kube-version", "1.34.0")
}

func TestChartChecksDefaults(t *testing.T) {
	for defaults, words := range map[string]string{
		`{"checkpoint": {"intervall": "30s"}}`:                                                    "defaults.checkpoint.intervall is unknown; use one of",
		`{"checkpoint": {"storage": {"ulr": "s3://a"}}}`:                                          "defaults.checkpoint.storage.ulr is unknown",
		`{"worker": {"env": [{"name": "A", "valeu": "b"}]}}`:                                      "defaults.worker.env[0].valeu is unknown",
		`{"worker": {"resources": {"limit": {"cpu": "1"}}}}`:                                      "defaults.worker.resources.limit is unknown",
		`{"worker": {"resources": {"limits": {"cpu": "a"}}}}`:                                     `defaults.worker.resources.limits.cpu: "a" is not valid`,
		`{"worker": {"resources": {"limits": {"memroy": "1Gi"}}}}`:                                "defaults.worker.resources.limits.memroy is unknown",
		`{"worker": {"resources": {"limits": {"example.com/gpu": 1}}}}`:                           "",
		`{"checkpoint": {"storage": {"url": "s4://a"}}}`:                                          "defaults.checkpoint.storage.url: must be s3://",
		`{"checkpoint": {"storage": {"url": "s3://k:p@a/b"}}}`:                                    "no credentials",
		`{"checkpoint": {"storage": {"url": "gs://a/b"}}}`:                                        "",
		`{"checkpoint": {"storage": {"url": "/mnt/a"}}}`:                                          "",
		`{"checkpoint": {"interval": 30}}`:                                                        "defaults.checkpoint.interval: 30 is not valid",
		`{"checkpoint": {"storage": "s3://a"}}`:                                                   "is not a mapping",
		`{"checkpoint": {"retain": "3"}}`:                                                         "must be of the type integer",
		`{"state": {"backend": "Rocks"}}`:                                                         "use one of Pebble, Heap",
		`{"checkpoint": {"Interval": "30s", "storage": null}}`:                                    "",
		`{"state": {"memory": {"fraction": 0.4}}}`:                                                "",
		`{"upgrade": {"savepoint": true}, "restart": {"limit": 3}}`:                               "",
		`{"worker": {"env": [{"name": "A", "value": 1}], "resources": {"limits": {"cpu": 0.5}}}}`: "",
		`{"worker": {"podTemplate": {"spec": {"nodeSelector": {"pool": "a"}}}}}`:                  "",
	} {
		out, err := try(t, "helm", "template", chart, "--kube-version=1.34.0", "--show-only=templates/operator.yaml", "--set-json=defaults="+defaults)
		if (err == nil) != (words == "") || !strings.Contains(out, words) {
			t.Errorf("%s: got %v, want %q: %.300s", defaults, err, words, out)
		}
		if _, mistake := jobspec.ParseDefaults([]byte(defaults)); (mistake == nil) != (err == nil) {
			t.Errorf("%s: the chart says %v, but the operator %v", defaults, err, mistake)
		}
	}
}

func TestChartChecksTheOperatorsOwnValues(t *testing.T) {
	cases := map[string]string{
		`resources={"limit": {"memory": "1Gi"}}`:                                "resources.limit is unknown",
		`resources={"limits": {"memroy": "1Gi"}}`:                               "resources.limits.memroy is unknown",
		`resources={"limits": {"memory": "1Gi", "cpu": 0.5}, "requests": null}`: "",
		`rolloutInterval="1d"`:                                                  "such as 10m or 24h",
	}
	for _, selector := range []string{"a b c", "a=b,", "a in b", "a.io/b=c, !d,e", "a notin (b, c),d!=,e>1"} {
		value := `namespaceSelector="` + selector + `"`
		cases[value] = ""
		if _, err := labels.Parse(selector); err != nil {
			cases[value] = "is not a label selector"
		}
	}
	for value, words := range cases {
		out, err := try(t, "helm", "template", chart, "--kube-version=1.34.0", "--set-json="+value)
		if (err == nil) != (words == "") || !strings.Contains(out, words) {
			t.Errorf("%s: got %v, want %q: %.300s", value, err, words, out)
		}
	}
}

func TestChartSwitches(t *testing.T) {
	usual := objects(t, render(t))
	for values, gone := range map[string][]string{
		"webhook=false":             {"ValidatingWebhookConfiguration//weir", "ClusterRoleBinding//weir-webhook"},
		"caretaker=false":           {"ClusterRoleBinding//weir-caretaker"},
		"podDisruptionBudget=false": {"PodDisruptionBudget/weir-system/weir-operator"},
		"watchNamespaces={shop}":    {"ClusterRoleBinding//weir-webhook", "ClusterRoleBinding//weir-namespaces"},
	} {
		all := objects(t, render(t, "--set", values))
		for _, name := range gone {
			if usual[name] == nil || all[name] != nil {
				t.Errorf("%s does not remove %s", values, name)
			}
		}
	}
	manifests := render(t, "--set", "namespaceSelector=streams=on,rolloutInterval=10m,tolerations[0].key=pool")
	for _, want := range []string{"--namespace-selector=streams=on", "--rollout-interval=10m", "key: pool", "key: node.kubernetes.io/unreachable"} {
		if !strings.Contains(manifests, want) {
			t.Errorf("the manifests lack %s", want)
		}
	}
}

func TestChartWrapsTheMonitoringFiles(t *testing.T) {
	all := objects(t, render(t, "--set", "monitoring.podMonitors=true,monitoring.alerts=true,monitoring.dashboard=true,monitoring.labels.release=metrics"))
	want := objects(t, run(t, "kubectl", "kustomize", root+"/config/prometheus"))
	want["PrometheusRule/weir-system/weir"] = map[string]any{"spec": parse[any](t, "config/prometheus/alerts.yaml")}
	want["ConfigMap/weir-system/weir-dashboard"] = map[string]any{"data": map[string]any{"weir.json": read(t, "config/grafana/weir.json")}}
	for _, name := range slices.Sorted(maps.Keys(want)) {
		if label, _, _ := unstructured.NestedString(all[name], "metadata", "labels", "release"); label != "metrics" {
			t.Errorf("%s is missing, or lacks the label", name)
		}
		for _, part := range []string{"spec", "data"} {
			if diff := cmp.Diff(want[name][part], all[name][part]); diff != "" {
				t.Errorf("%s differs from config/; run `make generate`:\n%s", name, diff)
			}
		}
	}
}

// startCluster starts an API server, and points kubectl and helm at it.
func startCluster(t *testing.T) {
	t.Helper()
	env := &envtest.Environment{UseExistingCluster: new(false)}
	env.ControlPlane.GetAPIServer().Path = testenv.Binary(t, "kube-apiserver")
	// No pod serves the webhook. Going by endpoints, the API server sees that, and does not dial the Service's address.
	env.ControlPlane.GetAPIServer().Configure().Set("enable-aggregator-routing", "true")
	env.ControlPlane.Etcd = &envtest.Etcd{Path: testenv.Binary(t, "etcd")}
	env.ControlPlaneStartTimeout, env.ControlPlaneStopTimeout = patience, patience
	_, err := env.Start()
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, env.Stop()) })
	home := t.TempDir()
	testenv.Check(t, os.WriteFile(filepath.Join(home, "kubeconfig"), env.KubeConfig, 0o600))
	t.Setenv("KUBECONFIG", filepath.Join(home, "kubeconfig"))
	t.Setenv("KUBECACHEDIR", home)
}

func applyJob(t *testing.T, namespace string) {
	t.Helper()
	job := filepath.Join(t.TempDir(), "job.yaml")
	testenv.Check(t, os.WriteFile(job, []byte("{apiVersion: weirstream.io/v1alpha1, kind: StreamJob, metadata: {name: orders}, spec: {image: orders}}"), 0o600))
	run(t, "kubectl", "wait", "--for=condition=Established", "crd", "--all", "--timeout", patience.String())
	run(t, "kubectl", "apply", "-n", namespace, "-f", job)
}

// checkOperator checks what the operator in home may do in a namespace.
func checkOperator(t *testing.T, home, namespace string, serves bool) {
	t.Helper()
	for _, right := range []struct {
		verb, resource string
		want           bool
	}{{"create", "pods", serves}, {"watch", "streamjobs.weirstream.io", serves}, {"get", "secrets", false}} {
		out, _ := try(t, "kubectl", "auth", "can-i", right.verb, right.resource, "-n", namespace, "--as", "system:serviceaccount:"+home+":weir-operator")
		if want := map[bool]string{true: "yes", false: "no"}[right.want]; !strings.HasPrefix(out, want) {
			t.Errorf("may it %s %s in %s? got %q, want %s", right.verb, right.resource, namespace, out, want)
		}
	}
}

func TestKustomizeInstalls(t *testing.T) {
	startCluster(t)
	// A pod template that breaks the namespace's security level draws a warning.
	run(t, "kubectl", "create", "namespace", "weir-system")
	run(t, "kubectl", "label", "namespace", "weir-system", "pod-security.kubernetes.io/warn=restricted")
	run(t, "kubectl", "apply", "--server-side", "--warnings-as-errors", "-k", root+"/config/default")
	applyJob(t, "default")
	checkOperator(t, "weir-system", "default", true)
}

func TestChartInstallsUpgradesAndKeepsJobs(t *testing.T) {
	startCluster(t)
	run(t, "kubectl", "create", "namespace", "shop")
	install := []string{"upgrade", "--install", "weir", chart, "--namespace", "streams", "--create-namespace"}
	run(t, "helm", install...)
	applyJob(t, "shop")
	checkOperator(t, "streams", "default", true)

	get := func(object, path string) string {
		return run(t, "kubectl", "get", "-n", "streams", object, "-o", "jsonpath="+path)
	}
	checksum := get("deployment/weir-operator", "{.spec.template.metadata.annotations}")
	run(t, "helm", append(install, "--set", "watchNamespaces={shop,streams},defaults.checkpoint.interval=30s,image.tag=next,replicas=1",
		"--set", "resources.limits.memory=1Gi,nodeSelector.pool=system,extraArgs={--log-level=debug},podLabels.team=data")...)
	checkOperator(t, "streams", "shop", true)
	checkOperator(t, "streams", "default", false)
	deployment := get("deployment/weir-operator", "{.spec}")
	for _, want := range []string{
		`"--webhook-cert-dir=/etc/weir-webhook","--watch-namespaces=shop,streams","--log-level=debug"`, `"localhost/weir:next"`, `"replicas":1`, `"memory":"1Gi"`, `"pool":"system"`, `"team":"data"`,
	} {
		if !strings.Contains(deployment, want) {
			t.Errorf("the deployment lacks %s: %s", want, deployment)
		}
	}
	defaults := get("configmap/weir-defaults", `{.data.defaults\.yaml}`)
	if _, err := jobspec.ParseDefaults([]byte(defaults)); err != nil || !strings.Contains(defaults, "30s") || strings.Contains(deployment, checksum) {
		t.Errorf("new defaults do not reach the operator: %q, %v", defaults, err)
	}
	if guard := get("validatingadmissionpolicy/weir-secret-guard", "{.spec}"); !strings.Contains(guard, "serviceaccount:streams:weir-operator") {
		t.Errorf("the guard watches another operator: %s", guard)
	}

	// Confined, the operator gets its webhook's certificate from the chart, and keeps it through upgrades.
	trusted := get("validatingwebhookconfiguration/weir-confined", "{.webhooks[0].clientConfig.caBundle}")
	run(t, "helm", append(install, "--reuse-values")...)
	if served := get("secret/weir-webhook", `{.data.tls\.crt}`); served == "" || served != trusted {
		t.Errorf("the webhook has the certificate %q, but %q is trusted", served, trusted)
	}

	run(t, "helm", "uninstall", "weir", "--namespace", "streams")
	checkOperator(t, "streams", "shop", false)
	run(t, "helm", install...)
	run(t, "kubectl", "get", "-n", "shop", "streamjob/orders")
}
