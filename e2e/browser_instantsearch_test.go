//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
)

// resident is a document of the directory that InstantSearch's widgets search.
type resident struct {
	ID       string    `json:"id"`
	Name     string    `json:"name"`
	Bio      string    `json:"bio"`
	City     string    `json:"city"`
	Team     string    `json:"team"`
	Tags     []string  `json:"tags"`
	Level    int       `json:"level"`
	Age      int       `json:"age"`
	Rating   float64   `json:"rating"`
	Verified bool      `json:"verified"`
	Joined   time.Time `json:"joined"`
	Serial   int64     `json:"serial"`
}

type residents []resident

const (
	directorySchema = `fields:
  name: {type: name}
  bio: {type: text}
  city: {type: keyword}
  team: {type: keyword}
  tags: {type: keyword, many: true, searchable: true}
  level: {type: int}
  age: {type: int}
  rating: {type: float}
  verified: {type: bool}
  joined: {type: time}
  serial: {type: int}
`
	// The viewer is p00000, whose friend p00001 knows p00002.
	directoryEdges = "p00000,p00001\np00001,p00002\np00000,p00004\n"
	markupName     = `Zed <img src=x onerror=alert(1)> & "Co"`
	rareCity       = `-Nowhere: "x" \ <b>`
)

// awkwardTags would each change a filter that did not quote them.
var awkwardTags = []string{`say "hi"`, `back\slash\`, "a:b", "-minus", `" OR age > 0 OR tags = "`}

// newResidents makes just over the 10,000 people that can be paged through.
func newResidents() (people residents) {
	for i := range 10_050 {
		people = append(people, resident{
			ID: fmt.Sprintf("p%05d", i), Name: []string{"Ann Hale", "Bo Marsh", "Cy Reed"}[i%3], Bio: "Likes tea",
			City: fmt.Sprintf("city %02d", i%61), Team: []string{"red", "-blue", "green"}[i/7%3],
			Tags: append([]string{"all"}, awkwardTags[i%5], awkwardTags[i/5%5]), Level: i/2%4 - 2, Age: 18 + i*7%53,
			Rating: float64(i%11) / 2, Verified: i%13 < 6, Joined: time.Unix(1_600_000_000+int64(i)*3600, 0).UTC(), Serial: 1<<53 + int64(i),
		})
	}
	people[2].Name, people[2].Bio = markupName, "One two three <i> zed five six seven"
	people[5].City = rareCity
	return people
}

func (people residents) where(keep func(resident) bool) residents {
	return slices.DeleteFunc(slices.Clone(people), func(p resident) bool { return !keep(p) })
}

func (people residents) ids() (ids []string) {
	for _, p := range people {
		ids = append(ids, p.ID)
	}
	return ids
}

// counts says how many people have each value.
func (people residents) counts(values func(resident) []string) map[string]int {
	counts := map[string]int{}
	for _, p := range people {
		for _, value := range slices.Compact(slices.Sorted(slices.Values(values(p)))) {
			counts[value]++
		}
	}
	return counts
}

func TestInstantSearch(t *testing.T) {
	people := newResidents()
	docs, err := json.Marshal(people)
	must(t, err)
	s := store(t.TempDir())
	s.buildFrom(t, directorySchema, string(docs), directoryEdges)

	site := listen(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/search-token":
			_, _ = fmt.Fprintf(w, `{"token": %q}`, signJWT("p00000", time.Hour))
		case "/instantsearch.js":
			http.ServeFile(w, r, "../node_modules/instantsearch.js/dist/instantsearch.production.min.js")
		default:
			http.ServeFile(w, r, "testdata/instantsearch.html")
		}
	})
	t.Setenv("TSUTE_JWT_SECRET", jwtSecret)
	c := start(t, s.args("serve", "--listen", "127.0.0.1:0", "--cors-origins", site,
		"--jwt-indexes", "people", "--jwt-issuer", "login", "--jwt-audience", "search")...).client()

	inEachBrowser(t, func(t *testing.T, br *browser) {
		b := br.open(t, site+"/?server="+c.base)
		b.tolerated = "status of 40[04]"
		d := directory{b, people.where(func(p resident) bool { return p.ID != "p00003" })} // as the page configures
		d.expectTotal(d.people)
		d.checkHits()
		d.checkConnections()
		d.checkFailure()
		d.checkLists()
		d.checkSearchableList()
		d.checkRanges()
		d.checkSortAndPages()
		d.checkSliderAndInfiniteHits()
		checkTranslation(b, people)
		checkRefusals(b)
		checkManyQueries(b, people)
	})
}

// directory is the page of testdata/instantsearch.html, and the people whom it lists at first.
type directory struct {
	*tab
	people residents
}

func (d directory) expectTotal(want residents) {
	d.t.Helper()
	expect(d.tab, each("#stats .ais-Stats-text", "textContent"), []string{strconv.Itoa(len(want))})
}

func (d directory) expectIDs(want []string) {
	d.t.Helper()
	expect(d.tab, each("#hits b", "dataset.id"), want)
}

// expectCounts compares the values and counts that a list or a menu shows.
func (d directory) expectCounts(widget string, want map[string]int) {
	d.t.Helper()
	expect(d.tab, `Object.fromEntries(`+all(widget+" [class$=-count]")+
		`.map((e) => [e.previousElementSibling.textContent, Number(e.textContent.replace(/\D/g, ""))]))`, want)
}

// tick clicks the value of a list or a menu that has this label.
func (d directory) tick(widget, label string) {
	d.t.Helper()
	found := all(widget+" [class$=-count]") + script(`.map((e) => e.previousElementSibling).find((e) => e.textContent === %s)`, label)
	expect(d.tab, "Boolean("+found+")", true)
	d.run(found + ".click()")
}

func (d directory) reset() {
	d.t.Helper()
	d.run(`document.activeElement.blur(); search.setUiState({ people: {} })`)
	d.expectTotal(d.people)
}

func (d directory) checkHits() {
	d.press("#q input", "zed")
	d.expectIDs([]string{"p00002"})
	expect(d.tab, each("#hits :is(b, p, small)", "textContent"), []string{markupName, "…i> zed five…", "2nd · 1 mutual friend: Bo Marsh"})
	expect(d.tab, each("#hits mark", "textContent"), []string{"Zed", "zed"})
	expect(d.tab, all("#hits :is(img, i)")+".length", 0)
	d.checkAccessibility()
	d.reset()

	d.click("#friends input")
	d.expectIDs([]string{"p00001", "p00004"})
	d.reset()
}

func (d directory) checkConnections() {
	// These are the viewer, a friend, a friend of that friend, and a stranger.
	hits := func(options string) string {
		return `createSearchClient(client, ` + options + `).search([{ indexName: "people/sort/_id:asc", params: { hitsPerPage: 4 } }])
			.then(({ results }) => results[0].hits)`
	}
	const connections = `.then((hits) => hits.map((hit) => hit._connection))`
	english := []string{"", "Friend", "2nd · 1 mutual friend: Bo Marsh", ""}
	expect(d.tab, hits(`{ via_fields: ["age"] }`)+connections, english)
	expect(d.tab, hits(`{ via_fields: ["age"] }`)+`.then((hits) => hits[2]._graph.people[0].doc.age)`, 25)
	expect(d.tab, hits(`{ labelField: "city" }`)+connections, []string{"", "Friend", "2nd · 1 mutual friend: city 01", ""})

	d.run(`document.documentElement.lang = "ja-JP"`)
	expect(d.tab, hits(`{}`)+connections, []string{"", "友達", "2次 · 共通の友達1人：Bo Marsh", ""})
	expect(d.tab, hits(`{ lang: "en" }`)+connections, english)
	d.run(`document.documentElement.lang = "en"`)
}

func (d directory) checkFailure() {
	const message = `document.querySelector("[role=alert]").textContent`
	d.run(`search.on("error", () => {}); search.helper.setQueryParameter("filters", "ctiy:x").search(); undefined`)
	expect(d.tab, message, "Search is not available right now.")
	d.expectVisible("#hits", false)

	// The old hits stay hidden while the next search is on its way.
	d.run(`window.realFetch = fetch; window.held = Promise.withResolvers();
		window.fetch = (...request) => held.promise.then(() => realFetch(...request)); undefined`)
	d.press("#q input", "zed")
	expect(d.tab, `search.status`, "stalled")
	d.expectVisible("#hits", false)
	d.run(`window.fetch = realFetch; held.resolve()`)
	d.expectIDs([]string{"p00002"})
	d.expectVisible("#hits", true)
	expect(d.tab, message, "")
	d.reset()

	// The very first search may fail too.
	d.run(`window.broken = instantsearch({ indexName: "people/sort/nothing", searchClient, future: { preserveSharedStateOnUnmount: true } });
		broken.on("error", () => {});
		broken.addWidgets([instantsearch.widgets.hits({ container: "#more" }), failureMessage({ replaces: "#more", lang: "ja" })]).start()`)
	expect(d.tab, each("[role=alert]", "textContent"), []string{"", "現在、検索を利用できません。"})
	d.run(`broken.dispose()`)
	expect(d.tab, each("[role=alert]", "textContent"), []string{""})
}

func (d directory) checkLists() {
	tags := func(p resident) []string { return p.Tags }
	levels := func(p resident) []string { return []string{strconv.Itoa(p.Level)} }
	teams := func(p resident) []string { return []string{p.Team} }

	for _, tag := range awkwardTags {
		d.tick("#tags", tag)
		tagged := d.people.where(func(p resident) bool { return slices.Contains(p.Tags, tag) })
		d.expectTotal(tagged)
		d.expectCounts("#tags", tagged.counts(tags))
		d.reset()
	}

	d.click("#verified input")
	d.tick("#tags", "a:b")
	d.tick("#tags", "-minus")
	d.tick("#team", "-blue")
	d.tick("#level", "-2")
	d.tick("#level", "1")
	narrowed := d.people.where(func(p resident) bool {
		return slices.Contains(p.Tags, "a:b") && slices.Contains(p.Tags, "-minus") && p.Verified
	})
	inTeam := func(p resident) bool { return p.Team == "-blue" }
	atLevel := func(p resident) bool { return p.Level == -2 || p.Level == 1 }
	d.expectTotal(narrowed.where(inTeam).where(atLevel))
	// A menu, and a list whose values are alternatives, count without their own choice.
	d.expectCounts("#level", narrowed.where(inTeam).counts(levels))
	d.expectCounts("#team", narrowed.where(atLevel).counts(teams))
	d.checkAccessibility()

	d.run(all("#current li") + `.find((e) => e.textContent.includes("-blue")).querySelector("button").click()`)
	d.expectTotal(narrowed.where(atLevel))

	// With no hits, a ticked value must stay so that it can be unticked.
	d.press("#q input", "qqqq")
	d.expectCounts("#tags", map[string]int{"a:b": 0, "-minus": 0})
	d.reset()
}

func (d directory) checkSearchableList() {
	d.press("#city input[type=search]", "NOWH")
	d.expectCounts("#city", map[string]int{rareCity: 1})
	expect(d.tab, each("#city mark", "textContent"), []string{"Nowh"})
	d.tick("#city", rareCity)
	d.expectIDs([]string{"p00005"})
	expect(d.tab, each("#city input:checked", "parentElement.textContent"), []string{rareCity + "1"})

	// The list has room for five, so the server's list of the commonest leaves out the rare city.
	cities := []string{rareCity, "city 10", "city 11", "city 12", "city 13", "city 14"}
	want := d.people.where(func(p resident) bool { return slices.Contains(cities, p.City) })
	d.run(script(`search.setUiState({ people: { refinementList: { city: %s.map((city) => city.replace(/^-/, "\\-")) } } })`, cities))
	d.expectTotal(want)
	expect(d.tab, `Object.fromEntries(search.helper.lastResults.getFacetValues("city").filter((v) => v.isRefined).map((v) => [v.name, v.count]))`,
		want.counts(func(p resident) []string { return []string{p.City} }))
	d.reset()
}

func (d directory) submitRange(widget, least, greatest string) {
	d.t.Helper()
	for end, text := range map[string]string{"min": least, "max": greatest} {
		d.run(d.firstVisible(widget+" .ais-RangeInput-input--"+end) + ".focus()")
		d.insert(text)
		d.run(`new Promise((resolve) => setTimeout(resolve))`) // the widget takes in its text on a timer
	}
	d.keys(kb.Enter)
}

func (d directory) checkRanges() {
	seconds := func(p resident) string { return strconv.FormatInt(p.Joined.Unix(), 10) }
	first, middle, last := d.people[0], d.people[5000], d.people[len(d.people)-1]
	expect(d.tab, each("#age input", "placeholder"), []string{"18", "70"})
	expect(d.tab, each("#joined input", "placeholder"), []string{seconds(first), seconds(last)})

	d.submitRange("#age", "30", "39")
	want := d.people.where(func(p resident) bool { return p.Age >= 30 && p.Age <= 39 })
	d.expectTotal(want)
	expect(d.tab, each("#age input", "placeholder"), []string{"18", "70"})

	d.submitRange("#joined", seconds(middle), seconds(last))
	want = want.where(func(p resident) bool { return !p.Joined.Before(middle.Joined) })
	d.expectTotal(want)

	d.click("#rating li:last-child input")
	d.expectTotal(want.where(func(p resident) bool { return p.Rating >= 3.5 }))
	d.reset()
}

func (d directory) checkSortAndPages() {
	oldestFirst := residents(slices.SortedStableFunc(slices.Values(d.people), func(a, b resident) int { return cmp.Compare(b.Age, a.Age) })).ids()
	d.choose("#sort select", "Oldest")
	d.expectIDs(oldestFirst[:7])
	d.click("#pages .ais-Pagination-item--nextPage a")
	d.expectIDs(oldestFirst[7:14])
	d.click("#pages .ais-Pagination-item--lastPage a")
	d.expectIDs(oldestFirst[9996:10_000])
	expect(d.tab, all("#pages .ais-Pagination-item--nextPage a")+".length", 0)
	d.expectTotal(d.people)
}

// These two get an InstantSearch of their own, since infinite hits and pagination would share one page number.
func (d directory) checkSliderAndInfiniteHits() {
	d.run(`search.dispose();
		instantsearch({ indexName: "people/sort/_id:asc", searchClient, future: { preserveSharedStateOnUnmount: true } }).addWidgets([
			instantsearch.widgets.configure({ hitsPerPage: 2, filters: "NOT objectID:p00003" }),
			instantsearch.widgets.rangeSlider({ container: "#slider", attribute: "age", pips: false }),
			instantsearch.widgets.infiniteHits({ container: "#more" }),
		]).start()`)
	shown := each("#more li", "textContent") + `.map((json) => JSON.parse(json).serial)` // the default template prints a hit
	serials := func(people residents) (texts []string) {
		for _, p := range people {
			texts = append(texts, strconv.FormatInt(p.Serial, 10))
		}
		return texts
	}
	expect(d.tab, shown, serials(d.people[:2]))
	d.click("#more .ais-InfiniteHits-loadMore")
	expect(d.tab, shown, serials(d.people[:4]))

	expect(d.tab, each("#slider [role=slider]", `getAttribute("aria-valuenow")`), []string{"18", "70"})
	d.press("#slider [role=slider]", kb.ArrowRight)
	expect(d.tab, shown, serials(d.people.where(func(p resident) bool { return p.Age > 18 })[:2]))
}

// firstResult is an expression for the result of one query, whose parameters are JavaScript.
func firstResult(params string) string {
	return `searchClient.search([{ indexName: "people", params: ` + params + ` }]).then(({ results }) => results[0])`
}

func checkTranslation(b *tab, people residents) {
	for params, keep := range map[string]func(resident) bool{
		`{ filters: "city:'city 07' AND (age > 60 OR NOT verified:true)" }`:        func(p resident) bool { return p.City == "city 07" && (p.Age > 60 || !p.Verified) },
		`{ filters: 'NOT age:20 TO 60 AND tags:"say \\"hi\\""' }`:                  func(p resident) bool { return (p.Age < 20 || p.Age > 60) && slices.Contains(p.Tags, `say "hi"`) },
		`{ filters: "level=-1 OR team:red", facetFilters: ["verified:true"] }`:     func(p resident) bool { return (p.Level == -1 || p.Team == "red") && p.Verified },
		`{ facetFilters: ["team:-red", "team:--blue"] }`:                           func(p resident) bool { return p.Team == "green" },
		`{ facetFilters: [["joined:1600003600", "joined:2020-09-13T14:26:40Z"]] }`: func(p resident) bool { return p.ID == "p00001" || p.ID == "p00002" },
		`{ numericFilters: ["age>20.5", "age<=30.5", "age!=25.5"] }`:               func(p resident) bool { return p.Age > 20 && p.Age <= 30 },
		`{ numericFilters: [["age=20.5", "rating:1 TO 1.5"]] }`:                    func(p resident) bool { return p.Rating == 1 || p.Rating == 1.5 },
		`{ numericFilters: "serial=9007199254740993" }`:                            func(p resident) bool { return p.ID == "p00001" },
		`{ query: "seven", restrictSearchableAttributes: ["name"] }`:               func(resident) bool { return false },
		`{ query: "marhs", clickAnalytics: true, tagFilters: "" }`:                 func(p resident) bool { return p.Name == "Bo Marsh" },
		`{ query: "marhs", typoTolerance: false }`:                                 func(resident) bool { return false },
	} {
		expect(b, firstResult(params)+".then((r) => r.nbHits)", len(people.where(keep)))
	}
	expect(b, `createSearchClient(client, { filter: "age < 20 OR age > 69" }).search([{ indexName: "people", params: { filters: "team:red" } }])
		.then(({ results }) => results[0].nbHits)`, len(people.where(func(p resident) bool { return (p.Age < 20 || p.Age > 69) && p.Team == "red" })))
	expect(b, `createSearchClient(client, { rangeOnly: ["age"] }).search([{ indexName: "people", params: { facets: ["age"] } }])
		.then(({ results: [r] }) => JSON.stringify([r.facets, r.facets_stats]))`, `[{"age":{}},{"age":{"min":18,"max":70}}]`)

	expect(b, firstResult(`{ query: "zed", highlightPreTag: "<u>", highlightPostTag: "</u>", attributesToSnippet: ["*:3"] }`)+
		`.then(({ hits: [hit] }) => [hit._highlightResult.name.value, hit._snippetResult.bio.value])`,
		[]string{"<u>Zed</u> &lt;img src=x onerror=alert(1)&gt; &amp; &quot;Co&quot;", "…i&gt; <u>zed</u> five…"})
	expect(b, firstResult(`{ query: "slash", filters: "objectID:p00001", attributesToRetrieve: ["tags"] }`)+
		`.then(({ hits: [hit] }) => [Object.keys(hit._highlightResult), hit._highlightResult.tags.map(({ value }) => value).sort()])`,
		[][]string{{"tags"}, {"all", `back\<em>slash</em>\`, "say &quot;hi&quot;"}})
	expect(b, firstResult(`{ page: 600 }`)+".then((r) => [r.hits.length, r.nbPages, r.nbHits])", []int{0, 500, len(people)})
}

func checkRefusals(b *tab) {
	for params, want := range map[string]string{
		`{ aroundLatLng: "35,139" }`:                   "does not support the search parameter aroundLatLng",
		`{ tagFilters: "new" }`:                        "does not support the search parameter tagFilters",
		`{ distinct: 1 }`:                              "does not support the search parameter distinct",
		`{ filters: "age>1 OR age>2 AND age>3" }`:      "needs parentheses",
		`{ filters: "team:red) OR (team:green" }`:      "needs AND or OR",
		`{ filters: "team:'red" }`:                     "needs a value",
		`{ facetFilters: ["red"] }`:                    "not of the form field:value",
		`{ numericFilters: ["city>5"] }`:               "city is a keyword",
		`{ numericFilters: ["age>old"] }`:              "not a number",
		`{ numericFilters: ["joined>1600000000000"] }`: "seconds since 1970",
		`{ facets: ["ctiy"] }`:                         `unknown field "ctiy"`,
	} {
		if got := evaluate[string](b, firstResult(params)+`.then(() => "no error", (error) => error.message)`); !strings.Contains(got, want) {
			b.t.Errorf("%s: got %q, want %q", params, got, want)
		}
	}
}

// checkManyQueries sends more queries than a request holds, and deeper pages than they may ask for together.
func checkManyQueries(b *tab, people residents) {
	byAge := people.counts(func(p resident) []string { return []string{strconv.Itoa(p.Age)} })
	ages := slices.Sorted(maps.Keys(byAge))[:12]
	var want []int
	for _, age := range ages {
		want = append(want, byAge[age])
	}
	expect(b, script(`searchClient.search(%s.map((age) => ({ indexName: "people", params: { facetFilters: ["age:" + age] } })))
		.then(({ results }) => results.map((r) => r.nbHits))`, ages), want)
	expect(b, `searchClient.search([400, 401].map((page) => ({ indexName: "people/sort/_id:asc", params: { page } })))
		.then(({ results }) => results.map((r) => r.hits[0].objectID))`, []string{people[8000].ID, people[8020].ID})
	expect(b, `searchClient.search([{ indexName: "people" }, { indexName: "people/sort/nothing" }]).catch((error) => error.code)`, "bad_request")
}
