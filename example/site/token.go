package main

import (
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

// tokenLifetime is short because a token cannot be revoked. The browser fetches a new one when it expires.
const tokenLifetime = 5 * time.Minute

// searchToken is the token route. It gives the browser a token that searches as the signed-in member.
func (s *site) searchToken(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	viewer, err := s.signedInMember(r)
	if errors.Is(err, errSignedOut) {
		http.Error(w, "Nobody is signed in.", http.StatusUnauthorized)
		return
	}
	if err != nil {
		serverError(w, err)
		return
	}
	token, err := s.tokens.sign(viewer.ID)
	if err != nil {
		serverError(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]string{"token": token}) // fails only if the browser has gone
}

// tokenSigner makes the JWTs that tell tsute who is searching.
type tokenSigner struct {
	issuer, audience string
	signer           jose.Signer
}

func newTokenSigner(issuer, audience, secret string) (*tokenSigner, error) {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.HS256, Key: []byte(secret)}, nil)
	if err != nil {
		return nil, err
	}
	return &tokenSigner{issuer: issuer, audience: audience, signer: signer}, nil
}

func (t *tokenSigner) sign(memberID int64) (string, error) {
	claims := jwt.Claims{
		Issuer:   t.issuer,
		Audience: jwt.Audience{t.audience},
		Subject:  strconv.FormatInt(memberID, 10),
		Expiry:   jwt.NewNumericDate(time.Now().Add(tokenLifetime)),
	}
	return jwt.Signed(t.signer).Claims(claims).Serialize()
}
