package podspec

import (
	"slices"
	"testing"

	"github.com/weirstream/weir/api/v1alpha1"
)

func TestEachKindOfStorageGetsItsOwnVariables(t *testing.T) {
	const endpoint = "http://127.0.0.1:1"
	for url, want := range map[v1alpha1.StorageURL][]string{
		"s3://a":    {"AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_CA_BUNDLE"},
		"file:///a": {"AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_CA_BUNDLE"},
		"az://a":    {"AZURE_STORAGE_SERVICE_ENDPOINT", "WEIR_STORAGE_CA_BUNDLE", "all of login"},
		"gs://a":    {"GOOGLE_STORAGE_ENDPOINT", "WEIR_STORAGE_CA_BUNDLE", "all of login"},
	} {
		var spec v1alpha1.StreamJobSpec
		spec.Checkpoint.Storage = v1alpha1.StorageSpec{
			URL: url, Endpoint: endpoint, CredentialsSecretRef: &v1alpha1.LocalRef{Name: "login"},
			CAConfigMapRef: &v1alpha1.CARef{LocalRef: v1alpha1.LocalRef{Name: "ca"}},
		}
		container := base(&spec).Spec.Containers[0]
		var got []string
		for _, variable := range container.Env {
			got = append(got, variable.Name)
		}
		for _, source := range container.EnvFrom {
			got = append(got, "all of "+source.SecretRef.Name)
		}
		if !slices.Equal(got, want) || container.Env[0].Value != endpoint {
			t.Errorf("%s: got %q, want %q", url, got, want)
		}
	}
}
