package azure

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
)

// mock serves Entra ID, whose tokens repeat the proof that they were given for and are over at once,
// and blobs that hold the Authorization of their request.
func mock(t *testing.T, away *atomic.Bool) objstore.AzureConfig {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /tenant/oauth2/v2.0/token", func(w http.ResponseWriter, r *http.Request) {
		proof := r.PostFormValue("client_secret")
		if r.PostFormValue("client_assertion_type") == "urn:ietf:params:oauth:client-assertion-type:jwt-bearer" {
			proof = r.PostFormValue("client_assertion")
		}
		asked := r.PostFormValue("grant_type") + " " + r.PostFormValue("client_id") + " " + r.PostFormValue("scope")
		w.Header().Set("Content-Type", "application/json")
		if away.Load() || asked != "client_credentials app https://storage.azure.com/.default" {
			http.Error(w, `{"error": "invalid_client", "error_description": "AADSTS700016"}`, http.StatusBadRequest)
			return
		}
		fmt.Fprintf(w, `{"access_token": %q, "expires_in": 1}`, "for-"+proof)
	})
	mux.HandleFunc("GET /account/container/a", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header.Get("Authorization"))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return objstore.AzureConfig{
		Endpoint: server.URL + "/account", AuthorityHost: server.URL + "/", TenantID: "tenant", ClientID: "app",
	}
}

func authorization(t *testing.T, cfg objstore.AzureConfig) (string, error) {
	store := testenv.Must(objstore.Open("az://container", objstore.Config{Azure: cfg}))(t)
	data, _, err := store.Load(t.Context(), "a")
	return string(data), err
}

func TestWorkloadIdentityFollowsItsTokenFile(t *testing.T) {
	var away atomic.Bool
	cfg := mock(t, &away)
	cfg.TokenFile = filepath.Join(t.TempDir(), "token")
	if _, err := authorization(t, cfg); err == nil || errors.Is(err, objstore.ErrNotFound) {
		t.Errorf("without the file: %v", err)
	}
	for _, token := range []string{"first", "second"} {
		testenv.Check(t, os.WriteFile(cfg.TokenFile, []byte(token+"\n"), 0o600))
		if got, err := authorization(t, cfg); got != "Bearer for-"+token {
			t.Errorf("got %q and %v", got, err)
		}
	}
	away.Store(true)
	if _, err := authorization(t, cfg); !errors.Is(err, objstore.ErrUnavailable) {
		t.Errorf("while no token is to be had: %v", err)
	}
}

func TestAnApplicationWithASecret(t *testing.T) {
	cfg := mock(t, new(atomic.Bool))
	cfg.ClientSecret = "hush"
	if got, err := authorization(t, cfg); got != "Bearer for-hush" {
		t.Errorf("got %q and %v", got, err)
	}
	cfg.ClientID = "another"
	_, err := authorization(t, cfg)
	testenv.WantError(t, err, "cannot log in to Azure as the application another", "AADSTS700016", "check AZURE_TENANT_ID")
}

// Opening sends no request.
func TestWhereTheSettingsLead(t *testing.T) {
	const key = "aHVzaA=="
	for want, cfg := range map[string]objstore.AzureConfig{
		"one at https://one.blob.core.windows.net": {Account: "one", Key: key},
		"two at https://two.blob.core.windows.net": {Endpoint: "two.blob.core.windows.net/", Key: key},
		"three at https://three.blob.example": {
			Account: "other", ConnectionString: "AccountName=three;AccountKey=" + key + ";EndpointSuffix=example",
		},
		"four at http://127.0.0.1:1/four": {ConnectionString: "BlobEndpoint=http://127.0.0.1:1/four;SharedAccessSignature=sig=a"},
	} {
		a := testenv.Must(newAccount(objstore.Config{Azure: cfg}))(t)
		if got := fmt.Sprint(a.name, " at ", a.Endpoint); got != want || a.credentials == "" {
			t.Errorf("got %s with the credentials %q, want %s", got, a.credentials, want)
		}
	}
}

func TestBadSettingsAreRefusedAtOpen(t *testing.T) {
	const endpoint = "http://127.0.0.1:1/account"
	for want, tc := range map[string]struct {
		url string
		objstore.AzureConfig
	}{
		"needs a storage account":    {"az://container", objstore.AzureConfig{}},
		"not a container's name":     {"az://Container", objstore.AzureConfig{Endpoint: endpoint}},
		"the form az://container":    {"az://account:hush@container", objstore.AzureConfig{Endpoint: endpoint}},
		"not Base64":                 {"az://container", objstore.AzureConfig{Endpoint: endpoint, Key: "hush!"}},
		"sig=":                       {"az://container", objstore.AzureConfig{Endpoint: endpoint, SASToken: "hush"}},
		"neither AccountName":        {"az://container", objstore.AzureConfig{Endpoint: endpoint, ConnectionString: "hush"}},
		"holds credentials":          {"az://container", objstore.AzureConfig{Endpoint: endpoint + "?sig=hush"}},
		"both AZURE_TENANT_ID":       {"az://container", objstore.AzureConfig{Endpoint: endpoint, ClientSecret: "hush"}},
		"the account's own endpoint": {"az://container", objstore.AzureConfig{Endpoint: endpoint, Account: "other"}},
		"which account the key is":   {"az://container", objstore.AzureConfig{Endpoint: "http://127.0.0.1:1", Key: "hush"}},
	} {
		_, err := objstore.Open(tc.url, objstore.Config{Azure: tc.AzureConfig})
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "hush") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
