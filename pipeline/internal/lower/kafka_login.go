package lower

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"

	"github.com/weirstream/weir/api/pipelinespec"
	"github.com/weirstream/weir/connectors/kafka"
	"github.com/weirstream/weir/internal/web"
	"github.com/weirstream/weir/pipeline/internal/check"
)

func kafkaTLS(at check.Place, spec *pipelinespec.KafkaTLS, secrets Secrets) *tls.Config {
	if spec == nil {
		return nil
	}
	config := &tls.Config{ServerName: spec.ServerName, MinVersion: tls.VersionTLS12}
	ref, at := spec.SecretRef, at.Field("secretRef")
	if ref == nil {
		return config
	}
	certificate := secrets.read(at, ref, "tls.crt", false)
	if authorities := secrets.read(at, ref, "ca.crt", certificate == ""); authorities != "" {
		config.RootCAs = authoritiesIn(at, ref.Name, authorities)
	}
	if certificate != "" {
		pair, err := tls.X509KeyPair([]byte(certificate), []byte(secrets.read(at, ref, "tls.key", true)))
		if err != nil {
			at.Fail("tls.crt and tls.key in the Secret %q are not a certificate and its key: %v", ref.Name, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config
}

func kafkaSASL(at check.Place, spec *pipelinespec.KafkaSASL, secrets Secrets) *kafka.SASL {
	if spec == nil {
		return nil
	}
	mechanisms := []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM"}
	login := &kafka.SASL{Mechanism: at.Field("mechanism").OneOf(spec.Mechanism, mechanisms...)}
	if spec.OAuth != nil && spec.Mechanism != "OAUTHBEARER" {
		at.Field("oauth").Fail("it needs the mechanism OAUTHBEARER")
	}
	secret := func(key string, required bool) string {
		return secrets.read(at.Field("secretRef"), &spec.SecretRef, key, required)
	}
	switch {
	case spec.SecretRef.Name == "" && spec.Mechanism == "AWS_MSK_IAM":
	case spec.SecretRef.Name == "":
		at.Field("secretRef").Field("name").Require("")
	case spec.Mechanism == "AWS_MSK_IAM":
		login.AWS = &kafka.AWSKeys{
			AccessKeyID:     secret("AWS_ACCESS_KEY_ID", true),
			SecretAccessKey: secret("AWS_SECRET_ACCESS_KEY", true),
			SessionToken:    secret("AWS_SESSION_TOKEN", false),
		}
	case spec.Mechanism == "OAUTHBEARER":
		login.OAuth = kafkaOAuth(at, spec, secrets)
	default:
		login.Username, login.Password = secret("username", true), secret("password", true)
	}
	return login
}

func kafkaOAuth(at check.Place, spec *pipelinespec.KafkaSASL, secrets Secrets) *kafka.OAuth {
	var oauth kafka.OAuth
	if o := spec.OAuth; o != nil {
		oauth = kafka.OAuth{TokenURL: o.TokenURL, Scopes: o.Scopes, Extensions: o.Extensions}
		oauth.TLS = kafkaTLS(at.Field("oauth").Field("tls"), o.TLS, secrets)
	}
	ref, at := &spec.SecretRef, at.Field("secretRef")
	if oauth.TokenURL != "" {
		oauth.ClientID = secrets.read(at, ref, "clientID", true)
		oauth.ClientSecret = secrets.read(at, ref, "clientSecret", true)
		return &oauth
	}
	secrets.read(at, ref, "token", true)
	// Each login reads the token anew, since whoever made it must renew it while the job runs.
	oauth.Token = func(context.Context) (token string, err error) {
		now := check.Root(at.String())
		token = secrets.read(now, ref, "token", true)
		for _, mistake := range now.Mistakes() {
			err = errors.Join(err, mistake)
		}
		return token, err
	}
	return &oauth
}

func authoritiesIn(at check.Place, secret, bundle string) *x509.CertPool {
	pool, found := web.Authorities(bundle)
	if !found {
		at.Fail("ca.crt in the Secret %q holds no PEM certificate", secret)
	}
	return pool
}
