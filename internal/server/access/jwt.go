package access

import (
	"context"
	"slices"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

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
