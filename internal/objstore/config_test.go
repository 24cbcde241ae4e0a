package objstore

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestIdentity(t *testing.T) {
	const endpoint = "http://127.0.0.1:9000"
	webIdentity := map[string]string{"AWS_WEB_IDENTITY_TOKEN_FILE": "token"}
	for name, tc := range map[string]struct {
		cfg  Config
		env  map[string]string
		want identity
	}{
		"keys win over a role":                 {Config{AccessKeyID: "a", SecretAccessKey: "b"}, webIdentity, staticKeys},
		"Amazon without keys means a role":     {Config{}, nil, machineRole},
		"unless the metadata address is off":   {Config{}, map[string]string{"AWS_EC2_METADATA_DISABLED": "true"}, anonymous},
		"another endpoint never means a role":  {Config{Endpoint: endpoint}, nil, anonymous},
		"unless the platform has supplied one": {Config{Endpoint: endpoint}, webIdentity, offeredRole},
	} {
		if got, err := tc.cfg.identity(func(name string) string { return tc.env[name] }); got != tc.want || err != nil {
			t.Errorf("%s: got %v, %v, want %v", name, got, err, tc.want)
		}
	}
}

func TestConfigPrintsNoSecret(t *testing.T) {
	cfg := Config{Endpoint: "http://user:hush@127.0.0.1", AccessKeyID: "hush", SecretAccessKey: "hush", SessionToken: "hush"}
	if text := fmt.Sprintf("%v %+v", cfg, &cfg); strings.Contains(text, "hush") {
		t.Error(text)
	}
}

func TestWhatAProfileFillsIn(t *testing.T) {
	file := filepath.Join(t.TempDir(), "config")
	const text = "[profile work]\naws_access_key_id = a\nregion = north\nendpoint_url = http://127.0.0.1:9000\n"
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	env := map[string]string{"AWS_CONFIG_FILE": file, "HOME": t.TempDir()}
	for given, want := range map[Config]Config{
		{Profile: "work"}:                   {Profile: "work", Region: "north", Endpoint: "http://127.0.0.1:9000"},
		{Profile: "work", Region: "south"}:  {Profile: "work", Region: "south", Endpoint: "http://127.0.0.1:9000"},
		{Profile: "work", AccessKeyID: "b"}: {AccessKeyID: "b"},
		{}:                                  {},
	} {
		if got, err := given.withProfile(func(name string) string { return env[name] }); got != want || err != nil {
			t.Errorf("%#v became %#v, %v", given, got, err)
		}
	}
}
