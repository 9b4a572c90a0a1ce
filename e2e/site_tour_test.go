//go:build e2e

package e2e

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/jackc/pgx/v5"
)

const (
	siteBox     = "tsute-search >>> input"
	siteOptions = "tsute-search >>> [part~=label]"
	siteHits    = ".ais-Hits-item a"
)

// seenByMia says in SQL what tsute should work out: whom member 42 may see, and who are her friends.
const seenByMia = `
	WITH friends AS (
		SELECT user_id + friend_id - 42 AS id FROM friendships WHERE status = 'accepted' AND 42 IN (user_id, friend_id)
	), seen AS (
		SELECT *, id IN (TABLE friends) AS friend FROM users
		WHERE deleted_at IS NULL AND (NOT private OR id = 42 OR id IN (TABLE friends))
			AND id NOT IN (SELECT blocked_id FROM blocks WHERE user_id = 42)
	) `

// column runs a query that may read the table `seen`.
func (s runningSite) column(t *testing.T, query string, args ...any) []string {
	t.Helper()
	rows, _ := s.db.Query(t.Context(), seenByMia+query, args...) // CollectRows reports the error
	values, err := pgx.CollectRows(rows, pgx.RowTo[string])
	must(t, err)
	if len(values) == 0 {
		t.Fatalf("no rows from %s", query)
	}
	return values
}

func (s runningSite) write(t *testing.T, statement string, args ...any) {
	t.Helper()
	_, err := s.db.Exec(t.Context(), statement, args...)
	must(t, err)
}

// tour does what docs/guides/example-site.md suggests.
func (s runningSite) tour(t *testing.T, br *browser) {
	b := br.open(t, s.base)
	b.resize(1280, 800)
	expect(b, `location.pathname`, "/login")
	b.checkAccessibility()
	s.signIn(b, "mia@example.com")
	s.useDirectory(b)
	s.useHeader(b)
	s.changeRows(b, br.name)

	b.click("header button")
	s.signIn(b, "alice@example.com")
	b.press(siteBox, "carol smith")
	expect(b, each(siteOptions, "textContent"), []string{"Carol Smith"})
	// Mia has made her profile private, and Alice is not her friend.
	const miaStatus = `fetch("/people/42").then((page) => page.status)`
	expect(b, miaStatus, 404)
	s.write(t, "UPDATE users SET private = false WHERE id = 42")
	expect(b, miaStatus, 200)

	b.resize(360, 700)
	expect(b, `document.documentElement.scrollWidth <= innerWidth`, true)
	b.checkAccessibility()
	s.loseSearch(b)
}

// loseSearch cuts the directory off from tsute, and then ends the member's session under it.
func (s runningSite) loseSearch(b *tab) {
	expectFailure := func(message string) {
		b.t.Helper()
		b.press("#query input", "a")
		expect(b, each("[role=alert]", "textContent"), []string{message})
		b.expectVisible("#hits", false)
		b.expectVisible("#count", false)
	}
	b.tolerated = "40[14]|ApiError"
	b.run(`window.realFetch = fetch; window.fetch = () => Promise.reject(new TypeError("Failed to fetch")); undefined`)
	expectFailure("Search did not answer. Check your connection and try again.")
	b.checkAccessibility()

	// A token outlives the session by some minutes. Sending none stands for its expiry.
	b.run(`window.fetch = (url, request) => realFetch(url, { ...request, headers: { "Content-Type": "application/json" } });
		realFetch("/logout", { method: "POST" }).then(() => {})`)
	expectFailure("Sign in to search.")
}

func (s runningSite) signIn(b *tab, email string) {
	b.press("[name=email]", email)
	b.press("[name=password]", "friends-first"+kb.Enter)
	b.expectVisible(siteHits, true)
}

