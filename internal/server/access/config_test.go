package access

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestFromEnv(t *testing.T) {
	for name, value := range map[string]string{
		EnvJWTIssuer: "login", EnvJWTAudience: "search", EnvJWKSURL: "https://login.example/keys", EnvJWTSecret: sharedSecret,
		EnvJWTViewerClaim: "member", EnvJWTIndexes: "people, staff,", EnvOrigins: "https://app.example/,https://*.app.example,http://[::1]:3000",
	} {
		t.Setenv(name, value)
	}
	want := Config{
		JWTIssuer: "login", JWTAudience: "search", JWKSURL: "https://login.example/keys", JWTSecret: sharedSecret,
		JWTViewerClaim: "member", JWTIndexes: []string{"people", "staff"}, Origins: []string{"https://app.example/", "https://*.app.example", "http://[::1]:3000"},
	}
	if diff := cmp.Diff(want, FromEnv()); diff != "" {
		t.Error(diff)
	}
	if err := want.Check(); err != nil {
		t.Error(err)
	}
}

func TestBadConfigs(t *testing.T) {
	for says, change := range map[string]func(*Config){
		"issuer":        func(c *Config) { c.JWTIssuer = "" },
		"audience":      func(c *Config) { c.JWTAudience = "" },
		"JWKS URL":      func(c *Config) { c.JWTSecret = "" },
		"32 bytes":      func(c *Config) { c.JWTSecret = sharedSecret[:31] },
		"at least":      func(c *Config) { c.JWTSecret = sharedSecret[:31] + "\n" },
		"PEM":           func(c *Config) { c.JWTSecret = "-----BEGIN PUBLIC KEY-----" + sharedSecret },
		"https://":      func(c *Config) { c.JWKSURL = "http://login.example/keys" },
		"index name":    func(c *Config) { c.JWTIndexes = []string{"a/b"} },
		"* for all":     func(c *Config) { c.JWTIndexes = nil },
		"viewer's id":   func(c *Config) { c.JWKSURL = "https://login.example/keys" },
		"shared secret": func(c *Config) { *c = Config{JWTViewerClaim: "member"} },
		"no path":       func(c *Config) { c.Origins = []string{"https://app.example/search"} },
		"not an origin": func(c *Config) { c.Origins = []string{"https://*app.example"} },
	} {
		c := sharedConfig()
		change(&c)
		if _, err := New(t.Context(), nil, c); err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), sharedSecret[:31]) {
			t.Errorf("got %v, want %q and no secret", err, says)
		}
	}
}
