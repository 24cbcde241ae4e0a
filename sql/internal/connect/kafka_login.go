package connect

import (
	"crypto/tls"
	"regexp"
	"strings"

	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/web"
)

// login reads the properties of Kafka's own client. No message repeats a credential.
func (o options) login() (secure *tls.Config, user *kafka.SASL) {
	protocol := o.oneOf("security.protocol", "PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
	if strings.HasSuffix(protocol, "SSL") {
		secure = o.under("ssl.").tls()
	}
	if strings.HasPrefix(protocol, "SASL") {
		user = o.under("sasl.").sasl()
	}
	return secure, user
}

func (o options) tls() *tls.Config {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if authorities := o.private("truststore.certificates", ""); authorities != "" {
		var found bool
		config.RootCAs, found = web.Authorities(authorities)
		if !found {
			o.fail("truststore.certificates", "holds no PEM certificate")
		}
	}
	if o.has("keystore.certificate.chain") != o.has("keystore.key") {
		o.fail("keystore.key", "and '%skeystore.certificate.chain' must be set together", o.prefix)
	}
	if chain, key := o.private("keystore.certificate.chain", ""), o.private("keystore.key", ""); chain != "" && key != "" {
		pair, err := tls.X509KeyPair([]byte(chain), []byte(key))
		if err != nil {
			o.fail("keystore.key", "and its chain are not a key and its certificate: %v", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config
}

var (
	jaasSetting = regexp.MustCompile(`(\w+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s;]+))`)
	jaasEscape  = regexp.MustCompile(`\\(.)`)
)

func jaasSettings(config string) map[string]string {
	settings := map[string]string{}
	for _, match := range jaasSetting.FindAllStringSubmatch(config, -1) {
		settings[match[1]] = jaasEscape.ReplaceAllString(match[2], "$1") + match[3] + match[4]
	}
	return settings
}

func (o options) sasl() *kafka.SASL {
	o.required("mechanism")
	user := &kafka.SASL{Mechanism: o.oneOf("mechanism", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "AWS_MSK_IAM")}
	if user.Mechanism == "AWS_MSK_IAM" {
		return user
	}
	settings := jaasSettings(o.required("jaas.config"))
	// Variables are put in last, so that a quote in a password ends nothing.
	for name, value := range settings {
		settings[name] = o.reveal(value, "unknown")
	}
	if len(settings) == 0 { // One variable holds it all.
		settings = jaasSettings(o.private("jaas.config", "username=unknown password=unknown"))
	}
	user.Username, user.Password = settings["username"], settings["password"]
	if user.Username == "" || user.Password == "" {
		o.fail("jaas.config", `must have username="..." and password="..."`)
	}
	return user
}
