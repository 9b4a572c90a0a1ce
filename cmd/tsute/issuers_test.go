package main

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/tsute-search/tsute/internal/testkit/manual"
)

// issuer is a hosted login, as its own documentation describes it.
type issuer struct {
	name      string
	jwksURL   string
	algorithm jose.SignatureAlgorithm
	// claims are those of any account, and member is what the recipe adds for the member 42.
	claims, member string
	// refused are changes to the member's claims that make the token someone else's. Null removes a claim.
	refused []string
}

var issuers = []issuer{
	{
		name: "Auth0", jwksURL: "https://example.us.auth0.com/.well-known/jwks.json", algorithm: jose.RS256,
		claims: `{"iss": "https://example.us.auth0.com/", "sub": "auth0|5f7c8ec7", "azp": "myClientId", "scope": "openid profile",
			"aud": ["https://search.example.com", "https://example.us.auth0.com/userinfo"]}`,
		member:  `{"https://example.com/member_id": 42}`,
		refused: []string{`{"aud": "myClientId"}`, `{"aud": "https://shop.example.com", "azp": "https://search.example.com"}`},
	},
	{
		name: "Cognito", jwksURL: "https://cognito-idp.us-west-2.amazonaws.com/us-west-2_example/.well-known/jwks.json", algorithm: jose.RS256,
		claims: `{"iss": "https://cognito-idp.us-west-2.amazonaws.com/us-west-2_example", "sub": "aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee",
			"client_id": "1example23456789", "token_use": "access", "scope": "aws.cognito.signin.user.admin", "cognito:groups": ["staff"],
			"auth_time": 1562190524, "jti": "a1", "origin_jti": "a0", "username": "7"}`,
		member:  `{"member_id": "42"}`,
		refused: []string{`{"client_id": "2another3456789"}`, `{"aud": "https://shop.example.com"}`},
	},
	{
		name: "Clerk", jwksURL: "https://clerk.example.com/.well-known/jwks.json", algorithm: jose.RS256,
		claims: `{"iss": "https://clerk.example.com", "sub": "user_123", "azp": "https://app.example.com", "fva": [7, -1],
			"sid": "sess_123", "v": 2, "jti": "10db7f53", "nbf": 1713158400, "o": {"id": "org_123", "rol": "admin"}}`,
		member:  `{"member_id": "42"}`,
		refused: []string{`{"azp": "https://blog.example.com"}`, `{"azp": null}`, `{"aud": "https://shop.example.com"}`},
	},
	{
		name: "Firebase", jwksURL: "https://www.googleapis.com/service_accounts/v1/jwk/securetoken@system.gserviceaccount.com", algorithm: jose.RS256,
		claims: `{"iss": "https://securetoken.google.com/example-project", "aud": "example-project", "sub": "Xk893u23", "user_id": "Xk893u23",
			"auth_time": 1623847832, "name": "7", "firebase": {"identities": {}, "sign_in_provider": "password"}}`,
		member: `{"member_id": "42"}`,
		// The same keys sign for every project.
		refused: []string{`{"aud": "other-project"}`, `{"iss": "https://securetoken.google.com/other-project"}`},
	},
	{
		name: "Supabase", jwksURL: "https://example.supabase.co/auth/v1/.well-known/jwks.json", algorithm: jose.ES256,
		claims: `{"iss": "https://example.supabase.co/auth/v1", "aud": "authenticated", "sub": "123e4567-e89b-12d3-a456-426614174000",
			"role": "authenticated", "aal": "aal1", "session_id": "s1", "email": "ann@example.com", "phone": "", "is_anonymous": false,
			"app_metadata": {"provider": "email"}, "user_metadata": {"member_id": 7}}`,
		member:  `{"app_metadata": {"provider": "email", "member_id": 42}}`,
		refused: []string{`{"aud": "anon"}`},
	},
}

// recipe is a command of docs/guides/hosted-logins.md, and the code above it.
type recipe struct {
	flags []string
	setup string
}

