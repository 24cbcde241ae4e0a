package gcs

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/objstore/rest"
)

const (
	// scope is the one that every kind of credentials takes. Roles decide what they may do.
	scope           = "https://www.googleapis.com/auth/cloud-platform"
	giveCredentials = "set GOOGLE_APPLICATION_CREDENTIALS or GOOGLE_CREDENTIALS, or give the job a workload identity"
)

// A service is the connections and credentials that all stores with one configuration share.
type service struct {
	*rest.Client
	// credentials names them to the user, and is empty if there are none.
	credentials string
	// buckets has the names of those that are known to exist.
	buckets sync.Map
}

func newService(cfg objstore.Config) (*service, error) {
	client, err := rest.NewClient("Google", cmp.Or(cfg.Google.Endpoint, "storage.googleapis.com"), cfg.CAFile)
	if err != nil {
		return nil, err
	}
	if client.Endpoint.Path != "" {
		return nil, fmt.Errorf("the Google endpoint %s has a path; write it as http://host:port or https://host", client.Endpoint)
	}
	who, err := identityOf(withGcloudLogin(cfg.Google))
	if who.login != nil {
		client.Authorize = client.Bearer("to Google with "+who.name, who.hint, who.login).Authorize
	}
	return &service{Client: client, credentials: who.name}, err
}

// withGcloudLogin adds the file of `gcloud auth application-default login`, for Google's own endpoint alone.
func withGcloudLogin(cfg objstore.GoogleConfig) objstore.GoogleConfig {
	folder := cmp.Or(os.Getenv("CLOUDSDK_CONFIG"), filepath.Join(os.Getenv("HOME"), ".config", "gcloud"))
	file := filepath.Join(folder, "application_default_credentials.json")
	if _, err := os.Stat(file); err == nil && cfg.Endpoint == "" {
		cfg.CredentialsFile = cmp.Or(cfg.CredentialsFile, file)
	}
	return cfg
}

// An identity without a login is anonymous.
type identity struct {
	name, hint string
	login      rest.Login
}

// identityOf never picks the cloud's metadata address for a job that has its own endpoint.
func identityOf(cfg objstore.GoogleConfig) (identity, error) {
	switch {
	case cfg.AccessToken != "":
		return identity{name: "GOOGLE_OAUTH_ACCESS_TOKEN", login: func(context.Context) (*oauth2.Token, error) {
			return &oauth2.Token{AccessToken: cfg.AccessToken}, nil
		}}, nil
	case cfg.Credentials != "":
		return identityIn([]byte(cfg.Credentials), "GOOGLE_CREDENTIALS")
	case cfg.CredentialsFile != "":
		text, err := os.ReadFile(cfg.CredentialsFile)
		if err != nil {
			// The name is left out, in case it is the key itself.
			return identity{}, fmt.Errorf("cannot read the file that GOOGLE_APPLICATION_CREDENTIALS names: %s; "+
				"the JSON itself goes in GOOGLE_CREDENTIALS", errors.Unwrap(err).Error())
		}
		return identityIn(text, cfg.CredentialsFile)
	case cfg.MetadataHost != "" || cfg.Endpoint == "":
		host := cmp.Or(cfg.MetadataHost, "metadata.google.internal")
		return identity{"the machine's or pod's identity", giveCredentials, metadataLogin(host)}, nil
	}
	return identity{}, nil
}

var credentialKinds = []google.CredentialsType{
	google.ServiceAccount, google.ExternalAccount, google.AuthorizedUser, google.ImpersonatedServiceAccount,
}

// identityIn reads a service account's key, the configuration of a federated identity, or what gcloud has saved.
func identityIn(text []byte, origin string) (identity, error) {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	var file struct{ Type google.CredentialsType }
	if err := json.Unmarshal(text, &file); err != nil || !slices.Contains(credentialKinds, file.Type) {
		return identity{}, fmt.Errorf("%s does not hold Google's credentials; give the whole JSON, "+
			"whose type is one of %q", origin, credentialKinds)
	}
	login := func(ctx context.Context) (*oauth2.Token, error) {
		credentials, err := google.CredentialsFromJSONWithType(ctx, text, file.Type, scope)
		if err != nil {
			return nil, err
		}
		return credentials.TokenSource.Token()
	}
	return identity{"the credentials in " + origin, "check that they are whole and still valid", login}, nil
}

// metadataLogin asks as GKE and Compute Engine want it. The library would remember for good that
// a server did not answer, which that of a new pod may not for some seconds.
func metadataLogin(host string) rest.Login {
	direct := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}} // no proxy can reach it
	return func(ctx context.Context) (*oauth2.Token, error) {
		url := "http://" + host + "/computeMetadata/v1/instance/service-accounts/default/token"
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return nil, err
		}
		request.Header.Set("Metadata-Flavor", "Google")
		reply, err := direct.Do(request)
		if err != nil {
			return nil, err
		}
		defer reply.Body.Close()
		if reply.StatusCode != http.StatusOK {
			return nil, fmt.Errorf("%s answered %s", host, reply.Status)
		}
		var token oauth2.Token
		err = json.NewDecoder(reply.Body).Decode(&token)
		token.Expiry = time.Now().Add(time.Duration(token.ExpiresIn) * time.Second)
		return &token, err
	}
}
