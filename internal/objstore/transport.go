package objstore

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"
)

const (
	// RequestTries is low so that a wrong endpoint is reported quickly. Callers that
	// can afford to wait try again on [ErrUnavailable].
	RequestTries = 4
	dialTimeout  = 5 * time.Second
	// idleConnections covers a restore, which reads from many files at once.
	idleConnections = 256
)

// patience is how long a connection may move no byte in either direction, and how long a server may throttle a call.
var patience = 20 * time.Second

// NewTransport returns connections that fail once they stall, and that also trust the authorities in caFile, if any.
func NewTransport(caFile string) (*http.Transport, error) {
	roots, err := trustedRoots(caFile)
	return newTransport(roots, patience), err
}

// ExplainNoAnswer words the error of a request that got no reply, and returns any other error as it is.
func ExplainNoAnswer(service, endpoint, caVariable string, err error) error {
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("the certificate of %s is not trusted (%w); name its authority in %s",
			endpoint, untrusted.Err, caVariable)
	}
	if _, ok := errors.AsType[net.Error](err); !ok && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err // the URL may hold a signature
	}
	return Unavailable(fmt.Sprintf("no answer from the %s endpoint %s (%v); check the address and that the server is up",
		service, endpoint, err))
}

// trustedRoots returns nil, which stands for the system's, when there is no caFile.
func trustedRoots(caFile string) (roots *x509.CertPool, err error) {
	if caFile == "" {
		return roots, nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read the CA bundle for storage: %s", err.Error()) // not to be taken for a missing object
	}
	roots, err = x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	found := roots.AppendCertsFromPEM(pem)
	if !found {
		return nil, fmt.Errorf("the CA bundle for storage, %s, holds no PEM certificate", caFile)
	}
	return roots, nil
}

func newTransport(roots *x509.CertPool, patience time.Duration) *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         dialer(patience),
		TLSClientConfig:     &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		MaxIdleConnsPerHost: idleConnections,
		DisableCompression:  true, // an object stored as gzip must arrive as gzip
	}
}

// Dial makes a connection that fails once it stalls.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return dialer(patience)(ctx, network, address)
}

func dialer(patience time.Duration) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return impatientConn{conn, patience}, nil
	}
}

// An impatientConn fails once it stalls, however long a transfer that moves may take.
// That also ends it after it has been idle for as long.
type impatientConn struct {
	net.Conn
	patience time.Duration
}

func (c impatientConn) Read(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.patience)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c impatientConn) Write(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.patience)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}
