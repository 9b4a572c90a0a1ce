package api

import (
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
)

func TestRightsGoByTheNameAskedFor(t *testing.T) {
	s := newRealSite(t)
	s.headers["live"] = "Bearer " + must(access.CreateKey(t.Context(), s.folder, "", access.Grant{Indexes: []string{"live"}, Scopes: []access.Scope{access.Read}}))
	// Viewer 42, whom the JWT names, is served by people; a request without a viewer by open.
	must(catalog.SetAlias(t.Context(), s.folder, "split", shardfmt.Shares{{Index: "open", Percent: 50}, {Index: "people", Percent: 50}}, nil))
	for _, c := range []struct {
		kind, line  string
		status      int
		says, lacks string
	}{
		{"live", "/live/search", 200, `"index":"people","generation":"people:1"`, "open"},
		{"live", "/live", 200, `"shares":[{"index":"people","percent":100},{"index":"open","percent":0}]`, "error"},
		{"live", "", 200, `"name":"live","alias_of":"people"`, `"name":"people"`},
		{"live", "/people/search", 403, "may not read", "hits"},
		{"key", "/live/search", 403, "may not read", "hits"},
		{"none", "/split/search", 401, "credentials", "hits"},
		{"jwt", "/split/search", 200, `"index":"people"`, "score"},
		{"jwt", "/split", 200, `"alias_of":"people"`, "shares"},
		{"jwt", "/split?viewer=1", 403, "own viewer", "alias_of"},
		{"all", "/split", 200, `"alias_of":"open"`, "error"},
		{"all", "/split?viewer=42", 200, `"alias_of":"people"`, "error"},
	} {
		w := s.send(c.kind, "GET /v1/indexes"+c.line)
		if body := w.Body.String(); w.Code != c.status || !strings.Contains(body, c.says) || strings.Contains(body, c.lacks) {
			t.Errorf("%+v: got %d %s", c, w.Code, body)
		}
	}
}
