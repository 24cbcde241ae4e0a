package objstore

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

const (
	// requestTries is low so that a wrong endpoint is reported quickly. Callers that
	// can afford to wait try again on [ErrUnavailable].
	requestTries = 4
	dialTimeout  = 5 * time.Second
	// copyPatience is the silence allowed to a server that is copying an object.
	copyPatience = 5 * time.Minute
	// idleConnections covers a restore, which reads from many files at once.
	idleConnections = 256
)

// patience is how long a connection may move no byte in either direction, and how long a server may throttle a call.
var patience = 20 * time.Second

// A service is the connections that all stores with one [Config] share.
type service struct {
	endpoint       *url.URL
	identity       identity
	client, copier minio.Core
	credentials    *credentials.Credentials
	patience       time.Duration
	// overloaded means that the server has been throttling for longer than the patience.
	overloaded atomic.Bool
	// bareETags means that the server takes If-Match only without quotes.
	bareETags atomic.Bool
}

var services = struct {
	sync.Mutex
	byConfig map[Config]*service
}{byConfig: map[Config]*service{}}

func serviceFor(cfg Config) (*service, error) {
	services.Lock()
	defer services.Unlock()
	if s := services.byConfig[cfg]; s != nil {
		return s, nil
	}
	s, err := newService(cfg)
	if err == nil {
		services.byConfig[cfg] = s
	}
	return s, err
}

func newService(cfg Config) (*service, error) {
	cfg, err := cfg.withProfile(os.Getenv)
	if err != nil {
		return nil, err
	}
	endpoint, err := cfg.endpoint()
	if err != nil {
		return nil, err
	}
	identity, err := cfg.identity(os.Getenv)
	if err != nil {
		return nil, err
	}
	roots, err := trustedRoots(cfg.CAFile)
	if err != nil {
		return nil, err
	}
	s := &service{endpoint: endpoint, identity: identity, credentials: credentialsOf(cfg, identity), patience: patience}
	connect := func(patience time.Duration) (*minio.Client, error) {
		return minio.New(endpoint.Host, &minio.Options{
			Creds: s.credentials, Secure: endpoint.Scheme == "https", Region: cfg.Region,
			Transport: newTransport(roots, patience), MaxRetries: requestTries,
		})
	}
	if s.client.Client, err = connect(patience); err == nil {
		s.copier.Client, err = connect(copyPatience)
	}
	if err != nil {
		return nil, fmt.Errorf("the S3 endpoint %s cannot be used: %w", endpoint, err)
	}
	return s, nil
}

// trustedRoots returns nil, which stands for the system's, when there is no caFile.
func trustedRoots(caFile string) (roots *x509.CertPool, err error) {
	if caFile == "" {
		return roots, nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read the CA bundle for S3: %s", err.Error()) // not to be taken for a missing object
	}
	if roots, err = x509.SystemCertPool(); err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("the CA bundle for S3, %s, holds no PEM certificate", caFile)
	}
	return roots, nil
}

func newTransport(roots *x509.CertPool, patience time.Duration) *http.Transport {
	dialer := net.Dialer{Timeout: dialTimeout}
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return impatientConn{conn, patience}, nil
		},
		TLSClientConfig:     &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		MaxIdleConnsPerHost: idleConnections,
		DisableCompression:  true, // an object stored as gzip must arrive as gzip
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
