package main

import (
	"bytes"
	"embed"
	"html/template"
	"log"
	"net/http"
)

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.ParseFS(templateFiles, "templates/*.html"))

// render sends a page. The viewer is nil if nobody is signed in.
func render(w http.ResponseWriter, status int, name string, viewer *member, page any) {
	var html bytes.Buffer
	if err := templates.ExecuteTemplate(&html, name, map[string]any{"Viewer": viewer, "Page": page}); err != nil {
		serverError(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	// Each page is for one member, and must not come back from a cache after they sign out.
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // fails only if the browser has gone
}

func serverError(w http.ResponseWriter, err error) {
	log.Print(err)
	http.Error(w, "Something went wrong. Please try again.", http.StatusInternalServerError)
}
