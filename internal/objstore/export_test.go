package objstore

import (
	"testing"
	"time"
)

// RenewCredentials makes the store's next request find its credentials due for renewal.
func RenewCredentials(s Store) { backendOf(s).(*bucket).credentials.Expire() }

// SetPatience applies to the endpoints that the test opens first.
func SetPatience(t *testing.T, d time.Duration) {
	before := patience
	patience = d
	t.Cleanup(func() {
		patience = before
		services.Lock()
		defer services.Unlock()
		clear(services.byConfig) // a later test's server may get the same port
	})
}
