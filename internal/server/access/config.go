package access

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"strings"
)

// The environment variables that FromEnv reads.
const (
	EnvJWTIssuer      = "TSUTE_JWT_ISSUER"
	EnvJWTAudience    = "TSUTE_JWT_AUDIENCE"
	EnvJWKSURL        = "TSUTE_JWT_JWKS_URL"
	EnvJWTSecret      = "TSUTE_JWT_SECRET"
	EnvJWTIndexes     = "TSUTE_JWT_INDEXES"
	EnvJWTViewerClaim = "TSUTE_JWT_VIEWER_CLAIM"
	EnvOrigins        = "TSUTE_CORS_ORIGINS"
)

// EnvJWTSecretFile names a file that holds the secret, which is how Docker and systemd hand secrets over.
const EnvJWTSecretFile = "TSUTE_JWT_SECRET_FILE"

// minSecretBytes is what RFC 7518 asks of a key for HS256.
const minSecretBytes = 32

// Config holds the settings that are not kept in the store. Its zero value
// accepts no JWT and no other origin.
type Config struct {
	// JWTIssuer and JWTAudience are what a token's iss and aud must say. A token
	// without aud names its audience in client_id or azp.
	JWTIssuer, JWTAudience string
	// JWKSURL is where the issuer publishes its public keys.
	JWKSURL string
	// JWTSecret verifies tokens that are signed with HMAC.
	JWTSecret string
	// JWTIndexes are those that a token may read, or "*" for all.
	JWTIndexes []string
	// JWTViewerClaim names the claim that holds the viewer's id. It is required
	// with a JWKSURL, and is otherwise sub by default.
	JWTViewerClaim string
	// Origins are the sites whose pages may call the API.
	Origins []string
}

// FromEnv reads a Config from the environment. New checks it.
func FromEnv() Config {
	list := func(name string) []string { return strings.Fields(strings.ReplaceAll(os.Getenv(name), ",", " ")) }
	return Config{
		JWTIssuer:      os.Getenv(EnvJWTIssuer),
		JWTAudience:    os.Getenv(EnvJWTAudience),
		JWKSURL:        os.Getenv(EnvJWKSURL),
		JWTSecret:      os.Getenv(EnvJWTSecret),
		JWTIndexes:     list(EnvJWTIndexes),
		JWTViewerClaim: os.Getenv(EnvJWTViewerClaim),
		Origins:        list(EnvOrigins),
	}
}

// ReadSecretFile sets a secret that is missing from the file that EnvJWTSecretFile names, if any.
func (c *Config) ReadSecretFile() error {
	path := os.Getenv(EnvJWTSecretFile)
	if c.JWTSecret != "" || path == "" {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		// The path is left out, since the secret itself may have been given by mistake.
		return fmt.Errorf("reading the file that %s names: %w", EnvJWTSecretFile, errors.Unwrap(err))
	}
	if len(text) == 0 {
		return fmt.Errorf("the file that %s names is empty", EnvJWTSecretFile)
	}
	c.JWTSecret = string(text)
	return nil
}

// AcceptsJWT reports whether there is anything to verify a token with.
func (c Config) AcceptsJWT() bool { return c.JWKSURL != "" || c.JWTSecret != "" }

func (c Config) viewerClaim() string { return cmp.Or(c.JWTViewerClaim, "sub") }

// secret returns JWTSecret without the line ending that a file or an editor adds.
func (c Config) secret() string { return strings.TrimRight(c.JWTSecret, "\r\n") }

var originForm = regexp.MustCompile(`(?i)^(\*|[a-z][a-z0-9+.-]*://((\*\.)?[a-z0-9_.-]+|\[[0-9a-f:]+\])(:\d+)?/?)$`)

// Check names the first setting that is wrong or missing.
func (c Config) Check() error {
	for _, origin := range c.Origins {
		if !originForm.MatchString(origin) {
			return fmt.Errorf("%q is not an origin: give a scheme and a host with no path, such as https://app.example.com", origin)
		}
	}
	if !c.hasJWTSetting() {
		return nil
	}
	if err := c.checkTokenSettings(); err != nil {
		return err
	}
	if len(c.JWTIndexes) == 0 {
		return fmt.Errorf("accepting JWTs needs the indexes that they may read, or * for all (%s)", EnvJWTIndexes)
	}
	return checkIndexes(c.JWTIndexes)
}

func (c Config) hasJWTSetting() bool {
	return c.AcceptsJWT() || c.JWTIssuer != "" || c.JWTAudience != "" || c.JWTViewerClaim != "" || len(c.JWTIndexes) > 0
}

// checkTokenSettings checks what signing and verifying have in common.
func (c Config) checkTokenSettings() error {
	switch {
	case !c.AcceptsJWT():
		return fmt.Errorf("verifying JWTs needs a JWKS URL (%s) or a shared secret (%s)", EnvJWKSURL, EnvJWTSecret)
	case c.JWTIssuer == "":
		return fmt.Errorf("verifying JWTs needs their issuer (%s)", EnvJWTIssuer)
	case c.JWTAudience == "":
		return fmt.Errorf("verifying JWTs needs their audience (%s)", EnvJWTAudience)
	case c.JWTSecret != "" && len(c.secret()) < minSecretBytes:
		return fmt.Errorf("the JWT secret must have at least %d bytes, since any token lets a short one be guessed", minSecretBytes)
	case strings.Contains(c.JWTSecret, "-----BEGIN"):
		return errors.New("the JWT secret is a PEM key, not a shared secret; give public keys by a JWKS URL")
	case c.JWKSURL != "" && !isSecureURL(c.JWKSURL):
		return errors.New("the JWKS URL must begin with https://, or with http:// for a loopback address")
	case c.JWKSURL != "" && c.JWTViewerClaim == "":
		return fmt.Errorf("a JWKS URL needs the name of the claim that holds the viewer's id (%s): "+
			"an issuer's sub is often not the id in your documents, and blocks would then not apply", EnvJWTViewerClaim)
	}
	return nil
}

func isSecureURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http" && IsLoopback(u.Hostname()))
}

// IsLoopback reports whether host, a name or an IP address without a port,
// means this machine whatever DNS says.
func IsLoopback(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback()
	}
	return strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
}
