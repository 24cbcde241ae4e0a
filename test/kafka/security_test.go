//go:build kafka

package kafka

import (
	"context"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/testenv"
)

// A copier is a job that copies one record from one topic to another, through a listener that checks who it is.
type copier struct {
	*job
	in, out, group, prefix string
}

const theRecord = `{"n":1}`

func (c *cluster) copier(listener, login string, secret map[string]string) *copier {
	j := &copier{in: c.topic(1), out: c.topic(1), group: unique("group"), prefix: unique("prefix") + "."}
	c.coordinator(j.prefix)
	c.produce(c.client(), j.in, theRecord)
	connection := fmt.Sprintf("brokers: [%q], tls: {secretRef: {name: login}}", shared.addresses(listener)[0])
	if login != "" {
		connection += ", sasl: {secretRef: {name: login}, " + login + "}"
	}
	j.job = c.job(fmt.Sprintf(`
  pipeline:
    sources: [{name: in, kafka: {%[1]s, topics: [%s], stopAt: Latest, group: %s}}]
    sinks: [{name: out, kafka: {%[1]s, topic: %[4]s, transactionalIDPrefix: %s}}]`, connection, j.in, j.group, j.out, j.prefix))
	j.write("secrets/login/ca.crt", string(shared.identity.certificate))
	for key, value := range secret {
		j.write("secrets/login/"+key, value)
	}
	return j
}

func (j *copier) copy() error {
	return j.run("run", "job.yaml", "--secrets", "secrets", "--storage", "state")
}

// allow grants a right, and waits until all brokers know of it.
func (c *cluster) allow(user string, acl *kadm.ACLBuilder, operation kadm.ACLOperation) {
	c.Helper()
	acl = acl.Allow("User:" + user).Operations(operation)
	c.check(testenv.Must(c.admin.CreateACLs(c.ctx(), acl))(c)[0].Err)
	c.propagate()
}

// propagate waits until all brokers have all changes so far. They apply them in order, so a new topic tells.
func (c *cluster) propagate() { c.create(unique("marker"), 1, 1) }

func literal() *kadm.ACLBuilder  { return kadm.NewACLs().ResourcePatternType(kadm.ACLPatternLiteral) }
func prefixed() *kadm.ACLBuilder { return kadm.NewACLs().ResourcePatternType(kadm.ACLPatternPrefixed) }

// tokenEndpoint serves tokens to the client job.
func tokenEndpoint(t *testing.T) (url string, certificate []byte) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token, err := shared.identity.token("kafka")
		if id, secret, _ := r.BasicAuth(); err != nil || id != "job" || secret != "s3cret" {
			http.Error(w, "unknown client", http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":%q,"expires_in":3600}`, token)
	}))
	t.Cleanup(server.Close)
	return server.URL, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

