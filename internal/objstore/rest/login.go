package rest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/oauth2"

	"github.com/weirstream/weir/internal/objstore"
)

const (
	// loginTimeout is short, since all requests wait for a login.
	loginTimeout = 10 * time.Second
	// renewEarly is how long before its end a token is renewed. Google's metadata server has a new one only then.
	renewEarly   = 3 * time.Minute
	renewalPause = 15 * time.Second
)

// A Login fetches a new token. Package oauth2 finds the HTTP client in ctx.
type Login func(ctx context.Context) (*oauth2.Token, error)

// A Bearer keeps a token. When renewing fails, it goes on with the old one for as long as that lasts.
type Bearer struct {
	// who ends the sentence "cannot log in", and hint says what to check when the login is refused.
	who, hint string
	login     Login
	client    *http.Client

	mu      sync.Mutex
	held    *oauth2.Token
	renewAt time.Time
}

// Bearer returns one that logs in over the client's connections.
func (c *Client) Bearer(who, hint string, login Login) *Bearer {
	return &Bearer{who: who, hint: hint, login: login, client: c.HTTP}
}

// Authorize is for [Client.Authorize].
func (b *Bearer) Authorize(request *http.Request) error {
	value, err := b.Header(request.Context())
	request.Header.Set("Authorization", value)
	return err
}

// Header returns the value of an Authorization header.
func (b *Bearer) Header(ctx context.Context) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.held.Valid() || time.Now().After(b.renewAt) {
		if err := b.renew(ctx); err != nil && !b.held.Valid() {
			return "", b.explain(ctx, err)
		}
	}
	return "Bearer " + b.held.AccessToken, nil
}

func (b *Bearer) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, oauth2.HTTPClient, b.client), loginTimeout)
	defer cancel()
	fresh, err := b.login(ctx)
	b.renewAt = time.Now().Add(renewalPause)
	if err != nil {
		return err
	}
	if fresh.AccessToken == "" {
		return errors.New("the answer holds no token")
	}
	b.held = fresh
	if due := fresh.Expiry.Add(-renewEarly); due.After(b.renewAt) {
		b.renewAt = due
	}
	return nil
}

// explain wraps no error, since a missing file must not pass for a missing object.
// Credentials that have worked are taken to be right, and the service that issues tokens to be away.
func (b *Bearer) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if b.held != nil {
		return objstore.Unavailable(fmt.Sprintf("the token has expired, and logging in again %s failed (%.300q)", b.who, err))
	}
	return fmt.Errorf("cannot log in %s (%.300q); %s", b.who, err.Error(), b.hint)
}
