package worker

import (
	"crypto/sha256"
	"io/fs"
	"maps"
	"os"
	"time"
)

const secretsPoll = time.Second

// watchSecrets notes the Secrets that the job is about to be built from, and keeps secretsChanged up to date.
// Connectors hold on to what they were built with, so it takes another attempt to bring them new values.
func (a *attempt) watchSecrets() {
	dir := a.worker.options.SecretsDir
	built := digestSecrets(dir)
	if len(built) == 0 {
		return
	}
	a.goroutines.Go(func() {
		ticker := time.NewTicker(secretsPoll)
		defer ticker.Stop()
		for {
			select {
			case <-a.ctx.Done():
				return
			case <-ticker.C:
				a.secretsChanged.Store(!maps.Equal(built, digestSecrets(dir)))
			}
		}
	})
}

// digestSecrets leaves out what is no file, as the folders are that the kubelet keeps beside the keys.
func digestSecrets(dir string) map[string][sha256.Size]byte {
	secrets, digests := os.DirFS(dir), map[string][sha256.Size]byte{}
	names, _ := fs.Glob(secrets, "*/*") // only a bad pattern is an error
	for _, name := range names {
		if value, err := fs.ReadFile(secrets, name); err == nil {
			digests[name] = sha256.Sum256(value)
		}
	}
	return digests
}
