package privacy

import (
	"maps"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

// view is an index's content, ready to be searched by a plain scan.
type view struct {
	*content
	corpus  *plainscan.Corpus
	scanner *plainscan.Scanner
}

func (l *life) newView(c *content) view {
	corpus := l.corpus(c)
	scanner := plainscan.New(corpus)
	scanner.Saw = func(name string) {
		if name == plainscan.WeightedPool || name == plainscan.NearBoost {
			l.count(name)
		}
	}
	return view{c.clone(), corpus, scanner}
}

// check fails unless searches give exactly the model's answers, so it finds someone
// who is missing as well as someone who should be. The model does not move when a
// command is refused, so neither may the answers.
func (l *life) check() {
	views := map[*index]view{}
	for _, x := range l.indexes {
		l.resolveChoices(x)
		v := l.newView(x.content)
		views[x] = v
		everyone := l.newRequest(v, l.anyID())
		everyone.Unrestricted = true
		l.compare(x.name, v, everyone)
		someone := l.newRequest(v, l.anyID())
		l.compare(x.name, v, someone)
		l.checkNames(x, v, someone)
		l.checkGraph(x.name, v, someone)
		l.checkHiddenFields(x, v)
		l.checkHiddenHome(x.name, v, someone.Text())
	}
	for _, viewer := range []string{"", l.anyID(), l.anyID(), l.anyID()} {
		v := views[l.serving(viewer)]
		l.compare(Alias, v, l.newRequest(v, viewer))
	}
	l.checkCursors()
	viewer := l.anyID()
	l.openCursor(l.serving(viewer), views[l.serving(viewer)], viewer)
}

// resolveChoices is for people whom the manual allows any of several rows. It reads
// which one the index has, and puts that in the model.
func (l *life) resolveChoices(x *index) {
	if len(x.choices) == 0 {
		return
	}
	stored := l.stored(x)
	for _, id := range slices.Sorted(maps.Keys(x.choices)) {
		got := stored[id]
		if !slices.ContainsFunc(x.allowed(id), func(r row) bool { return maps.Equal(r, got) }) {
			l.Fatalf("%s has %s as %v, and should have one of %v", x.name, id, got, x.allowed(id))
		}
		if got == nil && x.people[id] == nil {
			l.happened("someone is withheld whose put lacks a field")
		}
		x.set(id, got)
	}
}

// newRequest asks for everyone, for every facet and all stats, and for the fields of mutual friends.
func (l *life) newRequest(v view, viewer string) plainscan.Request {
	teams := pick(l, []any{"red", "blue"}, []any{"red", "green"})
	r := search.Request{Viewer: viewer, Claims: object{"teams": teams}, Limit: new(100), Facets: []string{"_hops", "_mutual"}, ViaFields: []string{"name"}}
	r.Stats = []string{"_hops", "_mutual"}
	for _, c := range columns {
		f, found := v.design.fields[c.name]
		if !found || f.hidden {
			continue
		}
		if f.kind != "time" {
			r.Facets = append(r.Facets, c.name)
			r.ViaFields = append(r.ViaFields, c.name)
		}
		if f.kind == "time" || f.kind == "int" {
			r.Stats = append(r.Stats, c.name)
		}
	}
	return plainscan.Request{Request: r}
}

func (l *life) compare(name string, v view, r plainscan.Request) *search.Result {
	l.Helper()
	got, err := l.site.Search(name, r.Text(), v.corpus)
	if err == nil {
		err = v.scanner.Check(r, got)
	}
	if err != nil {
		l.Fatalf("%s gave a wrong answer to %s\n%v\nthe answer: %s\nthe model: %+v", name, plainscan.JSON(r), err, plainscan.JSON(got), *v.content)
	}
	l.count("answers checked")
	if r.Query == nil && got.Total > 0 && got.Total < len(v.people) {
		l.count("answers checked that show some people and hide others")
	}
	return got
}

// checkNames searches for a name as someone might type it. The plain scan grades each
// visible person alone, so those who are hidden must change nothing in the answer.
func (l *life) checkNames(x *index, v view, r plainscan.Request) {
	r.Query = l.typist.NameQuery(namesakes...)
	r.Explain, r.Highlight = true, true
	r.FacetQuery = "E"
	shown := l.compare(x.name, v, r)
	r.Unrestricted, r.Limit = true, new(1)
	if best := l.compare(x.name, v, r).Hits; shown.Total > 0 && best[0].Explain.Text > shown.Hits[0].Explain.Text {
		l.count("answers checked whose best name is hidden")
	}
}

// checkHiddenFields tries to get at a field by naming it.
func (l *life) checkHiddenFields(x *index, v view) {
	name := l.anyColumn().name
	if !x.design.fields[name].hidden {
		return
	}
	r := l.newRequest(v, l.anyID()).Text()
	switch pick(l, "fields", "facets", "stats", "sort", "filter") {
	case "fields":
		r.Fields = []string{name}
	case "facets":
		r.Facets = []string{name}
	case "stats":
		r.Stats = []string{name}
	case "sort":
		r.Sort = []string{name}
	default:
		r.Filter = name + " EXISTS"
	}
	l.wantRefusal(x.name, v, name, r)
	l.count("requests refused that name a hidden field")
}

func (l *life) wantRefusal(name string, v view, hidden string, r search.Request) {
	_, err := l.site.Search(name, r, v.corpus)
	if !search.HasCode(err, search.BadRequest) && !search.HasCode(err, search.BadFilter) {
		l.Fatalf("%s hides %s, and %s gave the error %v", name, hidden, plainscan.JSON(r), err)
	}
}
