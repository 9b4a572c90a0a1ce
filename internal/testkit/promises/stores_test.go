package promises

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tsute-search/tsute/builder"
	"github.com/tsute-search/tsute/builder/compact"
	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/builder/rollback"
	"github.com/tsute-search/tsute/internal/engine/query"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/follow"
	"github.com/tsute-search/tsute/internal/ingest/follow/logfile"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
	"github.com/tsute-search/tsute/shardfmt"
)

func TestFrozenStores(t *testing.T) {
	for _, format := range released(t, formatDir, shardfmt.Version) {
		t.Run(filepath.Base(format), func(t *testing.T) { checkStore(t, format) })
	}
}

// checkStore puts a frozen store to every use, each on a copy of its own.
func checkStore(t *testing.T, format string) {
	for name, use := range map[string]func(*site){
		"contents":              checkContents,
		"search":                searchFrozen,
		"aggregate":             aggregateFrozen,
		"apply":                 applyNext,
		"follow":                followOn,
		"compact":               compactAndCollect,
		"roll back":             rollBack,
		"apply and roll back":   applyAndRollBack,
		"page across versions":  pageAcrossVersions,
		"resume":                resumeJob,
		"build from the export": buildFromExport,
		"turn text into names":  rebuildAsNames,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := thaw(t, format)
			use(s)
			verify(s)
		})
	}
}

// checkContents makes sure that the other uses meet every kind of stored file.
func checkContents(s *site) {
	people := s.head("people")
	follows := s.head("follows")
	crowd := s.head("crowd")
	for what, has := range map[string]bool{
		"several shards":        len(people.Shards) > 1 && len(follows.Shards) > 1,
		"partitions":            follows.Partitions() == 3 && crowd.Partitions() > 1,
		"two windows":           crowd.Shards[0].Segments[0].Count > 1<<16,
		"a graph in pieces":     len(crowd.Graph.Pieces) > 1,
		"a delta segment":       crowd.Segments() > crowd.Partitions(),
		"a bitmap of deletions": slices.ContainsFunc(crowd.Shards[0].Segments, func(s shardfmt.SegmentRef) bool { return s.Deleted > 4096 }),
		"an array of deletions": slices.ContainsFunc(people.Shards, func(s shardfmt.Shard) bool { return s.Segments[0].Deleted > 0 }),
		"layers":                len(people.Graph.Layers) > 0 && len(follows.Graph.Layers) > 0,
		"blocks with a layer":   people.Blocks != nil && len(people.Blocks.Pieces) > 0 && len(people.Blocks.Layers) > 0,
		"a plug-in":             follows.Scorer != nil,
	} {
		if !has {
			s.Errorf("the frozen store lacks %s", what)
		}
	}
}

func verify(s *site) {
	cache := blobs.NewCache(s.open(), blobs.Options{})
	defer cache.Close()
	for _, name := range frozenIndexes {
		var refs []shardfmt.BlobRef
		for _, g := range sure(s.index(name).Generations(s.Context())) {
			must(s.T, g.Err)
			refs = append(refs, g.Manifest.Blobs()...)
		}
		for _, ref := range refs {
			must(s.T, cache.Verify(s.Context(), name, ref))
		}
	}
}

func searchFrozen(s *site) {
	s.expect(frozen)
	post := s.serve()
	for _, try := range []struct {
		name, key string
		status    int
	}{{"crowd", "", http.StatusOK}, {"follows", "", http.StatusUnauthorized}, {"follows", frozenKey + "x", http.StatusUnauthorized}} {
		if w := post(try.name, try.key, []byte("{}")); w.Code != try.status {
			s.Errorf("%s with the key %q: got %d, want %d", try.name, try.key, w.Code, try.status)
		}
	}
	for _, name := range []string{"follows", frozenAlias} {
		s.expectRest(name, s.firstCursor(name))
	}
	collect(s, catalog.DefaultKeep)
	s.expect(frozen)
}

