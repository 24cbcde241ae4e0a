package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/weirstream/weir/internal/web"
)

const (
	tokenPatience = 10 * time.Second
	// unstatedLifetime is assumed of a token whose endpoint does not say when it expires.
	unstatedLifetime = 2 * time.Minute
)

// OAuth says where the tokens for OAUTHBEARER come from: from TokenURL, or from Token.
type OAuth struct {
	// TokenURL gives tokens for ClientID and ClientSecret, by OAuth's client credentials grant.
	// A token is renewed halfway through its life.
	TokenURL               string
	ClientID, ClientSecret string
	Scopes                 []string
	// TLS is for TokenURL. When it is nil, the system's authorities are trusted.
	TLS *tls.Config

	// Token returns a token of any other origin. It is called concurrently, for every login, so it should keep its token.
	Token func(ctx context.Context) (string, error)

	// Extensions go to the brokers with the token.
	Extensions map[string]string
}

func (o *OAuth) mechanism() (sasl.Mechanism, error) {
	if o == nil || (o.TokenURL == "") == (o.Token == nil) {
		return nil, errors.New("OAUTHBEARER needs OAuth with either a TokenURL or a Token")
	}
	token := o.Token
	if token == nil {
		if u, ok := web.ParseAddress(o.TokenURL); !ok || u.User != nil {
			return nil, errors.New("tokenURL is not of the form https://host/path")
		}
		token = newTokenCache(o).get
	} else if len(o.Scopes) > 0 || o.TLS != nil {
		return nil, errors.New("oauth has scopes or tls, which need a tokenURL")
	}
	return oauth.Oauth(func(ctx context.Context) (oauth.Auth, error) {
		bearer, err := token(ctx)
		if err != nil {
			return oauth.Auth{}, fmt.Errorf("OAUTHBEARER has no token: %w", err)
		}
		return oauth.Auth{Token: bearer, Extensions: o.Extensions}, nil
	}), nil
}

// A tokenCache spares the endpoint, since every transaction opens new connections.
type tokenCache struct {
	grant clientcredentials.Config
	http  *http.Client

	mu                 sync.Mutex
	token              string
	renewAt, expiresAt time.Time
}

func newTokenCache(o *OAuth) *tokenCache {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: o.TLS, DisableKeepAlives: true}
	return &tokenCache{
		grant: clientcredentials.Config{
			TokenURL: o.TokenURL, ClientID: o.ClientID, ClientSecret: o.ClientSecret, Scopes: o.Scopes,
		},
		http: &http.Client{Transport: transport, Timeout: tokenPatience},
	}
}

// get rides out a failed renewal for as long as the last token is good.
func (c *tokenCache) get(ctx context.Context) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	asked := time.Now()
	if asked.Before(c.renewAt) {
		return c.token, nil
	}
	fresh, err := c.grant.Token(context.WithValue(ctx, oauth2.HTTPClient, c.http))
	switch {
	case err == nil:
		c.token, c.expiresAt = fresh.AccessToken, fresh.Expiry
		if fresh.Expiry.IsZero() {
			c.expiresAt = asked.Add(unstatedLifetime)
		}
	case !time.Now().Before(c.expiresAt):
		return "", fmt.Errorf("ask %s: %w", c.grant.TokenURL, err)
	}
	c.renewAt = time.Now().Add(time.Until(c.expiresAt) / 2)
	return c.token, nil
}
