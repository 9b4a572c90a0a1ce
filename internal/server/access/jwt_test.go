package access

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute/internal/engine/search"
)

const sharedSecret = "a secret that is long enough for HS256"

func sharedConfig() Config {
	return Config{JWTIssuer: "login", JWTAudience: "search", JWTSecret: sharedSecret, JWTIndexes: []string{"people"}}
}

type claims = map[string]any

// sign makes a good token but for the changes, in which nil removes a claim.
func (f *fixture) sign(algorithm jose.SignatureAlgorithm, key any, kid string, changes claims) string {
	c := claims{"iss": "login", "aud": "search", "sub": "42", "exp": f.clock.Add(48 * time.Hour).Unix()}
	maps.Copy(c, changes)
	maps.DeleteFunc(c, func(_ string, v any) bool { return v == nil })
	signer := must(jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: jose.JSONWebKey{Key: key, KeyID: kid}}, nil))
	return must(must(signer.Sign(must(json.Marshal(c)))).CompactSerialize())
}

// issuer serves a key set, or an error while it has none.
type issuer struct {
	body    atomic.Pointer[[]byte]
	fetches atomic.Int32
}

func (i *issuer) publish(keys ...any) { i.body.Store(new(must(json.Marshal(claims{"keys": keys})))) }

func newIssuer(t *testing.T) (*issuer, *fixture) {
	i := new(issuer)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		i.fetches.Add(1)
		if body := i.body.Load(); body != nil {
			_, _ = w.Write(*body)
			return
		}
		w.WriteHeader(http.StatusBadGateway)
	}))
	t.Cleanup(server.Close)
	return i, newFixture(t, Config{JWTIssuer: "login", JWTAudience: "search", JWKSURL: server.URL, JWTViewerClaim: "sub", JWTIndexes: []string{"people"}})
}

func public(key crypto.Signer, kid string) jose.JSONWebKey {
	return jose.JSONWebKey{Key: key.Public(), KeyID: kid}
}

func newKey() *ecdsa.PrivateKey { return must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

func TestClaims(t *testing.T) {
	f := newFixture(t, sharedConfig())
	sign := func(changes claims) string { return f.sign(jose.HS256, []byte(sharedSecret), "", changes) }
	now := f.clock.Unix()
	for _, tt := range []struct {
		changes claims
		says    string
	}{
		{claims{"iss": nil}, "issuer"}, {claims{"iss": "login/"}, "issuer"},
		{claims{"aud": nil}, "audience"}, {claims{"aud": []string{"mail"}}, "audience"},
		{claims{"exp": nil}, "no expiry"}, {claims{"exp": nil, "EXP": now + 99}, "no expiry"},
		{claims{"exp": now}, "expired"}, {claims{"exp": 0}, "expired"}, {claims{"exp": "soon"}, "malformed"},
		{claims{"nbf": now + 120}, "not valid yet"}, {claims{"iat": now + 120}, "not valid yet"},
		{claims{"sub": nil}, "no viewer"}, {claims{"sub": ""}, "no viewer"}, {claims{"sub": []string{"42"}}, "no viewer"},
	} {
		f.refuse(sign(tt.changes), search.Unauthorized, tt.says)
	}

	const long = json.Number("9223372036854775809")
	c := f.accept(sign(claims{"sub": long, "org": long, "aud": []string{"mail", "search"}, "nbf": now + 30, "iat": now + 30, "jti": "x"}))
	var got search.Request
	if err := c.Confine(&got); err != nil {
		t.Fatal(err)
	}
	want := search.Request{Viewer: string(long), Claims: claims{"iss": "login", "aud": []any{"mail", "search"}, "sub": long, "org": long}, Shallow: true}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(search.Request{})); diff != "" {
		t.Error(diff)
	}
	f.refuse(f.sign(jose.HS256, []byte(sharedSecret+"!"), "", nil), search.Unauthorized, "signature")
	f.refuse(f.sign(jose.ES256, newKey(), "", nil), search.Unauthorized, "algorithm ES256")
	newFixture(t, Config{}).refuse(sign(nil), search.Unauthorized, "not set up")
}