func readRecipes() (recipes []recipe) {
	pages := sure(manual.Read("../.."))
	page := pages[slices.IndexFunc(pages, func(p manual.Page) bool { return p.Path == "docs/guides/hosted-logins.md" })]
	for i, block := range page.Blocks {
		if flags, ok := strings.CutPrefix(block.Text, "tsute serve --store data "); ok {
			recipes = append(recipes, recipe{strings.Fields(strings.ReplaceAll(flags, "\\\n", "")), page.Blocks[i-1].Text})
		}
	}
	return recipes
}

func TestIssuerRecipes(t *testing.T) {
	recipes := readRecipes()
	if len(recipes) != len(issuers) {
		t.Fatalf("the page has %d recipes for %d issuers", len(recipes), len(issuers))
	}
	location := blockedStore(t)
	keys := map[jose.SignatureAlgorithm]crypto.Signer{
		jose.RS256: sure(rsa.GenerateKey(rand.Reader, 2048)),
		jose.ES256: sure(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)),
	}
	for i, issuer := range issuers {
		t.Run(issuer.name, func(t *testing.T) { issuer.try(t, recipes[i], location, keys[issuer.algorithm]) })
	}
}

func (i issuer) try(t *testing.T, r recipe, location string, key crypto.Signer) {
	claim := r.flags[slices.Index(r.flags, "--jwt-viewer-claim")+1]
	wantText(t, r.setup, `"`+strings.TrimPrefix(claim, "app_metadata.")+`"`)
	at := slices.Index(r.flags, i.jwksURL)
	if at < 0 {
		t.Fatalf("the recipe does not give %s", i.jwksURL)
	}
	r.flags[at] = i.publish(t, key)
	send := serveFront(t, location, r.flags...)

	// The member 42 finds their private friend 9, and not 7, who blocks them.
	if got := idsOf(t, send(i.sign(key, i.member), "GET "+findPeople)); got != "[42 5 9]" {
		t.Errorf("the member finds %s", got)
	}
	first := resultOf(t, send(i.sign(key, i.member), "GET "+findPeople+"?limit=1"))
	renewed := i.sign(key, i.member, `{"fva": [8, -1], "jti": "b2", "auth_time": 1713158400}`)
	if rest := resultOf(t, send(renewed, "GET "+findPeople+"?cursor="+first.Next)); len(rest.Hits) != 2 {
		t.Errorf("a renewed token gets %d more hits", len(rest.Hits))
	}
	if got := send(i.sign(key, i.member), "GET /v1/indexes/staff/search"); got.status != http.StatusForbidden {
		t.Errorf("another index gives %d", got.status)
	}
	refused := map[string]string{"no token": "", "no member_id": i.sign(key)}
	for _, change := range i.refused {
		refused[change] = i.sign(key, i.member, change)
	}
	for name, authorization := range refused {
		if got := send(authorization, "GET "+findPeople); got.status != http.StatusUnauthorized {
			t.Errorf("%s gets %d %s", name, got.status, got.body)
		}
	}
}

// publish serves the public key at the issuer's path on this machine, and returns that URL.
func (i issuer) publish(t *testing.T, key crypto.Signer) string {
	path := sure(url.Parse(i.jwksURL)).Path
	mux := http.NewServeMux()
	mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		public := jose.JSONWebKey{Key: key.Public(), KeyID: "1", Algorithm: string(i.algorithm), Use: "sig"}
		_ = json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{public}})
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL + path
}

// sign returns an Authorization header for the issuer's claims with some changes.
func (i issuer) sign(key crypto.Signer, changes ...string) string {
	claims := map[string]any{"iat": time.Now().Unix(), "exp": time.Now().Add(time.Hour).Unix()}
	for _, text := range append([]string{i.claims}, changes...) {
		must(json.Unmarshal([]byte(text), &claims))
	}
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	signer := sure(jose.NewSigner(jose.SigningKey{Algorithm: i.algorithm, Key: jose.JSONWebKey{Key: key, KeyID: "1"}}, nil))
	signed := sure(signer.Sign(sure(json.Marshal(claims))))
	return "Bearer " + sure(signed.CompactSerialize())
}
