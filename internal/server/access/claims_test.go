package access

import (
	"encoding/json"
	"testing"

	"github.com/go-jose/go-jose/v4"

	"github.com/tsute-search/tsute/internal/engine/search"
)

func TestAudiences(t *testing.T) {
	f := newFixture(t, sharedConfig())
	sign := func(changes claims) string { return f.sign(jose.HS256, []byte(sharedSecret), "", changes) }
	for _, changes := range []claims{
		{"azp": "app", "client_id": "app"},
		{"aud": nil, "client_id": "search"},
		{"aud": nil, "azp": "search"},
		{"aud": nil, "azp": "search", "client_id": "search"},
	} {
		f.accept(sign(changes))
	}
	for _, changes := range []claims{
		{"aud": "mail", "client_id": "search"},
		{"aud": []string{"mail"}, "azp": "search"},
		{"aud": []string{}, "azp": "search"},
		{"aud": "", "azp": "search"},
		{"aud": nil, "client_id": "mail"},
		{"aud": nil, "azp": "mail"},
		{"aud": nil, "azp": "search", "client_id": "mail"},
		{"aud": nil, "azp": "mail", "client_id": "search"},
		{"aud": nil, "azp": []string{"search"}},
		{"aud": nil, "AUD": "search"},
	} {
		f.refuse(sign(changes), search.Unauthorized, "audience")
	}
}

func TestTheViewerIsOneClaim(t *testing.T) {
	const url, long = "https://example.com/app", "9223372036854775809"
	for _, tt := range []struct {
		name   string
		claims claims
		viewer string // empty if the token is refused
	}{
		{"member", claims{"member": "007"}, "007"},
		{"member", claims{"member": "7", "sub": nil}, "7"},
		{"member", claims{"member": json.Number(long)}, long},
		{"custom:id", claims{"custom:id": "7"}, "7"},
		{url, claims{url: 7}, "7"},
		{url + ".user.id", claims{url: claims{"user": claims{"id": 7}}}, "7"},
		{"app.id", claims{"app.id": "7", "app": claims{"id": "8"}}, "7"},
		{"member", nil, ""},
		{"member", claims{"Member": "7"}, ""},
		{"member", claims{"member": ""}, ""},
		{"member", claims{"member": json.RawMessage("null")}, ""},
		{"member", claims{"member": true}, ""},
		{"member", claims{"member": []string{"7"}}, ""},
		{"member", claims{"member": claims{"id": "7"}}, ""},
		{"member", claims{"member": json.Number("7.0")}, ""},
		{"member", claims{"member": json.Number("7e0")}, ""},
		{"app.id", claims{"app": "7", "id": "7"}, ""},
	} {
		config := sharedConfig()
		config.JWTViewerClaim = tt.name
		f := newFixture(t, config)
		token := f.sign(jose.HS256, []byte(sharedSecret), "", tt.claims)
		if tt.viewer == "" {
			f.refuse(token, search.Unauthorized, tt.name)
		} else if got := f.accept(token).Viewer(); got != tt.viewer {
			t.Errorf("%s of %v is %q, want %q", tt.name, tt.claims, got, tt.viewer)
		}
	}
}
