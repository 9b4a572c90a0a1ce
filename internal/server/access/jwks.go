package access

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/tsute-search/tsute/internal/engine/search"
)

const (
	// jwksMaxAge bounds how long a withdrawn key goes on working, and jwksGrace
	// does so while the issuer cannot be reached.
	jwksMaxAge = 10 * time.Minute
	jwksGrace  = time.Hour
	// jwksMinInterval bounds how often tokens with unknown keys can cause a fetch.
	jwksMinInterval = 5 * time.Second
	maxJWKSBytes    = 1 << 20
)

// jwksClient follows no redirect, which could lead away from HTTPS.
var jwksClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// keySet holds an issuer's public signing keys.
type keySet []jose.JSONWebKey

// publishedKeys returns the issuer's keys that match a token's header. If no cached
// key does, it fetches the keys again, since the issuer may have a new one.
func (g *Gate) publishedKeys(ctx context.Context, h jose.Header) ([]any, error) {
	set, err := g.jwks.get(ctx, g.now, jwksMaxAge)
	if err != nil {
		set, _ = g.jwks.get(ctx, g.now, jwksGrace) // if this fails too, the last get reports it
	}
	if keys := set.matching(h); len(keys) > 0 {
		return keys, nil
	}
	if set, err = g.jwks.get(ctx, g.now, 0); err != nil {
		return nil, search.Errorf(search.Unavailable, "the JWT issuer's keys cannot be fetched: %w", err)
	}
	return set.matching(h), nil
}

func (s keySet) matching(h jose.Header) (keys []any) {
	for _, k := range s {
		if (h.KeyID == "" || k.KeyID == h.KeyID) && (k.Algorithm == "" || k.Algorithm == h.Algorithm) {
			keys = append(keys, k.Key)
		}
	}
	return keys
}

func fetchKeySet(ctx context.Context, url string) (keySet, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := jwksClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the JWKS URL answers %s", response.Status)
	}
	var document struct{ Keys []json.RawMessage }
	if err := json.NewDecoder(io.LimitReader(response.Body, maxJWKSBytes)).Decode(&document); err != nil {
		return nil, fmt.Errorf("the JWKS URL does not give a key set in JSON of at most %d MB: %w", maxJWKSBytes>>20, err)
	}
	if document.Keys == nil {
		return nil, errors.New(`the JWKS URL gives no "keys"; it should be the jwks_uri of the issuer's OpenID configuration`)
	}
	var set keySet
	for _, text := range document.Keys {
		// RFC 7517 has a reader pass over the keys that it does not understand.
		var k jose.JSONWebKey
		if k.UnmarshalJSON(text) == nil && k.IsPublic() && (k.Use == "" || k.Use == "sig") {
			set = append(set, k)
		}
	}
	return set, nil
}
