package objstore

import (
	"fmt"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// copyPatience is the silence allowed to a server that is copying an object.
const copyPatience = 5 * time.Minute

// A service is the connections that all stores with one [Config] share.
type service struct {
	endpoint       *url.URL
	identity       identity
	client, copier minio.Core
	credentials    *credentials.Credentials
	*Pacer
	// bareETags means that the server takes If-Match only without quotes.
	bareETags atomic.Bool
	// forbidsOverwrite means that the server creates a name once by Alibaba's header, and not by If-None-Match.
	forbidsOverwrite atomic.Bool
}

var services = struct {
	sync.Mutex
	byConfig map[Config]*service
}{byConfig: map[Config]*service{}}

func serviceFor(cfg Config) (*service, error) {
	cfg.Azure, cfg.Google, cfg.HDFS = AzureConfig{}, GoogleConfig{}, HDFSConfig{}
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
	s := &service{endpoint: endpoint, identity: identity, credentials: credentialsOf(cfg, identity), Pacer: NewPacer()}
	connect := func(patience time.Duration) (*minio.Client, error) {
		return minio.New(endpoint.Host, &minio.Options{
			Creds: s.credentials, Secure: endpoint.Scheme == "https", Region: cfg.Region,
			Transport: ossTransport{newTransport(roots, patience)}, MaxRetries: RequestTries,
		})
	}
	s.client.Client, err = connect(patience)
	if err == nil {
		s.copier.Client, err = connect(copyPatience)
	}
	if err != nil {
		return nil, fmt.Errorf("the S3 endpoint %s cannot be used: %w", endpoint, err)
	}
	return s, nil
}
