// Package pki issues the certificates with which the operator and workers know each other.
//
// One authority signs them all. A job's certificate names that job alone, so it opens no other job's workers.
// An [Authority] never changes and is safe for concurrent use.
package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"time"

	"github.com/weirstream/weir/internal/control"
)

const (
	authorityLifetime = 30 * 365 * 24 * time.Hour
	// clockSlack lets a node whose clock is behind accept a new certificate.
	clockSlack = time.Hour

	// The keys of a TLS Secret, which become the names of files in a pod.
	authorityFile   = "ca.crt"
	certificateFile = "tls.crt"
	keyFile         = "tls.key"
)

// Authority signs certificates.
type Authority struct {
	pair     tls.Certificate
	pem      []byte
	roots    *x509.CertPool
	operator tls.Certificate
}

// Generate returns the data of a new authority's Secret.
func Generate() (map[string][]byte, error) {
	return sign(&x509.Certificate{
		Subject:               pkix.Name{CommonName: "Weir operator CA"},
		NotAfter:              time.Now().Add(authorityLifetime),
		KeyUsage:              x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
		MaxPathLenZero:        true,
	}, nil)
}

// Load returns the authority in the data of a Secret.
func Load(data map[string][]byte) (*Authority, error) {
	pair, err := keyPair(data)
	if err != nil {
		return nil, err
	}
	if !pair.Leaf.IsCA {
		return nil, fmt.Errorf("%s is not the certificate of a CA", certificateFile)
	}
	a := &Authority{pair: pair, pem: data[certificateFile], roots: x509.NewCertPool()}
	a.roots.AddCert(pair.Leaf)
	// The operator's own key never leaves this process, so it may live as long as the authority's.
	own, err := a.leaf(control.OperatorIdentity, pair.Leaf.NotAfter, x509.ExtKeyUsageClientAuth)
	if err != nil {
		return nil, err
	}
	a.operator, err = keyPair(own)
	return a, err
}

// Fingerprint tells this authority from another.
func (a *Authority) Fingerprint() string {
	sum := sha256.Sum256(a.pair.Leaf.Raw)
	return hex.EncodeToString(sum[:8])
}

// Issue returns the data of the Secret that a job's workers share.
func (a *Authority) Issue(jobUID string, expiry time.Time) (map[string][]byte, error) {
	data, err := a.leaf(control.JobIdentity(jobUID), expiry, x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth)
	if err != nil {
		return nil, err
	}
	data[authorityFile] = a.pem
	return data, nil
}

// Certificate returns the authority's own, in PEM, for those who are to trust it.
func (a *Authority) Certificate() []byte { return a.pem }

// Serve returns a certificate for a server in this process. Its key goes nowhere else, so it lives as long as the authority.
func (a *Authority) Serve(host string) (tls.Certificate, error) {
	data, err := a.leaf(host, a.pair.Leaf.NotAfter, x509.ExtKeyUsageServerAuth)
	if err != nil {
		return tls.Certificate{}, err
	}
	return keyPair(data)
}

// ClientConfig is how the operator connects to the workers of one job, and of no other.
func (a *Authority) ClientConfig(jobUID string) *tls.Config {
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{a.operator},
		RootCAs:      a.roots,
		ServerName:   control.JobIdentity(jobUID),
	}
}

func (a *Authority) leaf(identity string, expiry time.Time, uses ...x509.ExtKeyUsage) (map[string][]byte, error) {
	return sign(&x509.Certificate{
		Subject:     pkix.Name{CommonName: identity},
		DNSNames:    []string{identity},
		NotAfter:    expiry,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: uses,
	}, &a.pair)
}

// sign makes a key and its certificate. Without an issuer, the certificate signs itself.
func sign(template *x509.Certificate, issuer *tls.Certificate) (map[string][]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore = time.Now().Add(-clockSlack)
	certificate, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	return map[string][]byte{
		certificateFile: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		keyFile:         pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}),
	}, nil
}

func keyPair(data map[string][]byte) (tls.Certificate, error) {
	return tls.X509KeyPair(data[certificateFile], data[keyFile])
}
