package kafka_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/stream"
)

// selfSigned returns a server's and a client's settings for loopback.
func selfSigned(t *testing.T) (server, client *tls.Config) {
	t.Helper()
	key := testenv.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "127.0.0.1"}, IPAddresses: []net.IP{{127, 0, 0, 1}},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	der := testenv.Must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))(t)
	client = &tls.Config{RootCAs: x509.NewCertPool()}
	client.RootCAs.AddCert(testenv.Must(x509.ParseCertificate(der))(t))
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}, client
}

// kcat cannot check this one: it wants a version of the SASL handshake that kfake does not offer.
func TestTLSWithEachSASLMechanism(t *testing.T) {
	t.Parallel()
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			server, client := selfSigned(t)
			c := newCluster(t, 1, kfake.TLS(server), kfake.EnableSASL(), kfake.Superuser(mechanism, "job", "s3cret"))
			user := &kafka.SASL{Mechanism: mechanism, Username: "job", Password: "s3cret"}
			cfg := kafka.SinkConfig{TLS: client, SASL: user}
			c.check(c.commit(cfg, c.prepare(c.writer(cfg, attempt(1), 0), 1, "a")))
			c.want(c.readAll(kafka.SourceConfig{Topics: []string{"out"}, TLS: client, SASL: user}), "a")
		})
	}
}

func TestWrongSecuritySettingsNameTheCauseAndNoPassword(t *testing.T) {
	t.Parallel()
	server, client := selfSigned(t)
	wrong := &kafka.SASL{Mechanism: "PLAIN", Username: "job", Password: "hunter2"}
	for name, tc := range map[string]struct {
		cfg  kafka.SourceConfig
		want string
	}{
		"wrong password":    {kafka.SourceConfig{TLS: client, SASL: wrong}, "sasl"},
		"no SASL":           {kafka.SourceConfig{TLS: client}, "sasl"},
		"no TLS":            {kafka.SourceConfig{SASL: wrong}, "tls"},
		"unknown authority": {kafka.SourceConfig{TLS: &tls.Config{RootCAs: x509.NewCertPool()}, SASL: wrong}, "unknown authority"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, 1, kfake.TLS(server), kfake.EnableSASL(), kfake.Superuser("PLAIN", "job", "s3cret"))
			_, err := c.source(tc.cfg).Discover(c.ctx, stream.Discovery{First: true})
			if err == nil || !strings.Contains(strings.ToLower(err.Error()), tc.want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v, want %q", err, tc.want)
			}
		})
	}
}
