package objstore

import (
	"fmt"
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
		"Amazon without keys means a role":     {Config{}, nil, role},
		"unless the metadata address is off":   {Config{}, map[string]string{"AWS_EC2_METADATA_DISABLED": "true"}, anonymous},
		"another endpoint never means a role":  {Config{Endpoint: endpoint}, nil, anonymous},
		"unless the platform has supplied one": {Config{Endpoint: endpoint}, webIdentity, role},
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