func TestAlgorithmsFitTheirKeys(t *testing.T) {
	i, f := newIssuer(t)
	r, e, d := must(rsa.GenerateKey(rand.Reader, 2048)), newKey(), ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	i.publish(
		claims{"kty": "future"}, public(r, "r"), public(e, "e"), public(d, "d"),
		jose.JSONWebKey{Key: r.Public(), KeyID: "pinned", Algorithm: "RS256"},
		jose.JSONWebKey{Key: r.Public(), KeyID: "enc", Use: "enc"},
		jose.JSONWebKey{Key: []byte(sharedSecret), KeyID: "oct"},
	)
	good := f.sign(jose.RS256, r, "pinned", nil)
	for _, token := range []string{good, f.sign(jose.PS384, r, "r", nil), f.sign(jose.ES256, e, "e", nil), f.sign(jose.EdDSA, d, "d", nil), f.sign(jose.ES256, e, "", nil)} {
		f.accept(token)
	}
	parts, other := strings.Split(good, "."), strings.Split(f.sign(jose.RS256, r, "pinned", claims{"sub": "7"}), ".")
	for token, says := range map[string]string{
		f.sign(jose.PS256, r, "pinned", nil):                                                  "signature",
		f.sign(jose.RS256, r, "enc", nil):                                                     "signature",
		f.sign(jose.RS256, r, "e", nil):                                                       "signature",
		f.sign(jose.ES256, newKey(), "e", nil):                                                "signature",
		parts[0] + "." + other[1] + "." + parts[2]:                                            "signature",
		f.sign(jose.HS256, []byte(sharedSecret), "oct", nil):                                  "algorithm HS256",
		f.sign(jose.HS256, must(x509.MarshalPKIXPublicKey(r.Public())), "r", nil):             "algorithm HS256",
		base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + parts[1] + ".": "signed JWT",
		"x.y.z": "signed JWT",
	} {
		f.refuse(token, search.Unauthorized, says)
	}
}

func TestKeySetIsFetchedSparingly(t *testing.T) {
	i, f := newIssuer(t)
	wantFetches := func(n int32) {
		t.Helper()
		if got := i.fetches.Load(); got != n {
			t.Errorf("%d fetches, want %d", got, n)
		}
	}
	a, b := newKey(), newKey()
	first, second := f.sign(jose.ES256, a, "a", nil), f.sign(jose.ES256, b, "b", nil)
	wantFetches(0)
	i.publish(public(a, "a"))
	for range 5 {
		f.accept(first)
		f.refuse(second, search.Unauthorized, "signature")
	}
	wantFetches(1)

	i.publish(public(a, "a"), public(b, "b"))
	f.wait(jwksMinInterval)
	f.accept(second)
	i.publish(public(b, "b"))
	f.wait(jwksMaxAge - 1)
	f.accept(first)
	wantFetches(2)
	f.wait(1)
	f.refuse(first, search.Unauthorized, "signature")
	wantFetches(3)

	i.body.Store(nil)
	f.wait(jwksGrace - 1)
	f.accept(second)
	f.refuse(first, search.Unavailable, "502")
	f.wait(1)
	f.refuse(second, search.Unavailable, "502")
	wantFetches(4)

	for body, says := range map[string]string{"<html>": "JSON", `{"issuer":"login"}`: "jwks_uri"} {
		i.body.Store(new([]byte(body)))
		f.wait(jwksMinInterval)
		f.refuse(second, search.Unavailable, says)
	}
}

func TestSecretMayEndItsLine(t *testing.T) {
	for _, end := range []string{"\n", "\r\n"} {
		c := sharedConfig()
		c.JWTSecret += end
		f := newFixture(t, c)
		f.accept(f.sign(jose.HS256, []byte(sharedSecret), "", nil))
	}
}
