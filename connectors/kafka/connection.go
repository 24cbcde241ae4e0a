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
)

// connection is how to reach a cluster.
type connection struct {
	brokers []string
	tls     *tls.Config
	// login is nil without SASL. All of a connector's clients share it, and so share its tokens.
	login    sasl.Mechanism
	badLogin error
}

func newConnection(brokers []string, config *tls.Config, credentials *SASL) connection {
	c := connection{brokers: brokers, tls: config}
	if credentials != nil {
		c.login, c.badLogin = credentials.mechanism()
	}
	return c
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
	return c.badLogin
}

// client returns a client that connects when it is first used.
func (c connection) client(opts ...kgo.Opt) (*kgo.Client, error) {
	opts = append(opts, kgo.SeedBrokers(c.brokers...), kgo.ClientID("weir"), kgo.DisableClientMetrics())
	if c.tls != nil {
		opts = append(opts, kgo.DialTLSConfig(c.tls))
	}
	if c.login != nil {
		opts = append(opts, kgo.SASL(c.login))
	}
	return kgo.NewClient(opts...)
}

// explain says which cluster failed at what, and the likely way out.
func (c connection) explain(doing string, err error) error {
	var hint string
	switch {
	case errors.Is(err, kerr.SaslAuthenticationFailed), errors.Is(err, kerr.UnsupportedSaslMechanism):
		hint = "; check the SASL mechanism and the credentials"
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		hint = "; the job's user needs Read on a source's topics, and Write on a sink's"
	case errors.Is(err, kerr.TransactionalIDAuthorizationFailed):
		hint = "; the job's user needs Write on the ids that start with transactionalIDPrefix, which is weir by default"
	case errors.Is(err, kerr.GroupAuthorizationFailed):
		hint = "; the job's user needs Read on the group"
	case errors.Is(err, kerr.InvalidTransactionTimeout):
		hint = "; lower transactionTimeout, or raise the brokers' transaction.max.timeout.ms"
	case errors.Is(err, io.EOF) && !errors.As(err, new(*kgo.ErrFirstReadEOF)): // which has its own hint
		hint = "; the broker hung up, as it does when the tls or sasl settings are wrong"
	}
	return fmt.Errorf("cannot %s on %v: %w%s", doing, c, err, hint)
}

// String names the cluster, and leaves the credentials out.
func (c connection) String() string { return "Kafka at " + strings.Join(c.brokers, ",") }
