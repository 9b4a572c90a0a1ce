package privacy

import (
	"maps"
	"slices"

	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

// row is a person's values as text, by column. It is never changed once it is in use.
// A nil row stands for no document.
type row map[string]string

// pair is a friendship, with the smaller id first, or a block, with its maker first.
type pair = [2]string

func friendship(a, b string) pair { return pair{min(a, b), max(a, b)} }

// kinds says which kinds of row some work is about.
type kinds struct{ docs, edges, blocks bool }

var allKinds = kinds{docs: true, edges: true, blocks: true}

// content is the model of one generation.
type content struct {
	design design
	people map[string]row
	// choices has, for some people, all the rows that the manual allows them. The next
	// check finds out which they have.
	choices map[string][]row
	// edges has the weight of each friendship, which is 0 if none was given.
	edges  map[pair]int64
	blocks map[pair]bool
	// builds numbers the builds that last replaced each kind of row.
	builds struct{ docs, edges, blocks int }
	// stale says what was built from files, and has not been checked by a follower yet.
	stale kinds
	// agreed has the people from before the documents became stale.
	agreed map[string]row
}

func newContent(d design) *content {
	return &content{design: d, people: map[string]row{}, choices: map[string][]row{}, edges: map[pair]int64{}, blocks: map[pair]bool{}}
}

func (c *content) clone() *content {
	copied := *c
	copied.people = maps.Clone(c.people)
	copied.choices = maps.Clone(c.choices)
	copied.edges = maps.Clone(c.edges)
	copied.blocks = maps.Clone(c.blocks)
	return &copied
}

func (c *content) ids() []string { return slices.Sorted(maps.Keys(c.people)) }

func (c *content) set(id string, r row) {
	delete(c.choices, id)
	if r == nil {
		delete(c.people, id)
	} else {
		c.people[id] = r
	}
}

// allowed returns the rows that someone may have.
func (c *content) allowed(id string) []row {
	return append([]row{c.people[id]}, c.choices[id]...)
}

// alsoAllow lets someone have another row than the one that they were given.
func (c *content) alsoAllow(id string, r row) {
	c.choices[id] = append(slices.Clone(c.choices[id]), r)
}

// change is a put, patch, delete, link, unlink, block or unblock. A withhold removes only the document.
type change struct {
	op, id, to string
	row        row
	weight     int64
}

// apply makes a change, as far as it concerns the kinds of row in k.
func (c *content) apply(ch change, k kinds) {
	switch {
	case k.docs && ch.op == "put":
		c.set(ch.id, ch.row)
	case k.docs && ch.op == "patch":
		c.patch(ch.id, ch.row)
	case k.docs && (ch.op == "delete" || ch.op == "withhold"):
		c.set(ch.id, nil)
	case k.edges && ch.op == "link":
		c.edges[friendship(ch.id, ch.to)] = ch.weight
	case k.edges && ch.op == "unlink":
		delete(c.edges, friendship(ch.id, ch.to))
	case k.blocks && ch.op == "block":
		c.blocks[pair{ch.id, ch.to}] = true
	case k.blocks && ch.op == "unblock":
		delete(c.blocks, pair{ch.id, ch.to})
	}
	if k.edges && ch.op == "delete" {
		maps.DeleteFunc(c.edges, func(p pair, _ int64) bool { return p[0] == ch.id || p[1] == ch.id })
	}
}

// take replaces some kinds of row by those of another content.
func (c *content) take(from *content, k kinds) {
	if k.docs {
		c.people = maps.Clone(from.people)
	}
	if k.edges {
		c.edges = maps.Clone(from.edges)
	}
	if k.blocks {
		c.blocks = maps.Clone(from.blocks)
	}
}

// redesign keeps the values that a design has fields for, and reports whether all fit.
func (c *content) redesign(d design) bool {
	c.design = d
	allFit := true
	for id, r := range c.people {
		c.people[id] = d.keep(r)
		allFit = allFit && d.fits(r)
	}
	return allFit
}

// anyValue reports whether someone has a value in a column.
func (c *content) anyValue(column string) bool {
	for _, r := range c.people {
		if r[column] != "" {
			return true
		}
	}
	return false
}

// corpus returns the content as a plain scan takes it.
func (l *life) corpus(c *content) *plainscan.Corpus {
	corpus, err := plainscan.NewCorpus(c.design.schema(Alias))
	l.must(err)
	corpus.Rule = c.design.rule()
	for _, id := range c.ids() {
		values := object{homeField: homeOf(c.people[id])}
		for name, text := range c.people[id] {
			values[name], err = plainscan.ParseValue(corpus.Schema.Fields[corpus.Schema.FieldIndex(name)].Type, text)
			l.must(err)
		}
		corpus.Add(id, values)
	}
	for _, p := range sortedPairs(c.edges) {
		corpus.Edges = append(corpus.Edges, plainscan.Edge{From: p[0], To: p[1], Weight: c.edges[p]})
	}
	corpus.Blocks = sortedPairs(c.blocks)
	return corpus
}

func sortedPairs[V any](set map[pair]V) []pair {
	return slices.SortedFunc(maps.Keys(set), func(a, b pair) int { return slices.Compare(a[:], b[:]) })
}
