package objstore

import (
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// loggedIn is a backend that only remembers how it was opened.
type loggedIn struct {
	Backend
	key string
}

func TestCredentialsFollowAMountedSecret(t *testing.T) {
	registered := maps.Clone(drivers)
	t.Cleanup(func() { drivers = registered })
	drivers["az"] = Driver{
		CheckRoot: func(string) error { return nil },
		Open: func(_ Place, cfg Config) (Backend, error) {
			if cfg.Azure.Key == "malformed" {
				return nil, os.ErrInvalid
			}
			return loggedIn{key: cfg.Azure.Key}, nil
		},
	}
	dir := t.TempDir()
	file := filepath.Join(dir, "AZURE_STORAGE_KEY")
	t.Setenv(SecretVariable, dir)
	t.Setenv("AZURE_STORAGE_KEY", "first")
	following, err := Open("az://container", FromEnv())
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct{ stored, want string }{
		{"first", "first"}, {"second\n", "second"}, {"malformed", "second"}, {"", "second"}, {"third", "third"},
	} {
		if step.stored == "" {
			err = os.Remove(file)
		} else {
			err = os.WriteFile(file, []byte(step.stored), 0o600)
		}
		following.(store).rotation.readAt = time.Time{}
		if got := backendOf(following).(loggedIn).key; got != step.want || err != nil {
			t.Errorf("with %q in the Secret the key is %q, want %q (%v)", step.stored, got, step.want, err)
		}
	}

	own, err := Open("az://container", FromEnvExcept("az://container", map[string]string{"AZURE_STORAGE_KEY": "own"}))
	if err != nil || backendOf(own).(loggedIn).key != "own" {
		t.Errorf("a store with a key of its own is %+v, %v", own, err)
	}
}
