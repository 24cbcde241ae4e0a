package install_test

import (
	"os"
	"path/filepath"
	"testing"

	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/testenv"
)

// argoSettings returns Argo CD's ConfigMap with the component applied.
func argoSettings(t *testing.T) map[string]string {
	t.Helper()
	dir := t.TempDir()
	testenv.Check(t, os.CopyFS(filepath.Join(dir, "weir"), os.DirFS(root+"/config/argocd")))
	testenv.Check(t, os.WriteFile(filepath.Join(dir, "cm.yaml"), []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {url: kept}}"), 0o600))
	testenv.Check(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte("{resources: [cm.yaml], components: [weir]}"), 0o600))
	var settings corev1.ConfigMap
	testenv.Check(t, yaml.Unmarshal([]byte(run(t, "kubectl", "kustomize", dir)), &settings))
	if settings.Name != "argocd-cm" || settings.Data["url"] != "kept" {
		t.Fatalf("the component damaged Argo CD's settings: %+v", settings)
	}
	return settings.Data
}

func toLua(vm *lua.LState, v any) lua.LValue {
	table := vm.NewTable()
	switch v := v.(type) {
	case map[string]any:
		for name, member := range v {
			table.RawSetString(name, toLua(vm, member))
		}
	case []any:
		for _, element := range v {
			table.Append(toLua(vm, element))
		}
	case string:
		return lua.LString(v)
	case int64:
		return lua.LNumber(v)
	default:
		return lua.LNil
	}
	return table
}

// health runs a check on a resource, with none of Lua's libraries but the base one.
func health(t *testing.T, script string, resource any) string {
	t.Helper()
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(resource)
	testenv.Check(t, err)
	vm := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer vm.Close()
	lua.OpenBase(vm)
	vm.SetGlobal("obj", toLua(vm, fields))
	testenv.Check(t, vm.DoString(script))
	result := vm.Get(-1)
	return vm.GetField(result, "status").String() + ": " + vm.GetField(result, "message").String()
}

func TestArgoHealth(t *testing.T) {
	is := func(kind string) metav1.Condition {
		return metav1.Condition{Type: kind, Status: "True", Message: "is " + kind}
	}
	not := func(kind string) metav1.Condition {
		return metav1.Condition{Type: kind, Status: "False", Message: "not " + kind}
	}
	ready, unready, meta := is(v1alpha1.ConditionReady), not(v1alpha1.ConditionReady), metav1.ObjectMeta{Generation: 2}
	job := func(observed int64, phase v1alpha1.JobPhase, conditions ...metav1.Condition) any {
		return &v1alpha1.StreamJob{ObjectMeta: meta, Status: v1alpha1.StreamJobStatus{ObservedGeneration: observed, Phase: phase, Conditions: conditions}}
	}
	savepoint := func(phase v1alpha1.SavepointPhase, conditions ...metav1.Condition) any {
		return &v1alpha1.Savepoint{ObjectMeta: meta, Status: v1alpha1.SavepointStatus{ObservedGeneration: 2, Phase: phase, Conditions: conditions}}
	}
	settings := argoSettings(t)
	for _, tc := range []struct {
		kind     string
		resource any
		want     string
	}{
		{"StreamJob", &v1alpha1.StreamJob{ObjectMeta: meta}, "Progressing: Waiting for the Weir operator"},
		{"StreamJob", job(1, v1alpha1.JobRunning, ready), "Progressing: Waiting for the Weir operator"},
		{"StreamJob", job(2, v1alpha1.JobPending), "Progressing: "},
		{"StreamJob", job(2, v1alpha1.JobUpgrading, unready, is(v1alpha1.ConditionReconciling)), "Progressing: not Ready"},
		{"StreamJob", job(2, v1alpha1.JobRunning, ready), "Healthy: is Ready"},
		{"StreamJob", job(2, v1alpha1.JobFinished, ready), "Healthy: is Ready"},
		{"StreamJob", job(2, v1alpha1.JobSuspended, ready), "Suspended: is Ready"},
		{"StreamJob", job(2, v1alpha1.JobRunning, unready, is(v1alpha1.ConditionStalled)), "Degraded: is Stalled"},
		{"StreamJob", job(2, v1alpha1.JobRunning, unready, is(v1alpha1.ConditionRolledBack)), "Degraded: is RolledBack"},
		{"StreamJob", job(2, v1alpha1.JobRunning, unready, not(v1alpha1.ConditionCheckpointing)), "Degraded: not Checkpointing"},
		{"Savepoint", savepoint(v1alpha1.SavepointInProgress, unready), "Progressing: not Ready"},
		{"Savepoint", savepoint(v1alpha1.SavepointCompleted, ready), "Healthy: is Ready"},
		{"Savepoint", savepoint(v1alpha1.SavepointFailed, unready), "Degraded: not Ready"},
	} {
		if got := health(t, settings["resource.customizations.health.weirstream.io_"+tc.kind], tc.resource); got != tc.want {
			t.Errorf("got %q, want %q", got, tc.want)
		}
	}
}
