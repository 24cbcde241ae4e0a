//go:build kafka

package kafka

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// An identity is the one key of the tests. It signs OAuth tokens, and its certificate serves as
// the authority, as the brokers' and as that of the client CN=job.
type identity struct {
	key                 *rsa.PrivateKey
	certificate, keyPEM []byte
}

var urlBase64 = base64.RawURLEncoding.EncodeToString

// newIdentity writes the files that the brokers' settings name.
func newIdentity(dir string) (*identity, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "job"}, IPAddresses: []net.IP{{127, 0, 0, 1}},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
	}
	certificate, err1 := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	pkcs8, err2 := x509.MarshalPKCS8PrivateKey(key)
	id := &identity{
		key:         key,
		certificate: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		keyPEM:      pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: pkcs8}),
	}
	keys := fmt.Appendf(nil, `{"keys":[{"kty":"RSA","kid":"k","use":"sig","alg":"RS256","n":%q,"e":"AQAB"}]}`,
		urlBase64(key.N.Bytes()))
	return id, errors.Join(err1, err2,
		os.WriteFile(filepath.Join(dir, "authority.pem"), id.certificate, 0o600),
		os.WriteFile(filepath.Join(dir, "identity.pem"), slices.Concat(id.keyPEM, id.certificate), 0o600),
		os.WriteFile(filepath.Join(dir, "jwks.json"), keys, 0o600))
}

func (id *identity) trust() *tls.Config {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(id.certificate)
	return config
}

// token returns a signed JSON Web Token for the user job.
func (id *identity) token(audience string) (string, error) {
	now := time.Now().Unix()
	claims := fmt.Appendf(nil, `{"sub":"job","iss":"tests","aud":%q,"iat":%d,"exp":%d}`, audience, now, now+3600)
	signed := urlBase64([]byte(`{"alg":"RS256","kid":"k"}`)) + "." + urlBase64(claims)
	digest := sha256.Sum256([]byte(signed))
	signature, err := rsa.SignPKCS1v15(nil, id.key, crypto.SHA256, digest[:])
	return signed + "." + urlBase64(signature), err
}
