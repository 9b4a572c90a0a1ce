package main

import (
	"net/http"
	"strconv"

	"github.com/jackc/pgx/v5"
)

type company struct {
	ID   int64
	Name string
}

type profilePage struct {
	Companies []company
	// CompanyID is 0 for no company.
	CompanyID int64
	Private   bool
	Saved     bool
}

func (s *site) showProfile(w http.ResponseWriter, r *http.Request, viewer *member) {
	page := profilePage{Saved: r.URL.Query().Has("saved")}
	const query = `SELECT coalesce(company_id, 0), private FROM users WHERE id = $1`
	err := s.db.QueryRow(r.Context(), query, viewer.ID).Scan(&page.CompanyID, &page.Private)
	if err != nil {
		serverError(w, err)
		return
	}
	rows, _ := s.db.Query(r.Context(), `SELECT id, name FROM companies ORDER BY name`) // CollectRows reports the error
	page.Companies, err = pgx.CollectRows(rows, pgx.RowToStructByPos[company])
	if err != nil {
		serverError(w, err)
		return
	}
	render(w, http.StatusOK, "profile.html", viewer, page)
}

// saveProfile writes only to PostgreSQL. tsute learns of the change from the replication log.
func (s *site) saveProfile(w http.ResponseWriter, r *http.Request, viewer *member) {
	companyID, err := strconv.ParseInt(r.PostFormValue("company"), 10, 64)
	if err != nil {
		http.Error(w, "Choose a company from the list.", http.StatusBadRequest)
		return
	}
	private := r.PostForm.Has("private")
	const update = `UPDATE users SET company_id = (SELECT id FROM companies WHERE id = $1), private = $2 WHERE id = $3`
	if _, err := s.db.Exec(r.Context(), update, companyID, private, viewer.ID); err != nil {
		serverError(w, err)
		return
	}
	http.Redirect(w, r, "/profile?saved", http.StatusSeeOther)
}