func TestEachWayToLogIn(t *testing.T) {
	t.Parallel()
	c, id := connect(t), shared.identity
	for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} {
		user := []kadm.UpsertSCRAM{{User: "job", Mechanism: mechanism, Iterations: 4096, Password: "s3cret"}}
		c.check(testenv.Must(c.admin.AlterUserSCRAMs(c.ctx(), nil, user))(t).Error())
	}
	for _, user := range []string{"job", "CN=job"} {
		c.allow(user, literal().Topics("*").Groups("*").TransactionalIDs("*"), kadm.OpAll)
	}
	tokenURL, endpointCertificate := tokenEndpoint(t)
	type secret = map[string]string
	password, wrongPassword := secret{"username": "job", "password": "s3cret"}, secret{"password": "hunter2"}
	for name, tc := range map[string]struct {
		listener, login string
		right, wrong    secret
		refusal         string
	}{
		"PLAIN":         {"LOGIN", "mechanism: PLAIN", password, wrongPassword, "SASL_AUTHENTICATION_FAILED"},
		"SCRAM-SHA-256": {"LOGIN", "mechanism: SCRAM-SHA-256", password, wrongPassword, "SASL_AUTHENTICATION_FAILED"},
		"SCRAM-SHA-512": {"LOGIN", "mechanism: SCRAM-SHA-512", password, wrongPassword, "SASL_AUTHENTICATION_FAILED"},
		"a token from a Secret": {
			"LOGIN", "mechanism: OAUTHBEARER", secret{"token": testenv.Must(id.token("kafka"))(t) + "\n"},
			secret{"token": testenv.Must(id.token("another"))(t)}, "invalid_token",
		},
		"a token from an endpoint": {
			"LOGIN", fmt.Sprintf("mechanism: OAUTHBEARER, oauth: {tokenURL: %q, tls: {secretRef: {name: idp}}}", tokenURL),
			secret{"clientID": "job", "clientSecret": "s3cret"}, secret{"clientSecret": "hunter2"}, "unknown client",
		},
		"a client certificate": {
			"MUTUAL", "", secret{"tls.crt": string(id.certificate), "tls.key": string(id.keyPEM)},
			secret{"ca.crt": string(endpointCertificate)}, "unknown authority",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := connect(t).copier(tc.listener, tc.login, tc.right)
			j.write("secrets/idp/ca.crt", string(endpointCertificate))
			j.check(j.copy())
			j.want(j.committed(j.out), theRecord)

			for key, value := range tc.wrong {
				j.write("secrets/login/"+key, value)
			}
			err := j.run("run", "job.yaml", "--secrets", "secrets")
			if testenv.WantError(t, err, tc.refusal); err != nil && strings.Contains(err.Error(), "hunter2") {
				t.Errorf("the error shows the secret: %v", err)
			}
		})
	}
}

// The brokers end a session after three seconds.
func TestAReaderLogsInAgainWithANewToken(t *testing.T) {
	t.Parallel()
	c := connect(t)
	topic := c.topic(1)
	c.allow("job", literal().Topics(topic), kadm.OpRead)
	var logins atomic.Int32
	cfg := endless(topic)
	cfg.Brokers, cfg.TLS = shared.addresses("LOGIN"), shared.identity.trust()
	cfg.SASL = &kafka.SASL{Mechanism: "OAUTHBEARER", OAuth: &kafka.OAuth{Token: func(context.Context) (string, error) {
		logins.Add(1)
		return shared.identity.token("kafka")
	}}}
	r, client := c.open(cfg, c.discover(cfg)[0]), c.client()
	c.produce(client, topic, "a")
	c.want(testenv.Must(c.take(r, 1))(t), "a")
	before := logins.Load()
	c.until("the reader has logged in twice more", func(context.Context) error {
		return unless(logins.Load() >= before+2, "it has not")
	})
	c.produce(client, topic, "b")
	c.want(testenv.Must(c.take(r, 1))(t), "b")
}

func TestTheDocumentedRightsAreNeededAndEnough(t *testing.T) {
	t.Parallel()
	c := connect(t)
	j := c.copier("LOGIN", "mechanism: PLAIN", map[string]string{"username": "limited", "password": "s3cret"})
	testenv.WantError(t, j.copy(), j.in, "needs Read on a source's topics")
	c.allow("limited", literal().Topics(j.out), kadm.OpWrite)
	c.allow("limited", literal().Topics(j.in), kadm.OpDescribe)
	testenv.WantError(t, j.copy(), "cannot read topic "+j.in, "needs Read on a source's topics")
	c.allow("limited", literal().Topics(j.in), kadm.OpRead)
	testenv.WantError(t, j.copy(), "needs Write on the ids that start with transactionalIDPrefix")
	c.allow("limited", prefixed().TransactionalIDs(j.prefix), kadm.OpWrite)
	c.allow("limited", literal().Groups(j.group), kadm.OpRead)
	c.until("groups have a coordinator", func(ctx context.Context) error {
		return c.admin.FindGroupCoordinators(ctx, j.group).Error()
	})
	c.check(j.copy())
	c.want(c.committed(j.out), theRecord)
	if offset, _ := testenv.Must(c.admin.FetchOffsets(c.ctx(), j.group))(t).Lookup(j.in, 0); offset.At != 1 {
		t.Errorf("the group stands at %d, want 1", offset.At)
	}
}