// aggregateFrozen asks for facet queries and stats, which the oldest frozen requests lack.
func aggregateFrozen(s *site) {
	scanners, post := s.scanners(), s.serve()
	for _, name := range frozenIndexes {
		r := plainscan.Request{Request: search.Request{Unrestricted: true, Limit: new(0), FacetQuery: "O"}}
		for _, f := range s.head(name).Schema.Fields {
			if query.IsCountable(f.Type) && !f.Hidden {
				r.Facets = append(r.Facets, f.Name)
			}
			if query.HasStats(f.Type) && !f.Hidden {
				r.Stats = append(r.Stats, f.Name)
			}
		}
		got := sure(decode[answer](post(name, frozenKey, sure(json.Marshal(r.Text()))).Body.Bytes()))
		if diff := diffAnswers(got, scanAnswer(scanners[name][frozen], r)); diff != "" || len(got.Stats) == 0 {
			s.Errorf("%s has the stats %v (-engine +scan):\n%s", name, got.Stats, diff)
		}
	}
}

func collect(s *site, keep int) {
	for _, name := range frozenIndexes {
		c := sure(s.index(name).Collect(s.Context(), catalog.CollectOptions{Keep: keep, ExpireCursors: true}))
		// A generation that is given up may have nothing but parts of packs that stay.
		hasPacks := slices.ContainsFunc(s.head(name).Blobs(), shardfmt.BlobRef.IsPacked)
		if len(c.Removed) == 0 || c.Freed.Files == 0 && !hasPacks {
			s.Errorf("nothing of %s was collected", name)
		}
	}
}

func compactIndex(s *site) {
	for _, name := range frozenIndexes {
		sure(compact.Run(s.Context(), s.index(name), compact.Options{}))
	}
}

func compactAndCollect(s *site) {
	compactIndex(s)
	collect(s, 0)
	s.expect(settled)
}

func applyNext(s *site) {
	writers := s.writers()
	for _, name := range frozenIndexes {
		sure(writers.Apply(s.Context(), name, bytes.NewReader(sure(os.ReadFile(s.source(name, nextFile))))))
	}
	s.expect(changed)
}

// movedLog has the same name in any folder, unlike a log of the command line.
type movedLog struct{ changelog.Source }

func (movedLog) Name() string { return logFile }

func (s *site) log(index string) changelog.Source {
	return movedLog{sure(logfile.New(s.source(index, logFile), func(notice string) { s.Error(notice) }))}
}

func followOn(s *site) {
	writers := s.writers()
	for _, name := range frozenIndexes {
		path, next := s.source(name, logFile), sure(os.ReadFile(s.source(name, nextFile)))
		must(s.T, os.WriteFile(path, slices.Concat(sure(os.ReadFile(path)), next), 0o600))
		f := &follow.Follower{
			Index: sure(writers.Writer(s.Context(), name)), Source: s.log(name), UntilCaughtUp: true,
			DeadLetters: filepath.Join(s.dir, "dead-letters.jsonl"), Notice: func(notice string) { s.Log(notice) },
		}
		must(s.T, f.Run(s.Context()))
		if got, want := f.Status().Changes, int64(bytes.Count(next, []byte("\n"))); got != want {
			s.Errorf("%s took %d changes from its log, which has %d new ones", name, got, want)
		}
	}
	compactIndex(s) // which the follower may have done already
	s.expect(changedSettled)
}

// rollBack replays the frozen journal on the first generation, and then drops it.
func rollBack(s *site) {
	for _, state := range []string{frozen, built} {
		for _, name := range frozenIndexes {
			sure(rollback.Run(s.Context(), s.index(name), rollback.Options{To: 1, DiscardChanges: state == built, AllowExposure: state == built}))
		}
		s.expect(state)
	}
}

// applyAndRollBack replays a journal whose last batch is of today's version.
func applyAndRollBack(s *site) {
	applyNext(s)
	for _, name := range frozenIndexes {
		sure(rollback.Run(s.Context(), s.index(name), rollback.Options{To: 1}))
	}
	s.expect(changed)
}

// pageAcrossVersions uses a cursor after its blobs have been written again in
// today's version, which gives even the same contents another checksum.
func pageAcrossVersions(s *site) {
	const index = "follows"
	next := s.firstCursor(index)
	compactIndex(s)
	s.expectRest(index, next)
}

