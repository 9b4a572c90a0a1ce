package mysql

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// tlsMode is an ssl-mode of the mysql client. Each demands more than the one before.
type tlsMode int

const (
	disabled tlsMode = iota
	preferred
	required
	verifyCA
	verifyIdentity
)

var tlsModeNames = []string{"DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"}

// tlsParameters are what a URL says of TLS, beside the driver's own tls.
type tlsParameters struct {
	mode string
	// accept is Prisma's sslaccept.
	accept string
	// These name files.
	authorities, certificate, key string
}

// configureTLS takes the parameters of the mysql client and of Prisma. Where they ask for
// different things, the strictest counts.
func configureTLS(config *mysql.Config) error {
	for name, value := range config.Params {
		if strings.HasPrefix(name, "ssl") && value == "" {
			return fmt.Errorf("%s has no value", name)
		}
	}
	p := tlsParameters{
		mode: take(config, "ssl-mode"), accept: take(config, "sslaccept"),
		certificate: take(config, "ssl-cert"), key: take(config, "ssl-key"),
	}
	p.authorities = take(config, "ssl-ca")
	if p.authorities == "" {
		p.authorities = take(config, "sslcert") // Prisma's name for it
	}
	for name := range config.Params {
		if strings.Contains(strings.ToLower(name), "ssl") {
			return fmt.Errorf("in place of %s write ssl-mode (one of %s), ssl-ca for a private authority, or ssl-cert and ssl-key "+
				"for a client's certificate; all files are in PEM form", name, strings.Join(tlsModeNames, ", "))
		}
	}
	if p == (tlsParameters{}) {
		return nil
	}
	mode, err := p.strictest(config.TLSConfig)
	if err != nil {
		return err
	}
	config.AllowFallbackToPlaintext = mode == preferred
	if mode == disabled {
		config.TLS = nil
		config.TLSConfig = "false"
		return nil
	}
	host, _, err := net.SplitHostPort(config.Addr)
	if err == nil {
		config.TLS, err = p.config(mode, host)
	}
	return err
}

// strictest also takes the value of the driver's own parameter.
func (p tlsParameters) strictest(own string) (tlsMode, error) {
	mode := preferred
	if p.mode != "" {
		if mode = tlsMode(slices.Index(tlsModeNames, strings.ToUpper(p.mode))); mode < 0 {
			return 0, fmt.Errorf("ssl-mode must be one of %s, not %q", strings.Join(tlsModeNames, ", "), p.mode)
		}
	}
	switch p.accept {
	case "":
	case "strict":
		mode = verifyIdentity
	case "accept_invalid_certs":
		mode = max(mode, required)
	default:
		return 0, fmt.Errorf("sslaccept must be strict or accept_invalid_certs, not %q", p.accept)
	}
	if own == "true" || p.authorities != "" && p.mode == "" && p.accept == "" {
		mode = verifyIdentity
	}
	if own == "skip-verify" || p.certificate != "" {
		mode = max(mode, required)
	}
	if p.authorities != "" {
		mode = max(mode, verifyCA)
	}
	if mode == verifyCA && p.authorities == "" {
		return 0, errors.New("ssl-mode=VERIFY_CA needs ssl-ca, since anyone can have a certificate from a public authority")
	}
	return mode, nil
}

func (p tlsParameters) config(mode tlsMode, host string) (*tls.Config, error) {
	config := &tls.Config{ServerName: host, InsecureSkipVerify: mode < verifyIdentity}
	if p.authorities != "" {
		text, err := os.ReadFile(p.authorities)
		if err != nil {
			return nil, fmt.Errorf("ssl-ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("ssl-ca: %s has no certificate in PEM form", p.authorities)
		}
	}
	if mode == verifyCA {
		config.VerifyConnection = func(state tls.ConnectionState) error { return verifyChain(state.PeerCertificates, config.RootCAs) }
	}
	if p.certificate != "" || p.key != "" {
		if p.certificate == "" {
			return nil, errors.New("ssl-key needs ssl-cert")
		}
		pair, err := tls.LoadX509KeyPair(p.certificate, cmp.Or(p.key, p.certificate))
		if err != nil {
			return nil, fmt.Errorf("ssl-cert and ssl-key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// verifyChain checks who signed a server's certificate, but not whom it names.
func verifyChain(chain []*x509.Certificate, authorities *x509.CertPool) error {
	options := x509.VerifyOptions{Roots: authorities, Intermediates: x509.NewCertPool()}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	if _, err := chain[0].Verify(options); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}
