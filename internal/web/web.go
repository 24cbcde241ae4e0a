// Package web has the checks that every client of an HTTP or TLS service makes of its settings.
package web

import (
	"crypto/x509"
	"net/url"
)

// IsAddress reports whether u is an http or https URL with a host.
func IsAddress(u *url.URL) bool { return (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" }

// ParseAddress returns the URL in a text, if that [IsAddress].
func ParseAddress(text string) (u *url.URL, ok bool) {
	u, err := url.Parse(text)
	return u, err == nil && IsAddress(u)
}

// Authorities returns the certificates of a PEM bundle, and whether it has any.
func Authorities(pem string) (pool *x509.CertPool, found bool) {
	pool = x509.NewCertPool()
	return pool, pool.AppendCertsFromPEM([]byte(pem))
}