func (s *site) page(name string, limit int, cursor string) []byte {
	s.Helper()
	request := fmt.Appendf(nil, `{"unrestricted": true, "limit": %d, "cursor": %q}`, limit, cursor)
	w := s.serve()(name, frozenKey, request)
	if w.Code != http.StatusOK {
		s.Fatalf("%s: %s: %s", name, request, w.Body)
	}
	return w.Body.Bytes()
}

// firstCursor returns the cursor that follows the first hit.
func (s *site) firstCursor(name string) string {
	return sure(decode[struct{ Next string }](s.page(name, 1, ""))).Next
}

func (s *site) expectRest(name, cursor string) {
	s.Helper()
	rest := sure(decode[answer](s.page(name, 1000, cursor)))
	if len(rest.Hits) != rest.Total-1 {
		s.Errorf("the cursor of %s gives %d hits of %d", name, len(rest.Hits), rest.Total)
	}
}

func resumeJob(s *site) {
	board := pipeline.Jobs(s.writers(), nil)
	ref := sure(board.List(s.Context()))[0]
	must(s.T, board.Resume(s.Context(), ref, 0))
	resumed := sure(board.Get(s.Context(), ref))
	if resumed.Version < 2 {
		s.Errorf("the resumed job still has version %d, so an earlier release would work on it", resumed.Version)
	}
	s.finish(board, ref)
	s.expect(settled, ref.Index)
}

func (s *site) finish(board *job.Board, ref job.Ref) {
	if step := sure(board.RunLocally(s.Context(), ref)); step.State != job.Done {
		s.Fatalf("the job is %s: %s", step.State, step.Outcome)
	}
}

func buildFromExport(s *site) {
	for _, name := range frozenIndexes {
		must(s.T, os.RemoveAll(filepath.Join(s.store, name)))
		from := []string{s.export(name)}
		o := builder.Options{Store: s.store, Schema: s.source(name, "schema.yaml"), Docs: from, Edges: from}
		if name == "people" {
			o.Blocks = from
		}
		sure(builder.Build(s.Context(), o))
	}
	s.expect(settled)
}

// rebuildAsNames makes a stored text field forgive, and then makes it text again.
func rebuildAsNames(s *site) {
	const index = "people"
	asText := sure(os.ReadFile(s.source(index, "schema.yaml")))
	rebuild := func(schema []byte) {
		path := filepath.Join(s.dir, "rebuilt.yaml")
		must(s.T, os.WriteFile(path, schema, 0o600))
		writers := s.writers()
		board := pipeline.Jobs(writers, nil)
		p := sure(pipeline.ProposeRebuild(s.Context(), writers.Store(), pipeline.RebuildOptions{Schema: path}))
		s.finish(board, sure(p.Start(s.Context(), board, 1)))
	}
	ask := func(q, match string) answer {
		request := fmt.Appendf(nil, `{"unrestricted": true, "q": %q, "match": %q, "search_in": ["name"], "sort": ["id"], "limit": 1000}`, q, match)
		w := s.serve()(index, frozenKey, request)
		if w.Code != http.StatusOK {
			s.Fatalf("%s: %s", request, w.Body)
		}
		return sure(decode[answer](w.Body.Bytes()))
	}
	// The frozen names have kana, and none has these letters.
	const romaji, kana = "kakaka", "かかか"
	before := ask(kana, "strict").Total
	if n := ask(romaji, "forgiving").Total; before == 0 || n != 0 {
		s.Fatalf("as text, %s finds %d and %s finds %d", kana, before, romaji, n)
	}
	rebuild(bytes.Replace(asText, []byte(`"name":{"type":"text"`), []byte(`"name":{"type":"name"`), 1))
	if forgiven, strict := ask(romaji, "forgiving").Total, ask(kana, "strict").Total; forgiven == 0 || strict != before {
		s.Errorf("as a name, %s finds %d, and %s strictly %d of %d", romaji, forgiven, kana, strict, before)
	}
	rebuild(asText)
	s.expect(settled, index)
}
