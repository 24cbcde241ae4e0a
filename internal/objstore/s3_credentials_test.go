package objstore_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/objstore/storetest"
	"github.com/weirstream/weir/internal/testenv"
)

// withoutKeys leaves the environment with the bucket's endpoint and no way to log in. It returns the folder ~/.aws.
func withoutKeys(t *testing.T, b testenv.Bucket) string {
	objstore.SetPatience(t, time.Minute) // which also forgets the test's connections afterwards
	b.Setenv(t)
	for name := range strings.FieldsSeq(`AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_CONFIG_FILE
		AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE
		AWS_CONTAINER_CREDENTIALS_FULL_URI AWS_CONTAINER_CREDENTIALS_RELATIVE_URI`) {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", t.TempDir())
	folder := filepath.Join(os.Getenv("HOME"), ".aws")
	testenv.Check(t, os.Mkdir(folder, 0o700))
	return folder
}

func TestFailedRenewal(t *testing.T) {
	b := testenv.MinIO(t)
	for name, life := range map[string]time.Duration{"still valid": time.Hour, "expired": -time.Hour} {
		t.Run(name, func(t *testing.T) {
			var down atomic.Bool
			var refused atomic.Int64
			issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if down.Load() {
					refused.Add(1)
					w.WriteHeader(http.StatusInternalServerError)
					return
				}
				_, _ = fmt.Fprintf(w, `{"AccessKeyId":%q,"SecretAccessKey":%q,"Expiration":%q}`,
					b.Config.AccessKeyID, b.Config.SecretAccessKey, time.Now().Add(life).Format(time.RFC3339))
			}))
			defer issuer.Close()
			withoutKeys(t, b)
			t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", issuer.URL)
			s := open(t, b.URL, objstore.FromEnv())
			storetest.Put(t, s, "a", "content")

			down.Store(true)
			objstore.RenewCredentials(s)
			_, _, err := s.Load(t.Context(), "a")
			if refused.Load() == 0 {
				t.Error("no renewal was tried")
			}
			if life > 0 {
				testenv.Check(t, err)
			} else if !errors.Is(err, objstore.ErrUnavailable) || !strings.Contains(err.Error(), "have expired") {
				t.Errorf("got %v", err)
			}
			down.Store(false)
			storetest.Put(t, s, "a", "after the outage")
		})
	}
}

func TestProfiles(t *testing.T) {
	b := testenv.MinIO(t)
	keys := "aws_access_key_id = " + b.Config.AccessKeyID + "\naws_secret_access_key = " + b.Config.SecretAccessKey + "\n"
	const wrongKeys = "aws_access_key_id = other\naws_secret_access_key = hush\n"
	process := fmt.Sprintf(`credential_process = echo {"Version":1,"AccessKeyId":%q,"SecretAccessKey":%q}`,
		b.Config.AccessKeyID, b.Config.SecretAccessKey)
	windows := "\ufeff" + strings.ReplaceAll("[work]\n"+keys, "\n", "\r\n")
	for name, tc := range map[string]struct{ profile, config, credentials, want string }{
		"a named one":       {"work", "", "[default]\n" + wrongKeys + "[work]\n" + keys, ""},
		"the default one":   {"", "", "[default]\n" + keys, ""},
		"keys in config":    {"work", "[profile work]\ns3 =\n  addressing_style = path\n" + keys, "", ""},
		"a process":         {"work", "[profile work]\n" + process, "", ""},
		"saved on Windows":  {"work", "", windows, ""},
		"a misspelt name":   {"wk", "", "[work]\n" + keys, `no AWS profile "wk"`},
		"wrong keys":        {"work", "", "[work]\n" + wrongKeys, "check the AWS profile"},
		"a role to assume":  {"work", "[profile work]\nrole_arn = arn\n", "", "export-credentials"},
		"a broken file":     {"work", "", "[work]\nhush\n", "no setting"},
		"a process failing": {"work", "[profile work]\ncredential_process = false now", "", `profile "work"`},
	} {
		t.Run(name, func(t *testing.T) {
			folder := withoutKeys(t, b)
			t.Setenv("AWS_PROFILE", tc.profile)
			testenv.Check(t, os.WriteFile(filepath.Join(folder, "config"), []byte(tc.config), 0o600))
			testenv.Check(t, os.WriteFile(filepath.Join(folder, "credentials"), []byte(tc.credentials), 0o600))
			s, err := objstore.Open(b.URL, objstore.FromEnv())
			if err == nil {
				err = s.Put(t.Context(), "a", strings.NewReader("a"), 1)
			}
			if tc.want == "" {
				testenv.Check(t, err)
				return
			}
			if testenv.WantError(t, err, tc.want); strings.Contains(err.Error(), "hush") {
				t.Errorf("%v shows a secret", err)
			}
		})
	}
}
