package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/weirstream/weir/internal/printable"
	"github.com/weirstream/weir/internal/retry"
	"github.com/weirstream/weir/internal/web"
)

const requestPatience = 30 * time.Second

// asking is the policy for requests that do no harm when they are repeated. Its pauses add up to about 6 s.
var asking = retry.Policy{Retries: 6, First: 100 * time.Millisecond, Longest: 5 * time.Second}

// Catalog says how to reach a REST catalog. The package connectors/iceberg explains the fields.
type Catalog struct {
	URI, Warehouse         string
	Token                  string
	ClientID, ClientSecret string
	TokenURL, Scope        string
	Headers                map[string]string
	TLS                    *tls.Config
}

// Validate does no I/O.
func (c Catalog) Validate() error {
	switch {
	case !isHTTP(c.URI):
		return errors.New("the catalog's uri must be that of a REST catalog, such as http://catalog:8181, " +
			"without credentials in it")
	case c.TokenURL != "" && !isHTTP(c.TokenURL):
		return errors.New("the catalog's token URL is not of the form https://host/path")
	case c.Token != "" && c.ClientSecret != "":
		return errors.New("the catalog has both a token and a client's secret; keep one")
	case c.ClientID != "" && c.ClientSecret == "":
		return errors.New("the catalog has a client's id, but not its secret")
	}
	return nil
}

func isHTTP(text string) bool {
	u, ok := web.ParseAddress(text)
	return ok && u.User == nil && u.RawQuery == ""
}

// A client asks a catalog. It is safe for concurrent use.
type client struct {
	Catalog
	http *http.Client

	mu     sync.Mutex
	token  *oauth2.Token
	server *serverConfig
}

// serverConfig is what a catalog tells its clients.
type serverConfig struct {
	Defaults  map[string]string `json:"defaults"`
	Overrides map[string]string `json:"overrides"`
}

func (s *serverConfig) get(key string) string { return cmp.Or(s.Overrides[key], s.Defaults[key]) }

func newClient(c Catalog) *client {
	c.URI = strings.TrimSuffix(strings.TrimSuffix(c.URI, "/"), "/v1")
	// Nothing closes a sink, so it must keep no connection.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: c.TLS, DisableKeepAlives: true}
	return &client{Catalog: c, http: &http.Client{Transport: transport, Timeout: requestPatience}}
}

// A refusal is an answer that reports an error.
type refusal struct {
	status  int
	Message string `json:"message"`
}

func (r *refusal) Error() string {
	text := fmt.Sprintf("it answers %d %s", r.status, http.StatusText(r.status))
	if r.Message != "" {
		text += ": " + printable.Line(firstRunes(r.Message, 500))
	}
	if r.status == http.StatusUnauthorized || r.status == http.StatusForbidden {
		text += "; check the catalog's credentials, and what they allow"
	}
	return text
}

func hasStatus(err error, status int) bool {
	r, is := errors.AsType[*refusal](err)
	return is && r.status == status
}

func mayPass(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests ||
		status == http.StatusRequestTimeout
}

// bearer returns the token for a request, or "".
func (c *client) bearer(ctx context.Context) (string, error) {
	if c.ClientSecret == "" {
		return c.Token, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.token.Valid() {
		return c.token.AccessToken, nil
	}
	grant := clientcredentials.Config{
		ClientID: c.ClientID, ClientSecret: c.ClientSecret, AuthStyle: oauth2.AuthStyleInParams,
		TokenURL: cmp.Or(c.TokenURL, c.URI+"/v1/oauth/tokens"), Scopes: []string{cmp.Or(c.Scope, "catalog")},
	}
	token, err := grant.Token(context.WithValue(ctx, oauth2.HTTPClient, c.http))
	if refused, is := errors.AsType[*oauth2.RetrieveError](err); is && !mayPass(refused.Response.StatusCode) {
		return "", fmt.Errorf("%s gives no token, but answers %s %s; check the client's id, secret and scope",
			grant.TokenURL, refused.Response.Status, printable.Line(refused.ErrorCode))
	}
	if err != nil {
		return "", retry.Passing{Err: fmt.Errorf("cannot get a token: %w", err)}
	}
	c.token = token
	return token.AccessToken, nil
}

// forgetToken reports whether there was one, in whose place the next request asks for another.
func (c *client) forgetToken() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	had := c.token != nil
	c.token = nil
	return had
}

