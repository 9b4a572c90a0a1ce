package access

import (
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tsute-search/tsute/internal/engine/search"
)

func (f *fixture) createKey() string {
	return must(CreateKey(f.t.Context(), f.folder, "web", Grant{[]string{"people"}, []Scope{Read}}))
}

func TestOnlyTheWholeSecretOpens(t *testing.T) {
	f := newFixture(t, Config{})
	secret, other := f.createKey(), f.createKey()
	if c := f.accept(secret); c.Kind != KindKey || c.KeyID != IDOf(secret) {
		t.Errorf("got %+v", c)
	}
	named, random := secret[:len(keyPrefix)+idLength+1], secret[len(keyPrefix)+idLength+1:]
	for _, token := range []string{named, secret[:len(secret)-1], secret + "A", keyPrefix + IDOf(other) + "_" + random, keyPrefix} {
		f.refuse(token, search.Unauthorized, "unknown")
	}
	if kept := must(os.ReadFile(f.folder.Path(RulesKey))); strings.Contains(string(kept), random) {
		t.Errorf("the store holds the secret: %s", kept)
	}
}

func TestRotationOverlaps(t *testing.T) {
	f := newFixture(t, Config{})
	old := f.createKey()
	next, expires, err := RotateKey(t.Context(), f.folder, IDOf(old), time.Hour)
	if err != nil || expires.Sub(f.clock).Round(time.Hour) != time.Hour {
		t.Fatal(expires, err)
	}
	if _, again, err := RotateKey(t.Context(), f.folder, IDOf(old), 9*time.Hour); err != nil || !again.Equal(expires) {
		t.Errorf("a second rotation moved the expiry from %v to %v: %v", expires, again, err)
	}
	f.clock = expires.Add(-time.Millisecond)
	f.accept(old)
	f.clock = expires
	f.refuse(old, search.Unauthorized, "expired")
	if g := f.accept(next).grant; !g.allows(Read, "people") || g.allows(Write, "people") || g.allows(Read, "staff") {
		t.Errorf("the new key has %+v", g)
	}
}

func TestAnExpiredKeyIsNoLikelyReader(t *testing.T) {
	f := newFixture(t, Config{})
	old := f.createKey()
	_, expires, err := RotateKey(t.Context(), f.folder, IDOf(old), time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	f.accept(old)
	f.wait(rulesMaxAge)
	if !f.LikelyReader(old, "people") || f.LikelyReader(old, "staff") {
		t.Error("before it expires, the key should be a likely reader of its own index alone")
	}
	f.clock = expires
	if f.LikelyReader(old, "people") {
		t.Error("an expired key can have the store read")
	}
}

func TestChangesReachAGateWithFewReads(t *testing.T) {
	f := newFixture(t, Config{})
	for range 10 {
		f.refuse(keyPrefix+"none", search.Unauthorized, "unknown")
	}
	secret := f.createKey()
	f.wait(rulesMinInterval)
	f.accept(secret)
	if err := RevokeKey(t.Context(), f.folder, IDOf(secret)); err != nil {
		t.Fatal(err)
	}
	f.wait(rulesMaxAge - 1)
	f.accept(secret)
	f.wait(1)
	f.refuse(secret, search.Unauthorized, "revoked")
	if f.reads != 3 {
		t.Errorf("the store was read %d times, want 3", f.reads)
	}
}

func TestUnreadableRulesLetNobodyIn(t *testing.T) {
	f := newFixture(t, Config{})
	secret := f.createKey()
	if err := SetPublic(t.Context(), f.folder, "people", true); err != nil {
		t.Fatal(err)
	}
	f.accept(secret)
	f.outage = errors.New("the store is down")
	f.wait(rulesMaxAge)
	f.refuse(secret, search.Unavailable, "down")
	if _, err := f.Admit(t.Context(), Caller{Kind: KindPublic}, Read, "people"); !errors.Is(err, f.outage) {
		t.Errorf("the public got %v", err)
	}
	f.outage = nil
	f.wait(rulesMinInterval)
	f.accept(secret)
	if _, err := f.Admit(t.Context(), Caller{Kind: KindPublic}, Write, "people"); !errors.Is(err, ErrNoCredentials) {
		t.Errorf("writing to a public index got %v", err)
	}

	for text, says := range map[string]string{`{"version":1,`: "damaged", `{"version":2}`: "too new", `{"version":1,"keys":[{"networks":[]}]}`: "too new"} {
		if err := os.WriteFile(f.folder.Path(RulesKey), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		f.wait(rulesMaxAge)
		f.refuse(secret, search.Unavailable, says)
		if SetPublic(t.Context(), f.folder, "people", true) == nil {
			t.Errorf("%s was overwritten", text)
		}
	}
}

func TestRacingWritersLoseNoKey(t *testing.T) {
	f := newFixture(t, Config{})
	secrets := make([]string, 12)
	var wg sync.WaitGroup
	for i := range secrets {
		wg.Go(func() { secrets[i] = f.createKey() })
	}
	wg.Wait()
	for _, secret := range secrets {
		f.accept(secret)
	}
}
