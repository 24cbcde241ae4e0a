package azure

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/objstore/rest"
)

const apiVersion = "2021-12-02"

var accountName = regexp.MustCompile(`^[a-z0-9]{3,24}$`)

// An account is the connections and credentials that all stores with one configuration share.
type account struct {
	*rest.Client
	name string
	// At most one of key, signature and bearer is set. credentials names it to the user.
	key         []byte
	signature   url.Values
	bearer      *rest.Bearer
	credentials string
}

func newAccount(all objstore.Config) (*account, error) {
	cfg, err := withConnectionString(all.Azure)
	switch {
	case err != nil:
		return nil, err
	case cfg.Account == "" && cfg.Endpoint == "":
		return nil, errors.New("az:// needs a storage account; set AZURE_STORAGE_ACCOUNT or " +
			"AZURE_STORAGE_CONNECTION_STRING, or give the account's endpoint")
	case cfg.Account != "" && !accountName.MatchString(cfg.Account):
		return nil, errors.New("AZURE_STORAGE_ACCOUNT is not an account's name, which has 3 to 24 lower-case letters and digits")
	}
	client, err := rest.NewClient("Azure", cmp.Or(cfg.Endpoint, cfg.Account+".blob.core.windows.net"), all.CAFile)
	if err != nil {
		return nil, err
	}
	atEndpoint := accountAt(client.Endpoint)
	if cfg.Account != "" && atEndpoint != "" && cfg.Account != atEndpoint {
		return nil, fmt.Errorf("the credentials are for the Azure account %q, but the endpoint %s is that of %q; "+
			"give the account's own endpoint", cfg.Account, client.Endpoint, atEndpoint)
	}
	a := &account{Client: client, name: cmp.Or(cfg.Account, atEndpoint)}
	client.Authorize = a.authorize
	return a, a.chooseCredentials(cfg)
}

// accountAt returns the account that an endpoint names, in its path as an emulator's does or in its host, if any.
func accountAt(endpoint *url.URL) string {
	if endpoint.Path != "" {
		name, _, _ := strings.Cut(endpoint.Path[1:], "/")
		return name
	}
	if name, domain, _ := strings.Cut(endpoint.Hostname(), "."); strings.Contains("."+domain, ".blob.") {
		return name
	}
	return ""
}

// withConnectionString lets what the connection string says replace the account and its credentials.
func withConnectionString(cfg objstore.AzureConfig) (objstore.AzureConfig, error) {
	if cfg.ConnectionString == "" {
		return cfg, nil
	}
	said := map[string]string{}
	for setting := range strings.SplitSeq(strings.Trim(cfg.ConnectionString, `"'`), ";") {
		name, value, _ := strings.Cut(strings.TrimSpace(setting), "=")
		said[strings.ToLower(name)] = value
	}
	cfg.Account, cfg.Key, cfg.SASToken = said["accountname"], said["accountkey"], said["sharedaccesssignature"]
	if cfg.Account == "" && said["blobendpoint"] == "" {
		return cfg, errors.New("AZURE_STORAGE_CONNECTION_STRING has neither AccountName nor BlobEndpoint; give the whole string")
	}
	usual := fmt.Sprintf("%s://%s.blob.%s", cmp.Or(said["defaultendpointsprotocol"], "https"), cfg.Account,
		cmp.Or(said["endpointsuffix"], "core.windows.net"))
	cfg.Endpoint = cmp.Or(said["blobendpoint"], cfg.Endpoint, usual)
	return cfg, nil
}

func (a *account) chooseCredentials(cfg objstore.AzureConfig) (err error) {
	switch {
	case cfg.Key != "" && a.name == "":
		return fmt.Errorf("the endpoint %s does not say which account the key is for; set AZURE_STORAGE_ACCOUNT", a.Endpoint)
	case cfg.Key != "":
		a.credentials = "the account's key"
		a.key, err = base64.StdEncoding.DecodeString(cfg.Key)
		if err != nil {
			return errors.New("the Azure account's key is not Base64; give it whole, as Azure shows it")
		}
	case cfg.SASToken != "":
		a.credentials = "that the shared access signature has not expired"
		a.signature, err = url.ParseQuery(strings.TrimPrefix(cfg.SASToken, "?"))
		if err != nil || !a.signature.Has("sig") {
			return errors.New("the shared access signature for Azure is not of the form sv=...&sig=...; give the token whole")
		}
	case cfg.ClientSecret == "" && cfg.TokenFile == "":
	case cfg.TenantID == "" || cfg.ClientID == "":
		return errors.New("logging in to Azure as an application needs both AZURE_TENANT_ID and AZURE_CLIENT_ID")
	default:
		a.credentials = "the role of the application " + cfg.ClientID
		a.bearer = a.Bearer("to Azure as the application "+cfg.ClientID,
			"check AZURE_TENANT_ID, AZURE_CLIENT_ID, and its secret or federated credential", loginAs(cfg))
	}
	return nil
}

// loginAs reads the token file at each login, since the kubelet replaces it.
func loginAs(cfg objstore.AzureConfig) rest.Login {
	authority := strings.TrimSuffix(cmp.Or(cfg.AuthorityHost, "https://login.microsoftonline.com"), "/")
	return func(ctx context.Context) (*oauth2.Token, error) {
		login := clientcredentials.Config{
			ClientID: cfg.ClientID, ClientSecret: cfg.ClientSecret, AuthStyle: oauth2.AuthStyleInParams,
			TokenURL: authority + "/" + url.PathEscape(cfg.TenantID) + "/oauth2/v2.0/token",
			Scopes:   []string{"https://storage.azure.com/.default"},
		}
		if cfg.ClientSecret == "" {
			assertion, err := os.ReadFile(cfg.TokenFile)
			if err != nil {
				return nil, err
			}
			login.EndpointParams = url.Values{
				"client_assertion_type": {"urn:ietf:params:oauth:client-assertion-type:jwt-bearer"},
				"client_assertion":      {strings.TrimSpace(string(assertion))},
			}
		}
		return login.Token(ctx)
	}
}

func (a *account) authorize(request *http.Request) error {
	request.Header.Set("X-Ms-Version", apiVersion)
	request.Header.Set("X-Ms-Date", time.Now().UTC().Format(http.TimeFormat))
	switch {
	case a.key != nil:
		request.Header.Set("Authorization", "SharedKey "+a.name+":"+a.sign(a.canonical(request)...))
	case a.signature != nil:
		request.URL.RawQuery = strings.TrimPrefix(request.URL.RawQuery+"&"+a.signature.Encode(), "&")
	case a.bearer != nil:
		return a.bearer.Authorize(request)
	}
	return nil
}