// send makes a request once. It is a POST if it has a body. After a [retry.Passing] error it may have been carried out.
func (c *client) send(ctx context.Context, address string, body, answer any) error {
	err := c.exchange(ctx, address, body, answer)
	mayRenew := hasStatus(err, http.StatusUnauthorized) && c.forgetToken()
	if mayRenew {
		err = c.exchange(ctx, address, body, answer)
	}
	return err
}

func (c *client) exchange(ctx context.Context, address string, body, answer any) error {
	request, err := c.request(ctx, address, body)
	if err != nil {
		return err
	}
	response, err := c.http.Do(request)
	if _, distrusted := errors.AsType[*tls.CertificateVerificationError](err); distrusted {
		return err
	}
	if err != nil {
		return retry.Passing{Err: err}
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return retry.Passing{Err: err}
	case response.StatusCode >= http.StatusMultipleChoices:
		refused := &refusal{status: response.StatusCode}
		_ = json.Unmarshal(data, &struct{ Error *refusal }{refused}) // A proxy's page leaves the status to speak.
		if mayPass(refused.status) {
			return retry.Passing{Err: refused}
		}
		return refused
	case answer == nil:
		return nil
	}
	if err := json.Unmarshal(data, answer); err != nil {
		return fmt.Errorf("cannot read its answer: %w", err)
	}
	return nil
}

func (c *client) request(ctx context.Context, address string, body any) (*http.Request, error) {
	token, err := c.bearer(ctx)
	if err != nil {
		return nil, err
	}
	method, data := http.MethodGet, []byte(nil)
	if body != nil {
		method = http.MethodPost
		data, err = json.Marshal(body)
		if err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Iceberg-Access-Delegation", "vended-credentials")
	for name, value := range c.Headers {
		request.Header.Set(name, value)
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return request, nil
}

// ask is send for a request that may be repeated.
func (c *client) ask(ctx context.Context, address string, body, answer any) error {
	try := func() error { return c.send(ctx, address, body, answer) }
	return asking.WhilePassing(ctx, try(), try)
}

func (c *client) config(ctx context.Context) (*serverConfig, error) {
	c.mu.Lock()
	server := c.server
	c.mu.Unlock()
	if server != nil {
		return server, nil
	}
	address := c.URI + "/v1/config"
	if c.Warehouse != "" {
		address += "?warehouse=" + url.QueryEscape(c.Warehouse)
	}
	server = &serverConfig{}
	err := c.ask(ctx, address, nil, server)
	if hasStatus(err, http.StatusNotFound) { // which callers would take for a missing table
		return nil, fmt.Errorf("%s; check the catalog's uri and warehouse", err.Error())
	}
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.server = server
	return server, nil
}

// address returns that of a namespace, or of the list of all, and then of what the rest leads to.
func (c *client) address(ctx context.Context, namespace []string, rest ...string) (string, error) {
	server, err := c.config(ctx)
	if err != nil {
		return "", err
	}
	parts := []string{strings.TrimSuffix(cmp.Or(server.Overrides["uri"], c.URI), "/"), "v1"}
	if prefix := server.get("prefix"); prefix != "" {
		parts = append(parts, strings.Trim(prefix, "/"))
	}
	parts = append(parts, "namespaces")
	if len(namespace) > 0 {
		parts = append(parts, joinEscaped(namespace, cmp.Or(server.get("namespace-separator"), "%1F")))
	}
	if len(rest) > 0 {
		parts = append(parts, joinEscaped(rest, "/"))
	}
	return strings.Join(parts, "/"), nil
}

// joinEscaped leaves no plus sign, which some catalogs read as a space.
func joinEscaped(names []string, separator string) string {
	escaped := make([]string, len(names))
	for i, name := range names {
		escaped[i] = strings.ReplaceAll(url.QueryEscape(name), "+", "%20")
	}
	return strings.Join(escaped, separator)
}
