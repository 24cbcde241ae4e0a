package kafka

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

// connection is how to reach a cluster.
type connection struct {
	brokers []string
	tls     *tls.Config
	sasl    *SASL
}

func (c connection) validate() error {
	if len(c.brokers) == 0 {
		return errors.New("brokers is empty; name at least one, as host:port")
	}
	for _, broker := range c.brokers {
		if host, _, err := net.SplitHostPort(broker); err != nil || host == "" || strings.ContainsAny(broker, "/, ") {
			return fmt.Errorf("broker %q is not of the form host:port", broker)
		}
	}
	if c.sasl != nil && c.sasl.mechanism() == nil {
		return fmt.Errorf("the SASL mechanism is %q; use PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512", c.sasl.Mechanism)
	}
	return nil
}

func (s *SASL) mechanism() sasl.Mechanism {
	switch strings.ToUpper(s.Mechanism) {
	case "PLAIN":
		return plain.Auth{User: s.Username, Pass: s.Password}.AsMechanism()
	case "SCRAM-SHA-256":
		return scram.Auth{User: s.Username, Pass: s.Password}.AsSha256Mechanism()
	case "SCRAM-SHA-512":
		return scram.Auth{User: s.Username, Pass: s.Password}.AsSha512Mechanism()
	}
	return nil
}

// client returns a client that connects when it is first used.
func (c connection) client(opts ...kgo.Opt) (*kgo.Client, error) {
	opts = append(opts, kgo.SeedBrokers(c.brokers...), kgo.ClientID("weir"), kgo.DisableClientMetrics())
	if c.tls != nil {
		opts = append(opts, kgo.DialTLSConfig(c.tls))
	}
	if c.sasl != nil {
		opts = append(opts, kgo.SASL(c.sasl.mechanism()))
	}
	return kgo.NewClient(opts...)
}

// explain says which cluster failed at what, and the likely way out.
func (c connection) explain(doing string, err error) error {
	var hint string
	switch {
	case errors.Is(err, kerr.SaslAuthenticationFailed), errors.Is(err, kerr.UnsupportedSaslMechanism):
		hint = "; check the SASL mechanism, user name and password"
	case errors.Is(err, kerr.InvalidTransactionTimeout):
		hint = "; lower transactionTimeout, or raise the brokers' transaction.max.timeout.ms"
	case errors.Is(err, io.EOF) && !errors.As(err, new(*kgo.ErrFirstReadEOF)): // which has its own hint
		hint = "; the broker hung up, as it does when the tls or sasl settings are wrong"
	}
	return fmt.Errorf("cannot %s on %v: %w%s", doing, c, err, hint)
}

// String names the cluster, and leaves the credentials out.
func (c connection) String() string { return "Kafka at " + strings.Join(c.brokers, ",") }
