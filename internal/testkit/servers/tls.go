package servers

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"time"
)

// OfferTLS restarts the server with a certificate that is its own authority, and
// returns the file that holds it.
func (s *Server) OfferTLS(ctx context.Context) (file string, err error) {
	if file, err = s.NewCertificate("certificate.pem"); err != nil {
		return "", err
	}
	return file, s.RestartWith(ctx, s.Kind.tls(file)...)
}

// RestartWith restarts the server with some arguments beyond those of its Kind.
func (s *Server) RestartWith(ctx context.Context, args ...string) error {
	s.args = args
	return s.Restart(ctx)
}

// NewCertificate writes a certificate and its key to a file in the server's folder.
func (s *Server) NewCertificate(name string) (file string, err error) {
	text, err := selfSigned()
	if err != nil {
		return "", err
	}
	file = s.path(name)
	// PostgreSQL takes only a key that its own user alone can read.
	err = os.WriteFile(file, text, 0o600)
	if err == nil && os.Geteuid() == 0 {
		err = os.Chown(file, nobody, nobody)
	}
	return file, err
}

// selfSigned returns a certificate for the host and its key, in PEM form.
func selfSigned() ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: host}, IPAddresses: []net.IP{net.ParseIP(host)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	return append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret})...), err
}
