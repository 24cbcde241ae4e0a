package jobspec_test

import (
	"testing"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/jobspec"
	"github.com/weirstream/weir/internal/testenv"
)

func TestAJobInheritsNoOtherCloudsCredentials(t *testing.T) {
	defaults := testenv.Must(jobspec.ParseDefaults([]byte(
		`checkpoint: {storage: {url: "s3://usual", endpoint: "http://127.0.0.1:1", credentialsSecretRef: {name: s3}}}`)))(t)
	for url, inherits := range map[v1alpha1.StorageURL]bool{"": true, "s3://own": true, "file:///own": true, "az://own": false} {
		var spec v1alpha1.StreamJobSpec
		spec.Checkpoint.Storage.URL = url
		got := testenv.Must(defaults.Apply(&spec))(t).Checkpoint.Storage
		if (got.Endpoint != "") != inherits || (got.CredentialsSecretRef != nil) != inherits {
			t.Errorf("%q became %+v", url, got)
		}
	}
}

func TestHDFSTakesNoEndpoint(t *testing.T) {
	var job v1alpha1.StreamJob
	job.Spec.Checkpoint.Storage = v1alpha1.StorageSpec{URL: "hdfs://127.0.0.1:1/a", Endpoint: "http://127.0.0.1:1"}
	_, err := jobspec.Config(&job)
	testenv.WantError(t, err, "spec.checkpoint.storage.endpoint", "remove")
}
