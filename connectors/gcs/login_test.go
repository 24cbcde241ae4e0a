package gcs

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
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

// mock serves each way to get a token, and objects that hold the Authorization of their request.
func mock(t *testing.T) (_ *httptest.Server, logins *atomic.Int64) {
	logins = new(atomic.Int64)
	grant := func(w http.ResponseWriter, granted bool, token string) {
		if !granted {
			http.Error(w, "refused", http.StatusForbidden)
			return
		}
		logins.Add(1)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer", "expires_in": 3600}`, token)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /computeMetadata/v1/instance/service-accounts/default/token",
		func(w http.ResponseWriter, r *http.Request) {
			grant(w, r.Header.Get("Metadata-Flavor") == "Google", "of-the-pod")
		})
	mux.HandleFunc("POST /token", func(w http.ResponseWriter, r *http.Request) {
		grant(w, strings.Count(r.PostFormValue("assertion"), ".") == 2, "of-the-key")
	})
	mux.HandleFunc("POST /exchange", func(w http.ResponseWriter, r *http.Request) {
		grant(w, r.PostFormValue("subject_token") == "projected", "federated")
	})
	mux.HandleFunc("GET /download/storage/v1/b/bucket/o/a", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header.Get("Authorization"))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server, logins
}

func write(t *testing.T, content string) string {
	file := filepath.Join(t.TempDir(), "file")
	testenv.Check(t, os.WriteFile(file, []byte(content), 0o600))
	return file
}

func authorization(t *testing.T, cfg objstore.GoogleConfig) (string, error) {
	store, err := objstore.Open("gs://bucket", objstore.Config{Google: cfg})
	if err != nil {
		return "", err
	}
	data, _, err := store.Load(t.Context(), "a")
	return string(data), err
}

func TestEachIdentityLogsInOnce(t *testing.T) {
	server, logins := mock(t)
	private := x509.MarshalPKCS1PrivateKey(testenv.Must(rsa.GenerateKey(rand.Reader, 1024))(t))
	key := string(testenv.Must(json.Marshal(map[string]string{
		"type": "service_account", "client_email": "job@example.com", "token_uri": server.URL + "/token",
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: private})),
	}))(t))
	federated := fmt.Sprintf(`{"type": "external_account", "audience": "pool", "token_url": %q,
		"subject_token_type": "urn:ietf:params:oauth:token-type:jwt", "credential_source": {"file": %q}}`,
		server.URL+"/exchange", write(t, "projected"))
	for cfg, want := range map[objstore.GoogleConfig]string{
		{}:                     "",
		{AccessToken: "given"}: "Bearer given",
		{Credentials: key}:     "Bearer of-the-key",
		{CredentialsFile: write(t, "\uFEFF"+key)}:       "Bearer of-the-key",
		{Credentials: federated}:                        "Bearer federated",
		{MetadataHost: server.Listener.Addr().String()}: "Bearer of-the-pod",
	} {
		logins.Store(0)
		cfg.Endpoint = server.URL
		for range 2 {
			if got, err := authorization(t, cfg); got != want || err != nil {
				t.Errorf("got %q and %v, want %q", got, err, want)
			}
		}
		if logins.Load() > 1 {
			t.Errorf("%s took %d logins", want, logins.Load())
		}
	}
}

func TestBadCredentialsAreExplained(t *testing.T) {
	server, _ := mock(t)
	badKey := fmt.Sprintf(`{"type": "service_account", "private_key": "hush", "token_uri": %q}`, server.URL+"/token")
	for cfg, want := range map[objstore.GoogleConfig]string{
		{Credentials: `{"private_key": "hush`}:                         "give the whole JSON",
		{CredentialsFile: `{"private_key": "hush"}`}:                   "the JSON itself goes in GOOGLE_CREDENTIALS",
		{Credentials: badKey}:                                          "cannot log in to Google with the credentials in GOOGLE_CREDENTIALS",
		{MetadataHost: server.Listener.Addr().String() + "/elsewhere"}: "or give the job a workload identity",
	} {
		cfg.Endpoint = server.URL
		_, err := authorization(t, cfg)
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "hush") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
