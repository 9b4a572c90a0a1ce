//go:build e2e

package connect

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"strconv"
	"strings"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/sourcefile"
	"github.com/tsute-search/tsute/shardfmt"
)

// state is what an index would hold: each document's JSON, each edge's weight and each block.
type state map[subject]string

// subject is a "doc" with one id, or an "edge" or a "block" with two.
type subject struct{ Kind, ID, To string }

func pairSubject(kind, from, to string, directed bool) subject {
	if kind == "edge" && !directed && to < from {
		return subject{kind, to, from}
	}
	return subject{kind, from, to}
}

// member returns the text of what a dotted path leads to in a JSON object, or "".
func (s site) member(object []byte, path string) string {
	s.Helper()
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.UseNumber()
	var value any
	s.must(decoder.Decode(&value))
	for key := range strings.SplitSeq(path, ".") {
		members, _ := value.(map[string]any)
		value = members[key]
	}
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

// weightOf returns 0 for a weight that does not fit.
func weightOf(text string) int {
	weight, err := strconv.Atoi(cmp.Or(text, "1"))
	if err != nil || weight < 0 {
		return 0
	}
	return min(max(weight, 1), 65535)
}

// snapshot reads all of a source, as a build does.
func (s site) snapshot(u setup) state {
	s.Helper()
	source, index := s.parse(u)
	url := cmp.Or(u.url, s.server.URLWithPassword())
	session, err := Snapshot(s.ctx, url, database.Options{})
	s.must(err)
	defer session.Close()
	eachRow := func(query string, use func(row []byte)) {
		if query == "" {
			return
		}
		rows, err := session.Rows(s.ctx, query, database.Range{})
		s.must(err)
		for row, err := rows.Next(); !errors.Is(err, io.EOF); row, err = rows.Next() {
			s.must(err)
			use(row)
		}
	}
	all := state{}
	addPairs := func(kind, query string, p sourcefile.Pairs) {
		if p.IsPositional() {
			p.Columns = []string{"a", "b"} // the first two of every such table in these tests
		}
		eachRow(query, func(row []byte) {
			from, to := s.member(row, p.Columns[0]), s.member(row, p.Columns[1])
			if weight := weightOf(s.member(row, p.Weight)); from != "" && to != "" && from != to && weight > 0 {
				key := pairSubject(kind, from, to, index.Graph.Directed)
				all[key] = fmt.Sprint(max(weight, weightOf(all[key])))
			}
		})
	}
	docs, edges, blocks := Queries(url, source)
	eachRow(docs, func(row []byte) { all[subject{Kind: "doc", ID: s.member(row, index.ID)}] = string(row) })
	addPairs("edge", edges, source.Edges)
	addPairs("block", blocks, source.Blocks)
	return all
}

// apply does to the reader's state what an entry would do to an index.
func (r *reader) apply(e changelog.Entry) {
	r.Helper()
	r.position = cmp.Or(e.Position, r.position)
	if !hasChanges(e) {
		return
	}
	_, index := r.parse(r.setup)
	forget := func(kind, id string) {
		maps.DeleteFunc(r.state, func(s subject, _ string) bool { return s.Kind == kind && (s.ID == id || s.To == id) })
	}
	for _, c := range e.Changes {
		if c.Op == shardfmt.Remove {
			delete(r.state, subject{Kind: "doc", ID: c.ID})
		} else {
			forget(map[shardfmt.Op]string{shardfmt.UnlinkAll: "edge", shardfmt.UnblockAll: "block"}[c.Op], c.ID)
		}
	}
	for _, line := range e.Lines {
		var change struct {
			Op, ID, From, To string
			Doc              json.RawMessage
		}
		r.must(json.Unmarshal(line, &change))
		edge := pairSubject("edge", change.From, change.To, index.Graph.Directed)
		block := subject{"block", change.From, change.To}
		weight := weightOf(r.member(line, "weight"))
		switch isLoop := change.From != "" && change.From == change.To; {
		case isLoop || weight == 0:
		case change.Op == "put":
			r.state[subject{Kind: "doc", ID: r.member(change.Doc, index.ID)}] = string(change.Doc)
		case change.Op == "delete":
			forget("doc", change.ID)
			forget("edge", change.ID)
		case change.Op == "link":
			r.state[edge] = fmt.Sprint(weight)
		case change.Op == "unlink":
			delete(r.state, edge)
		case change.Op == "block":
			r.state[block] = "1"
		case change.Op == "unblock":
			delete(r.state, block)
		default:
			r.Fatalf("an unknown change: %s", line)
		}
	}
}

// wantDoc checks a document of the reader's state, which is "" if there is none.
func (r *reader) wantDoc(id, want string) {
	r.Helper()
	if got := r.state[subject{Kind: "doc", ID: id}]; got != want {
		r.Errorf("the document %s is %q, want %q", id, got, want)
	}
}

// wantEdge checks the weight of an undirected edge, which is "" if there is none.
func (r *reader) wantEdge(a, b, want string) {
	r.Helper()
	if got := r.state[pairSubject("edge", a, b, false)]; got != want {
		r.Errorf("the edge between %s and %s weighs %q, want %q", a, b, got, want)
	}
}
