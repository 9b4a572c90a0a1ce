package access

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/search"
)

// The two lists are kept apart so that a token cannot have a public key used as an
// HMAC secret. Of the second list, the library allows those that fit the key's type.
var (
	secretAlgorithms = []jose.SignatureAlgorithm{jose.HS256, jose.HS384, jose.HS512}
	publicAlgorithms = []jose.SignatureAlgorithm{
		jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
	}
	algorithms = slices.Concat(secretAlgorithms, publicAlgorithms)
)

func refuseJWT(why string) error {
	return search.Errorf(search.Unauthorized, "the JWT is refused: %s", why)
}

func (g *Gate) verifyJWT(ctx context.Context, text string) (Caller, error) {
	if !g.config.AcceptsJWT() {
		return Caller{}, search.Errorf(search.Unauthorized, "the token is not an API key, and this server is not set up for JWTs")
	}
	token, err := jwt.ParseSigned(text, algorithms)
	if err != nil {
		return Caller{}, search.Errorf(search.Unauthorized, "the token is neither an API key nor a signed JWT")
	}
	keys, err := g.verifiers(ctx, token.Headers[0])
	if err != nil {
		return Caller{}, err
	}
	for _, key := range keys {
		var p payload
		if token.Claims(key) != nil {
			continue
		}
		if token.UnsafeClaimsWithoutVerification(&p.registered, &p.all) != nil { // verified just above
			return Caller{}, refuseJWT("its claims are malformed")
		}
		return g.callerOf(&p)
	}
	return Caller{}, refuseJWT("its signature is not by a key that this server trusts")
}

// verifiers returns the keys that may have signed a token with this header.
func (g *Gate) verifiers(ctx context.Context, h jose.Header) ([]any, error) {
	shared := slices.Contains(secretAlgorithms, jose.SignatureAlgorithm(h.Algorithm))
	switch {
	case shared && g.config.JWTSecret != "":
		return []any{[]byte(g.config.JWTSecret)}, nil
	case !shared && g.config.JWKSURL != "":
		return g.publishedKeys(ctx, h)
	}
	return nil, refuseJWT("this server has no key for the algorithm " + h.Algorithm)
}

// clockSkew is how far an issuer's clock may run ahead. It extends no expiry.
const clockSkew = time.Minute

// payload holds a token's claims twice: the registered ones, typed so that they can be
// validated, and all of them by name, for the visibility rule.
type payload struct {
	registered struct {
		jwt.Claims
		Subject any `json:"sub"` // some issuers write a number
	}
	all exactClaims
}

// exactClaims keeps the digits of numbers, which may be long ids.
type exactClaims map[string]any

func (c *exactClaims) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode((*map[string]any)(c))
}

// callerOf checks the claims of a token whose signature is good.
func (g *Gate) callerOf(p *payload) (Caller, error) {
	now := g.now()
	err := p.registered.ValidateWithLeeway(jwt.Expected{Issuer: g.config.JWTIssuer, Time: now}, clockSkew)
	switch {
	case errors.Is(err, jwt.ErrInvalidIssuer):
		return Caller{}, refuseJWT("its issuer (iss) is not the one that this server trusts")
	case !p.isFor(g.config.JWTAudience):
		return Caller{}, refuseJWT("its audience (aud, or else client_id or azp) is not this server")
	case p.registered.Expiry == nil:
		return Caller{}, refuseJWT("it has no expiry (exp)")
	case !now.Before(p.registered.Expiry.Time()):
		return Caller{}, refuseJWT("it has expired")
	case err != nil:
		return Caller{}, refuseJWT("it is not valid yet (nbf or iat)")
	}
	// These describe the token and not the viewer, so no rule may read them.
	for _, name := range []string{"exp", "iat", "nbf", "jti"} {
		delete(p.all, name)
	}
	name := g.config.viewerClaim()
	viewer := idIn(query.FindClaim(p.all, name))
	if viewer == "" {
		return Caller{}, refuseJWT(fmt.Sprintf("it names no viewer: the claim %q must be a string or a whole number", name))
	}
	return Caller{Kind: KindJWT, grant: Grant{g.config.JWTIndexes, []Scope{Read}}, viewer: viewer, claims: p.all}, nil
}

// isFor reports whether the token was issued for an audience. Cognito and Clerk
// leave aud out, and name the application in client_id and azp. Beside an aud
// those only say who asked for the token, which may be for another service.
func (p *payload) isFor(audience string) bool {
	if _, ok := p.all["aud"]; ok {
		return p.registered.Audience.Contains(audience)
	}
	named := false
	for _, name := range []string{"client_id", "azp"} {
		value, ok := p.all[name]
		if !ok {
			continue
		}
		if value != audience {
			return false
		}
		named = true
	}
	return named
}

// idIn returns the id that a claim holds, or "" if it holds none.
func idIn(claim any) string {
	switch claim := claim.(type) {
	case string:
		return claim
	case json.Number:
		// As text, 42.0 would be a stranger to whom the blocks of 42 do not apply.
		if !strings.ContainsAny(claim.String(), ".eE") {
			return claim.String()
		}
	}
	return ""
}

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
