package main

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/server/access"
)

const jwtSecret = "a secret that is long enough for HS256"

func acceptJWTs(t *testing.T) {
	t.Setenv(access.EnvJWTSecret, jwtSecret+"\n")
	t.Setenv(access.EnvJWTIssuer, "login")
	t.Setenv(access.EnvJWTAudience, "search")
}

func TestTokenSaysWhatItWasGiven(t *testing.T) {
	acceptJWTs(t)
	token, _ := execute(t, 0, "token", "--viewer", "007", "--claims", `{"org": 9007199254740993}`, "--lifetime", "90s", "--jwt-audience", "other")
	payload, _ := base64.RawURLEncoding.DecodeString(strings.Split(token, ".")[1])
	wantText(t, string(payload), `"iss":"login"`, `"aud":"other"`, `"sub":"007"`, `"org":9007199254740993`)
	var times struct{ Iat, Exp int64 }
	if err := json.Unmarshal(payload, &times); err != nil || times.Exp-times.Iat != 90 {
		t.Errorf("got %s: %v", payload, err)
	}
}

func TestTokenMisuse(t *testing.T) {
	for _, tt := range []struct{ secret, flags, says string }{
		{"", "--viewer 7", access.EnvJWTSecret},
		{"hunter2", "--viewer 7", "at least 32 bytes"},
		{jwtSecret, "--viewer=", "viewer"},
		{jwtSecret, "--viewer 7 --jwt-issuer=", access.EnvJWTIssuer},
		{jwtSecret, "--viewer 7 --lifetime 0", "lifetime"},
		{jwtSecret, "--viewer 7 --claims org=a", "claims"},
		{jwtSecret, `--viewer 7 --claims {"sub":"8"}`, `may not include "sub"`},
	} {
		acceptJWTs(t)
		t.Setenv(access.EnvJWTSecret, tt.secret)
		stdout, stderr := execute(t, exitMisuse, strings.Fields("token "+tt.flags)...)
		if wantText(t, stderr, tt.says); stdout != "" || tt.secret != "" && strings.Contains(stderr, tt.secret) {
			t.Errorf("%s printed %q and %q", tt.flags, stdout, stderr)
		}
	}
}

func TestTheSecretMayBeInAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	location := guardedStore(t)
	for name, text := range map[string]string{"secret": jwtSecret + "\n", "empty": ""} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv(access.EnvJWTSecretFile, "empty") // the plain variable wins
	fromVariable, _ := execute(t, 0, "token", "--viewer", "42")
	t.Setenv(access.EnvJWTSecret, "")
	t.Setenv(access.EnvJWTSecretFile, "secret")
	fromFile, _ := execute(t, 0, "token", "--viewer", "42")
	send := serveFront(t, location)
	for _, token := range []string{fromVariable, fromFile} {
		if r := send("Bearer "+strings.TrimSpace(token), "GET "+findPeople); r.status != http.StatusOK {
			t.Errorf("a token gets %d", r.status)
		}
	}

	for _, path := range []string{"empty", jwtSecret} {
		t.Setenv(access.EnvJWTSecretFile, path)
		for _, args := range [][]string{{"token", "--viewer", "42"}, {"serve", "--store", location, "--listen", "127.0.0.1:0"}} {
			_, stderr := execute(t, exitMisuse, args...)
			if wantText(t, stderr, access.EnvJWTSecretFile); strings.Contains(stderr, jwtSecret) {
				t.Errorf("%s printed the secret", args[0])
			}
		}
	}
}

func TestTheViewerIsTheNamedClaimOnEveryFront(t *testing.T) {
	location := guardedStore(t)
	bySub, _ := execute(t, 0, "token", "--viewer", "42")
	t.Setenv(access.EnvJWTViewerClaim, "app.member")
	named, _ := execute(t, 0, "token", "--viewer", "42", "--claims", `{"sub": "7"}`)
	merger, _ := lambdaFronts(t, location)
	for name, send := range map[string]front{"serve": serveFront(t, location), "merger": merger} {
		if ids := idsOf(t, send("Bearer "+strings.TrimSpace(named), "GET "+findPeople)); ids != "[42 5 9]" {
			t.Errorf("%s: the viewer finds %s", name, ids)
		}
		if r := send("Bearer "+strings.TrimSpace(bySub), "GET "+findPeople); r.status != http.StatusUnauthorized {
			t.Errorf("%s: a token with only sub gets %d", name, r.status)
		}
	}
}
