package objstore

import "testing"

func TestOwnCredentialsShutOutThoseOfTheEnvironment(t *testing.T) {
	for _, name := range VariablesOf("az://a").Credentials {
		t.Setenv(name, "")
	}
	t.Setenv("AZURE_STORAGE_ACCOUNT", "account")
	t.Setenv("AZURE_STORAGE_KEY", "key\n")
	own := map[string]string{"AZURE_STORAGE_SERVICE_ENDPOINT": "http://127.0.0.1:1"}
	if got := FromEnvExcept("az://a", own).Azure; got.Key != "key" || got.Endpoint != "http://127.0.0.1:1" {
		t.Errorf("with an endpoint alone: %+v", got)
	}
	own["AZURE_STORAGE_SAS_TOKEN"] = "token"
	if got := FromEnvExcept("az://a", own).Azure; got.Key != "" || got.SASToken != "token" || got.Account != "account" {
		t.Errorf("with a token: %+v", got)
	}
}
