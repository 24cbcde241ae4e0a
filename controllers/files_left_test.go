package controllers

import (
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/weirstream/weir/api/v1alpha1"
)

func TestTheRecordOfFilesLeftHasTheWholeCommand(t *testing.T) {
	var job v1alpha1.StreamJob
	job.Spec.Checkpoint.Storage.Endpoint = "http://127.0.0.1:1"
	for want, object := range map[string]client.Object{
		`:1 were not deleted; remove them with ` + "`" + `weir state delete --job 's3://b/it'\''s'`: &job,
		`weir state delete 's3://b/it'\''s'`: &v1alpha1.Savepoint{},
	} {
		if got := howToDelete(object, "s3://b/it's"); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
