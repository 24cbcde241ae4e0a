package kafka_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

// mockLogin adds a mechanism that kfake lacks. It lets in the clients whose first message passes a check.
func (c *cluster) mockLogin(mechanism string, passes func(message []byte) bool, welcome string) {
	c.ControlKey(int16(kmsg.SASLHandshake), func(req kmsg.Request) (kmsg.Response, error, bool) {
		c.KeepControl()
		resp := req.ResponseKind().(*kmsg.SASLHandshakeResponse)
		if req.(*kmsg.SASLHandshakeRequest).Mechanism != mechanism {
			resp.ErrorCode = kerr.UnsupportedSaslMechanism.Code
		}
		return resp, nil, true
	})
	c.ControlKey(int16(kmsg.SASLAuthenticate), func(req kmsg.Request) (kmsg.Response, error, bool) {
		c.KeepControl()
		resp := req.ResponseKind().(*kmsg.SASLAuthenticateResponse)
		if resp.SASLAuthBytes = []byte(welcome); !passes(req.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes) {
			resp.ErrorCode = kerr.SaslAuthenticationFailed.Code
		}
		return resp, nil, true
	})
}

func (c *cluster) wantRefused(login *kafka.SASL, want string) {
	c.Helper()
	_, err := c.source(kafka.SourceConfig{SASL: login}).Discover(c.ctx, stream.Discovery{First: true})
	testenv.WantError(c, err, want)
	if strings.Contains(err.Error(), "hunter2") {
		c.Errorf("the error shows the secret: %v", err)
	}
}

// signedBy checks a login to MSK by AWS's Signature Version 4.
func signedBy(keys kafka.AWSKeys) func(message []byte) bool {
	return func(message []byte) bool {
		var sent map[string]string
		if json.Unmarshal(message, &sent) != nil || len(sent["x-amz-date"]) < 8 {
			return false
		}
		scope := sent["x-amz-date"][:8] + "/eu-west-1/kafka-cluster/aws4_request"
		query := url.Values{
			"Action": {"kafka-cluster:Connect"}, "X-Amz-Algorithm": {"AWS4-HMAC-SHA256"},
			"X-Amz-Credential": {keys.AccessKeyID + "/" + scope}, "X-Amz-Date": {sent["x-amz-date"]},
			"X-Amz-Expires": {sent["x-amz-expires"]}, "X-Amz-Security-Token": {keys.SessionToken}, "X-Amz-SignedHeaders": {"host"},
		}
		request := fmt.Appendf(nil, "GET\n/\n%s\nhost:127.0.0.1\n\nhost\n%x", query.Encode(), sha256.Sum256(nil))
		signed := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", sent["x-amz-date"], scope, sha256.Sum256(request))
		key := []byte("AWS4" + keys.SecretAccessKey)
		for _, part := range append(strings.Split(scope, "/"), signed) {
			mac := hmac.New(sha256.New, key)
			mac.Write([]byte(part))
			key = mac.Sum(nil)
		}
		return sent["x-amz-signature"] == hex.EncodeToString(key)
	}
}

func TestMSKIAMSignsWithItsOwnKeysOrThoseOfTheProcess(t *testing.T) {
	keys := kafka.AWSKeys{AccessKeyID: "AKID", SecretAccessKey: "s3cret", SessionToken: "session"}
	for name, value := range map[string]string{
		"AWS_REGION": "eu-west-1", "AWS_ENDPOINT_URL": "http://127.0.0.1:1", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": keys.AccessKeyID, "AWS_SECRET_ACCESS_KEY": keys.SecretAccessKey, "AWS_SESSION_TOKEN": keys.SessionToken,
	} {
		t.Setenv(name, value)
	}
	c := newCluster(t, 1)
	c.mockLogin("AWS_MSK_IAM", signedBy(keys), `{"version":"2020_10_22","request-id":"1"}`)
	cfg := kafka.SinkConfig{SASL: &kafka.SASL{Mechanism: "AWS_MSK_IAM", AWS: &keys}}
	c.check(c.commit(cfg, c.prepare(c.writer(cfg, attempt(1), 0), 1, "a")))
	c.want(c.readAll(kafka.SourceConfig{Topics: []string{"out"}, SASL: &kafka.SASL{Mechanism: "AWS_MSK_IAM"}}), "a")
	wrong := kafka.AWSKeys{AccessKeyID: "AKID", SecretAccessKey: "hunter2", SessionToken: "session"}
	c.wantRefused(&kafka.SASL{Mechanism: "AWS_MSK_IAM", AWS: &wrong}, "SASL_AUTHENTICATION_FAILED")
}

func TestAnOAuthTokenIsKeptUntilItIsDue(t *testing.T) {
	t.Parallel()
	for lifetime, wantOne := range map[int]bool{3600: true, -1: false} {
		var issued atomic.Int32
		endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			if id, secret, _ := r.BasicAuth(); id != "job" || secret != "s3cret" || r.FormValue("scope") != "kafka" {
				w.WriteHeader(http.StatusUnauthorized)
				fmt.Fprint(w, `{"error":"invalid_client"}`)
				return
			}
			issued.Add(1)
			fmt.Fprintf(w, `{"access_token":"t0ken","expires_in":%d}`, lifetime)
		}))
		defer endpoint.Close()
		c := newCluster(t, 1)
		c.mockLogin("OAUTHBEARER", func(message []byte) bool {
			return string(message) == "n,,\x01auth=Bearer t0ken\x01pool=7\x01\x01"
		}, "")
		oauth := kafka.OAuth{
			TokenURL: endpoint.URL, ClientID: "job", ClientSecret: "s3cret", Scopes: []string{"kafka"},
			Extensions: map[string]string{"pool": "7"},
		}
		w := c.writer(kafka.SinkConfig{SASL: &kafka.SASL{Mechanism: "OAUTHBEARER", OAuth: &oauth}}, attempt(1), 0)
		c.prepare(w, 1, "a")
		c.prepare(w, 2, "b")
		if (issued.Load() == 1) != wantOne {
			t.Errorf("with a lifetime of %d s, %d tokens were issued", lifetime, issued.Load())
		}
		wrong := oauth
		wrong.ClientSecret = "hunter2"
		c.wantRefused(&kafka.SASL{Mechanism: "OAUTHBEARER", OAuth: &wrong}, "invalid_client")
	}
}
