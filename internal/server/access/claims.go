package access

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/tsute-search/tsute/internal/engine/query"
)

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
