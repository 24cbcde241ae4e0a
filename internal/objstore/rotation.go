package objstore

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/warning"
)

// SecretVariable names the folder in which a pod has the Secret that its credential variables came from.
// Variables never change in a running pod, but those files do.
const SecretVariable = "WEIR_STORAGE_SECRET_DIR"

// rereadEvery is the time between two looks at the Secret.
const rereadEvery = time.Second

// followsSecret reports whether c has the environment's credentials, and those came from a mounted Secret.
func (c Config) followsSecret() bool {
	return os.Getenv(SecretVariable) != "" && c.withCredentialsOf(FromEnv()) == c
}

// rotated returns c with the credentials for a URL that the mounted Secret has now, if c follows it.
func (c Config) rotated(url string) Config {
	if !c.followsSecret() {
		return c
	}
	// The kubelet replaces all keys at once, but may do so between the reading of two.
	values, again := readSecret(url), readSecret(url)
	if !maps.Equal(values, again) {
		values = readSecret(url)
	}
	return c.withCredentialsOf(FromEnvExcept(url, values))
}

func readSecret(url string) map[string]string {
	values := map[string]string{}
	for _, key := range VariablesOf(url).Credentials {
		if value, err := os.ReadFile(filepath.Join(os.Getenv(SecretVariable), key)); err == nil {
			values[key] = strings.TrimSpace(string(value))
		}
	}
	return values
}

func (c Config) withCredentialsOf(other Config) Config {
	c.AccessKeyID, c.SecretAccessKey, c.SessionToken = other.AccessKeyID, other.SecretAccessKey, other.SessionToken
	other.Azure.Endpoint, other.Google.Endpoint = c.Azure.Endpoint, c.Google.Endpoint
	c.Azure, c.Google, c.HDFS = other.Azure, other.Google, other.HDFS
	return c
}

// A rotation opens a backend anew whenever the mounted Secret has other credentials for it.
type rotation struct {
	url   string
	given Config

	mu      sync.Mutex
	current Config
	opened  Backend
	readAt  time.Time
}

func (r *rotation) backend() Backend {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.readAt) < rereadEvery {
		return r.opened
	}
	r.readAt = time.Now()
	next := r.given.rotated(r.url)
	// Someone who replaces a Secret may delete it first.
	if next == r.current || len(readSecret(r.url)) == 0 {
		return r.opened
	}
	reopened, err := openBackend(r.url, next)
	if err != nil {
		warning.Once("SecretUnusable", err.Error(),
			"The storage's Secret has changed, but the job keeps the credentials from before: %v", err)
		return r.opened
	}
	r.current, r.opened = next, reopened
	return reopened
}
