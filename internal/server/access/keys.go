package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// A secret is tsute_ID_RANDOM. The prefix tells it from a JWT, and lets a
// scanner find one that has leaked.
const (
	keyPrefix = "tsute_"
	idLength  = 10
)

// Key is what a store knows of an API key.
type Key struct {
	ID string `json:"id"`
	// Name says what the key is for.
	Name string `json:"name,omitempty"`
	Grant
	Created time.Time `json:"created"`
	// Expires is set once the key has been rotated.
	Expires time.Time `json:"expires,omitzero"`
	// Hash needs no salt or stretching, as a secret has 128 random bits.
	Hash []byte `json:"sha256"`
}

// Expired reports whether the key has stopped working.
func (k *Key) Expired(now time.Time) bool { return !k.Expires.IsZero() && !now.Before(k.Expires) }

// IDOf returns the id within a secret. Any other text is taken for an id.
func IDOf(text string) string {
	id, _, _ := strings.Cut(strings.TrimPrefix(text, keyPrefix), "_")
	return id
}

// Check returns an error if the grant has no scope, an unknown one, or an invalid index name.
func (g Grant) Check() error {
	if len(g.Scopes) == 0 {
		return errors.New("a key needs at least one scope")
	}
	for _, scope := range g.Scopes {
		if !slices.Contains(scopes, scope) {
			return fmt.Errorf("%q is not a scope: choose from %q", scope, scopes)
		}
	}
	return checkIndexes(g.Indexes)
}

func checkIndexes(names []string) error {
	for _, name := range names {
		if err := schema.CheckName(name); err != nil && name != AllIndexes {
			return err
		}
	}
	return nil
}

// CreateKey adds a key to a store and returns its secret, which is kept nowhere.
func CreateKey(ctx context.Context, s store.Store, name string, g Grant) (secret string, err error) {
	if err := g.Check(); err != nil {
		return "", err
	}
	err = update(ctx, s, func(r *Rules) error {
		secret = r.addKey(name, g)
		return nil
	})
	return secret, err
}

// RotateKey adds a key with the name and grant of an existing one, and makes the old
// key expire within overlap. It returns the new secret and the old key's expiry.
func RotateKey(ctx context.Context, s store.Store, id string, overlap time.Duration) (secret string, expires time.Time, err error) {
	err = update(ctx, s, func(r *Rules) error {
		old := r.key(id)
		now := time.Now().UTC()
		switch {
		case old == nil:
			return noKey(s, id)
		case old.Expired(now):
			return fmt.Errorf("key %s has expired: rotate the one that replaced it, or create another", id)
		case !old.Expired(now.Add(overlap)):
			old.Expires = now.Add(overlap)
		}
		expires = old.Expires
		secret = r.addKey(old.Name, old.Grant)
		return nil
	})
	return secret, expires, err
}

// RevokeKey removes a key from a store.
func RevokeKey(ctx context.Context, s store.Store, id string) error {
	return update(ctx, s, func(r *Rules) error {
		if r.key(id) == nil {
			return noKey(s, id)
		}
		r.Keys = slices.DeleteFunc(r.Keys, func(k Key) bool { return k.ID == id })
		return nil
	})
}

func noKey(s store.Store, id string) error {
	return fmt.Errorf("%s has no key with the id %.20q; `tsute keys list` shows the ids", s, id)
}

func (r *Rules) addKey(name string, g Grant) (secret string) {
	id := strings.ToLower(rand.Text()[:idLength])
	secret = keyPrefix + id + "_" + rand.Text()
	hash := sha256.Sum256([]byte(secret))
	r.Keys = append(r.Keys, Key{ID: id, Name: name, Grant: g, Created: time.Now().UTC().Truncate(time.Second), Hash: hash[:]})
	return secret
}

func (r *Rules) key(id string) *Key {
	if i := slices.IndexFunc(r.Keys, func(k Key) bool { return k.ID == id }); i >= 0 {
		return &r.Keys[i]
	}
	return nil
}

func (r *Rules) keyWithSecret(secret string) *Key {
	hash := sha256.Sum256([]byte(secret))
	if key := r.key(IDOf(secret)); key != nil && subtle.ConstantTimeCompare(key.Hash, hash[:]) == 1 {
		return key
	}
	return nil
}