func (s runningSite) useDirectory(b *tab) {
	expectCount := func(condition string, args ...any) {
		b.t.Helper()
		count := s.column(b.t, "SELECT count(*)::text FROM seen WHERE "+condition, args...)[0]
		expect(b, `document.querySelector("#count").textContent.split(" ")[0]`, count)
	}
	expectHits := func(clauses string, args ...any) {
		b.t.Helper()
		expect(b, each(siteHits, "pathname"), s.column(b.t, "SELECT '/people/' || id FROM seen "+clauses, args...))
	}
	clearFilters := func() {
		b.t.Helper()
		b.click("#clear button")
		expectCount("true")
	}
	expectCount("true")
	expect(b, each("#hits .connection", "textContent")+`.some((text) => /^Friend · \d+ mutual friends: \S/.test(text))`, true)
	b.checkAccessibility()

	b.choose("#sort select", "Oldest")
	expectHits("ORDER BY age DESC, id::text LIMIT 12")
	b.click("#pages [aria-label='Page 2']")
	expectHits("ORDER BY age DESC, id::text LIMIT 12 OFFSET 12")

	rareCity := s.column(b.t, `SELECT city FROM seen WHERE city ~ '^[A-Za-z]+$' GROUP BY city ORDER BY count(*), city LIMIT 1`)[0]
	if cities := s.column(b.t, "SELECT DISTINCT city FROM seen"); len(cities) <= 50 {
		b.t.Errorf("there are only %d cities", len(cities))
	}
	b.press("#city input[type=search]", rareCity)
	expect(b, each("#city mark", "textContent"), []string{rareCity})
	b.click("#city input[type=checkbox]")
	expectHits("WHERE city = $1 ORDER BY age DESC, id::text", rareCity)
	clearFilters()

	expect(b, each("#age input", "placeholder"), s.column(b.t, "SELECT unnest(array[min(age), max(age)])::text FROM seen"))
	b.press("#age .ais-RangeInput-input--min", "30")
	b.press("#age .ais-RangeInput-input--max", "39")
	b.run(`new Promise((resolve) => setTimeout(resolve))`) // the widget takes in what was typed on a timer
	b.click("#age button")
	expectCount("age BETWEEN 30 AND 39")
	clearFilters()

	b.click("#connection li:nth-child(2) input")
	expectCount("friend")
	clearFilters()

	b.press("#query input", "calligraphy")
	expectCount("id IN (SELECT user_id FROM user_skills WHERE skill = 'calligraphy')")
}

func (s runningSite) useHeader(b *tab) {
	// Bob has left, Carol is private, and Mia has blocked Dan Goldsmith.
	b.press(siteBox, "smith acme OR zenith OR goldsmith")
	expect(b, each(siteOptions, "textContent"), []string{"Alice Smith"})
	b.expectVisible("tsute-search >>> [part~=connection]", true)
	b.checkAccessibility()
	b.keys(kb.ArrowDown + kb.Enter)
	expect(b, `location.pathname + " " + document.querySelector("h1").textContent`, "/people/3 Alice Smith")
	expect(b, each("dd a", "textContent")+`.includes("山田 花子")`, true)
	b.checkAccessibility()

	// Enter takes the words to the directory.
	b.press(siteBox, "smith acme OR zenith OR goldsmith"+kb.Enter)
	expect(b, each(siteHits, "textContent"), []string{"Alice Smith"})
	expect(b, each(siteHits+" mark", "textContent"), []string{"Smith"})

	b.tolerated = "404"
	b.navigate(s.base + "/people/7")
	expect(b, each("h1", "textContent"), []string{"Member not found"})
	b.checkAccessibility()
}

// changeRows adds a company in SQL, moves Mia to it with the form, and renames it. The form also makes her private.
func (s runningSite) changeRows(b *tab, browserName string) {
	awaitMiaAt := func(company string) {
		b.t.Helper()
		expect(b, script(`fetch("/people/42").then((page) => page.text()).then((html) => html.includes(%s))`, company), true)
	}
	// The markup in the name must stay text.
	company, renamed := "Old "+browserName, fmt.Sprintf("<b>%s</b>", browserName)
	s.write(b.t, "INSERT INTO companies SELECT max(id) + 1, $1 FROM companies", company)

	b.click("header a[href='/profile']")
	b.choose("[name=company]", company)
	b.click("[name=private]")
	b.click("main button")
	b.expectVisible(".notice", true)
	b.checkAccessibility()
	awaitMiaAt(company)

	s.write(b.t, "UPDATE companies SET name = $1 WHERE name = $2", renamed, company)
	awaitMiaAt("&lt;b&gt;" + browserName)
	b.navigate(s.base + "/?" + url.Values{"people[query]": {browserName}}.Encode())
	expect(b, each(siteHits+" + p", "textContent"), []string{renamed})
}
