package access

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/go-jose/go-jose/v4"
)

// Mint signs a JWT with the shared secret, for a gate that has the same settings.
func (c Config) Mint(viewer string, claims map[string]any, lifetime time.Duration) (string, error) {
	if c.JWTSecret == "" {
		return "", fmt.Errorf("signing a JWT needs the server's shared secret in %s", EnvJWTSecret)
	}
	if err := c.checkTokenSettings(); err != nil {
		return "", err
	}
	switch {
	case viewer == "":
		return "", errors.New("a JWT needs a viewer")
	case lifetime < time.Second:
		return "", errors.New("a JWT's lifetime must be at least a second")
	}
	now := time.Now()
	all := map[string]any{"iss": c.JWTIssuer, "aud": c.JWTAudience, "iat": now.Unix(), "exp": now.Add(lifetime).Unix()}
	all[c.viewerClaim()] = viewer
	for name, value := range claims {
		if _, taken := all[name]; taken {
			return "", fmt.Errorf("the claims may not include %q: iss, aud, %s, iat and exp come from the issuer, audience, viewer and lifetime", name, c.viewerClaim())
		}
		all[name] = value
	}
	payload, err := json.Marshal(all) // the library's own encoder would quote a json.Number
	if err != nil {
		return "", err
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.HS256, Key: []byte(c.secret())}, new(jose.SignerOptions).WithType("JWT"))
	if err != nil {
		return "", err
	}
	signed, err := signer.Sign(payload)
	if err != nil {
		return "", err
	}
	return signed.CompactSerialize()
}
