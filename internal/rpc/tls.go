package rpc

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"

	"github.com/weirstream/weir/internal/web"
)

// WorkerTLS returns a config that serves and dials with the ca.crt, tls.crt and tls.key in dir.
// They are read again for each handshake, so renewing them needs no restart. The config's
// ServerName is the certificate's own first name: a worker dials only its own job.
func WorkerTLS(dir string) (*tls.Config, error) {
	first, _, err := loadIdentity(dir)
	if err != nil {
		return nil, err
	}
	if len(first.Leaf.DNSNames) == 0 {
		return nil, fmt.Errorf("the certificate in %s names no job", dir)
	}
	name := first.Leaf.DNSNames[0]
	return &tls.Config{
		MinVersion: tls.VersionTLS13,
		ServerName: name,
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
			own, authorities, err := loadIdentity(dir)
			if err != nil {
				return nil, err
			}
			return &tls.Config{
				MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{*own},
				ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: authorities,
			}, nil
		},
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			own, _, err := loadIdentity(dir)
			return own, err
		},
		InsecureSkipVerify: true, //nolint:gosec // RootCAs cannot be reloaded, so VerifyConnection does the same check
		VerifyConnection: func(state tls.ConnectionState) error {
			_, authorities, err := loadIdentity(dir)
			if err != nil {
				return err
			}
			_, err = state.PeerCertificates[0].Verify(x509.VerifyOptions{DNSName: name, Roots: authorities})
			return err
		},
	}, nil
}

func loadIdentity(dir string) (*tls.Certificate, *x509.CertPool, error) {
	own, err := tls.LoadX509KeyPair(filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key"))
	if err != nil {
		return nil, nil, fmt.Errorf("reading the worker's certificate: %w", err)
	}
	path := filepath.Join(dir, "ca.crt")
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, fmt.Errorf("reading the operator's authority: %w", err)
	}
	authorities, found := web.Authorities(string(text))
	if !found {
		return nil, nil, fmt.Errorf("%s holds no certificate", path)
	}
	return &own, authorities, nil
}
