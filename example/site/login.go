package main

import (
	"context"
	"errors"
	"net/http"

	"github.com/jackc/pgx/v5"
	"golang.org/x/crypto/bcrypt"
)

// decoyHash is checked for an unknown email address, so that the time taken does not show who is a member.
const decoyHash = "$2a$10$Zx0mJc1nVq8uT3yBd6kWHeR5aLs9pGf2oXi7EtN4wCjYh0UvKbQrS"

var errWrongLogin = errors.New("wrong email address or password")

type loginPage struct {
	Email  string
	Failed bool
}

func (s *site) showLogin(w http.ResponseWriter, _ *http.Request) {
	render(w, http.StatusOK, "login.html", nil, loginPage{})
}

func (s *site) signIn(w http.ResponseWriter, r *http.Request) {
	email := r.PostFormValue("email")
	memberID, err := s.checkPassword(r.Context(), email, r.PostFormValue("password"))
	if errors.Is(err, errWrongLogin) {
		render(w, http.StatusOK, "login.html", nil, loginPage{Email: email, Failed: true})
		return
	}
	if err != nil {
		serverError(w, err)
		return
	}
	if err := s.startSession(w, r, memberID); err != nil {
		serverError(w, err)
		return
	}
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func (s *site) signOut(w http.ResponseWriter, r *http.Request) {
	if err := s.endSession(w, r); err != nil {
		serverError(w, err)
		return
	}
	http.Redirect(w, r, "/login", http.StatusSeeOther)
}

func (s *site) checkPassword(ctx context.Context, email, password string) (memberID int64, err error) {
	const query = `
		SELECT id, password_hash FROM users
		WHERE email = lower($1) AND password_hash IS NOT NULL AND deleted_at IS NULL`
	var hash string
	err = s.db.QueryRow(ctx, query, email).Scan(&memberID, &hash)
	if errors.Is(err, pgx.ErrNoRows) {
		_ = bcrypt.CompareHashAndPassword([]byte(decoyHash), []byte(password))
		return 0, errWrongLogin
	}
	if err != nil {
		return 0, err
	}
	if bcrypt.CompareHashAndPassword([]byte(hash), []byte(password)) != nil {
		return 0, errWrongLogin
	}
	return memberID, nil
}
