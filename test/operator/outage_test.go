//go:build linux

package operator

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/test/internal/kubetest"
)

func TestStorageOutagesPass(t *testing.T) {
	r := newRig(t)
	var refused atomic.Value // an HTTP method
	flaky := testenv.Bucket{Config: r.Storage, URL: r.Bucket}.Through(t, func(w http.ResponseWriter, request *http.Request, server http.Handler) {
		if refused.Load() == request.Method && strings.Contains(request.URL.Path, "/checkpoints/") {
			w.WriteHeader(http.StatusForbidden) // unlike a 503, not retried for long
			return
		}
		server.ServeHTTP(w, request)
	})
	job := r.Tally("tally", func(spec *kubetest.Spec) {
		spec.Checkpoint.Storage.Endpoint, spec.Restart.Limit = flaky.Config.Endpoint, new(int32(1))
	})
	job.Running()
	until := func(what string, holds func(*v1alpha1.StreamJobStatus) bool) {
		t.Helper()
		job.Until(what, func(status *v1alpha1.StreamJobStatus) bool {
			if status.Phase == v1alpha1.JobFailed {
				t.Fatalf("the job has failed: %v", status.Conditions)
			}
			return holds(status)
		})
	}

	refused.Store(http.MethodPut)
	job.Says(v1alpha1.ConditionCheckpointing, "CheckpointFailed", "")
	job.Edit(kubetest.Flags("-version=v2"))
	until("the new version to find storage down too", func(status *v1alpha1.StreamJobStatus) bool { return status.Restarts > 0 })

	refused.Store(http.MethodGet)
	seen := job.Get().Status.Restarts
	until("restores to fail", func(status *v1alpha1.StreamJobStatus) bool { return status.Restarts > seen+1 })

	refused.Store("")
	until("the job to heal", func(status *v1alpha1.StreamJobStatus) bool {
		return meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady) && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionCheckpointing)
	})
	job.Writes("v2")
	job.StopAndCheck()
}
