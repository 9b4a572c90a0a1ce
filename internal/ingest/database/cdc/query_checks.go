package cdc

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
)

var (
	// clockPattern matches what gives the present time. With one argument, age counts from today.
	clockPattern = regexp.MustCompile(`(?i)\b(?:(?:now|curdate|curtime|sysdate|(?:clock|statement|transaction)_timestamp)\s*\(|` +
		`(?:current_(?:date|time|timestamp)|localtime(?:stamp)?|utc_(?:date|time|timestamp))\b|unix_timestamp\s*\(\s*\)|age\s*\([^(),]*\))`)
	limitPattern = regexp.MustCompile(`(?i)\b(?:LIMIT|OFFSET|FETCH\s+(?:FIRST|NEXT))\s+\d+`)
	// innerPattern matches parentheses that have no others inside.
	innerPattern = regexp.MustCompile(`\([^()]*\)`)
	// sameIDPattern matches what can give two tables the same ids: a join of id to id, or a union.
	sameIDPattern = regexp.MustCompile(`(?i)\bid\W?\s*(?:=|(?:NOT\s+)?IN\s*\(\s*SELECT)\s*(?:\W?\w+\W?\.)*\W?id\b|\bUSING\s*\(\W?id\b|\bUNION\b`)
)

// Check refuses the mistakes that show in the text of a source, and that no server would notice.
// With each of them the index would drift from a build with no sign of a fault.
func (p *Plan) Check() error {
	for _, part := range []struct{ name, text string }{
		{"the query of the documents", p.Docs.Query}, {"the condition on the edges", p.Edges.Where}, {"the condition on the blocks", p.Blocks.Where},
	} {
		if found := p.findClock(part.text); found != "" {
			return changelog.Fatalf("%s depends on the present time, as in %q, and no row changes when time passes; "+
				"index the time itself and compare it in a filter, or have the application change the row when it is due", part.name, found)
		}
	}
	if p.protocol == database.MongoDB {
		return nil
	}
	if found := limitPattern.FindString(outermost(p.bareSQL(p.Docs.Query))); found != "" {
		return changelog.Fatalf("the query of the documents has %s, under which one changed row can touch any document; take that out", found)
	}
	return p.checkOwnIDs()
}

func (p *Plan) findClock(text string) string {
	if p.protocol != database.MongoDB {
		return clockPattern.FindString(p.bareSQL(text))
	}
	// MongoDB's $rand is allowed. The index keeps what it gave when the document was last touched.
	if strings.Contains(text, `"$$NOW"`) {
		return "$$NOW"
	}
	return ""
}

// bareSQL returns SQL without its strings, quoted names and comments.
func (p *Plan) bareSQL(sql string) string {
	return parameterPatterns[p.protocol].ReplaceAllString(sql, " ")
}

// outermost returns bare SQL without what it has in parentheses.
func outermost(sql string) string {
	for innerPattern.MatchString(sql) {
		sql = innerPattern.ReplaceAllString(sql, " ")
	}
	return sql
}

// checkOwnIDs catches "companies: id" beside "users: id". Sampling cannot, since both count from 1.
func (p *Plan) checkOwnIDs() error {
	var tables []string
	for _, w := range p.Docs.Watch {
		_, unqualified, _ := strings.Cut(w.Table, ".")
		// A table that the query does not name is behind a view, which may join it by its id.
		if strings.EqualFold(w.Column, "id") && Mentions(p.Docs.Query, cmp.Or(unqualified, w.Table)) && !slices.Contains(tables, w.Table) {
			tables = append(tables, w.Table)
		}
	}
	if joins := len(sameIDPattern.FindAllString(p.Docs.Query, -1)); len(tables) <= 1+joins {
		return nil
	}
	return changelog.Fatalf("%s are each watched by their own id, but the query does not join them by it, so not all of those are ids of documents; "+
		"give a column such as user_id, or a query such as SELECT id FROM users WHERE company_id = :id. If they do share their ids, write SELECT :id",
		strings.Join(tables, " and "))
}
