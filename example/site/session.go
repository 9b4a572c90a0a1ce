package main

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	sessionCookie   = "example_session"
	sessionLifetime = 12 * time.Hour
)

var errSignedOut = errors.New("nobody is signed in")

// member is someone who has signed in.
type member struct {
	ID   int64
	Name string
}

// membersOnly sends visitors to the login page.
func (s *site) membersOnly(handler func(http.ResponseWriter, *http.Request, *member)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		viewer, err := s.signedInMember(r)
		switch {
		case errors.Is(err, errSignedOut):
			http.Redirect(w, r, "/login", http.StatusSeeOther)
		case err != nil:
			serverError(w, err)
		default:
			handler(w, r, viewer)
		}
	}
}

func (s *site) signedInMember(r *http.Request) (*member, error) {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return nil, errSignedOut
	}
	const query = `
		SELECT u.id, u.name FROM sessions s JOIN users u ON u.id = s.user_id
		WHERE s.token_hash = $1 AND s.expires_at > now() AND u.deleted_at IS NULL`
	var m member
	err = s.db.QueryRow(r.Context(), query, hashOf(cookie.Value)).Scan(&m.ID, &m.Name)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, errSignedOut
	}
	if err != nil {
		return nil, err
	}
	return &m, nil
}

func (s *site) startSession(w http.ResponseWriter, r *http.Request, memberID int64) error {
	token := rand.Text()
	const insert = `INSERT INTO sessions (token_hash, user_id, expires_at) VALUES ($1, $2, $3)`
	if _, err := s.db.Exec(r.Context(), insert, hashOf(token), memberID, time.Now().Add(sessionLifetime)); err != nil {
		return err
	}
	setSessionCookie(w, token, int(sessionLifetime.Seconds()))
	return nil
}

// endSession also clears away the sessions that have expired.
func (s *site) endSession(w http.ResponseWriter, r *http.Request) error {
	cookie, err := r.Cookie(sessionCookie)
	if errors.Is(err, http.ErrNoCookie) {
		return nil
	}
	setSessionCookie(w, "", -1)
	_, err = s.db.Exec(r.Context(), `DELETE FROM sessions WHERE token_hash = $1 OR expires_at < now()`, hashOf(cookie.Value))
	return err
}

func setSessionCookie(w http.ResponseWriter, token string, maxAge int) {
	http.SetCookie(w, &http.Cookie{
		Name:     sessionCookie,
		Value:    token,
		Path:     "/",
		MaxAge:   maxAge,
		HttpOnly: true,
		Secure:   !*plainHTTP,
		SameSite: http.SameSiteLaxMode,
	})
}

// hashOf is what the database keeps of a session's token, so that a copy of the database signs nobody in.
func hashOf(token string) []byte {
	hash := sha256.Sum256([]byte(token))
	return hash[:]
}
