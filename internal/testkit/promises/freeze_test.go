package promises

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/tsute-search/tsute/builder"
	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/ingest/export"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/shardfmt"
	"github.com/tsute-search/tsute/wasm"
)

// freezeInto writes files to a folder, which it returns. That is dir with -freeze,
// unless an earlier release has made dir, and otherwise a temporary one.
func freezeInto(t *testing.T, dir string, files map[string][]byte) string {
	_, err := os.Stat(dir)
	if !*freeze || err == nil {
		dir = t.TempDir()
	}
	must(t, os.MkdirAll(dir, 0o755))
	for name, data := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), data, 0o644))
	}
	return dir
}

// This runs without -freeze too, so that freezing still works on the day of a release.
func TestFreezeStore(t *testing.T) {
	var files map[string][]byte
	// Its clock is in the year 2000, so every hold and cursor in the store has
	// run out from the start, and the tests meet the same store on any day.
	synctest.Test(t, func(t *testing.T) { files = freezeFormat(newSite(t)) })
	s := thaw(t, freezeInto(t, formatDir(shardfmt.Version), files))
	checkContents(s)
	checkOptionalSections(s)
	searchFrozen(s)
}

// checkOptionalSections makes sure that the store to be frozen has the sections that only
// some data calls for. Earlier formats lack them, so checkContents cannot ask.
func checkOptionalSections(s *site) {
	var stored []byte
	for _, path := range sure(filepath.Glob(filepath.Join(s.store, "*", "blobs", "*"))) {
		stored = append(stored, sure(os.ReadFile(path))...)
	}
	for _, section := range []string{"word-edges", "name-parts", "name-keys", "name-slips", "name-beginnings", "falling", "list-numbers"} {
		if !bytes.Contains(stored, []byte(section)) {
			s.Errorf("the frozen store lacks the section %s", section)
		}
	}
}

func (s *site) head(index string) *shardfmt.Manifest {
	return sure(s.index(index).Head(s.Context())).Manifest
}

func freezeFormat(s *site) map[string][]byte {
	all, shares := histories(), shardfmt.Shares{{Index: "people", Percent: 60}, {Index: "follows", Percent: 40}}
	for name, h := range all {
		s.live(name, h)
		sure(export.Run(s.Context(), sure(storage.Open(s.Context(), s.export(name))), export.Options{Index: s.index(name)}))
	}
	sure(catalog.SetAlias(s.Context(), s.open(), frozenAlias, shares, nil))
	s.grantAccess()
	s.leaveJob("follows")

	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	must(s.T, w.AddFS(os.DirFS(s.dir)))
	must(s.T, w.Close())
	answers, allTrees := exchanges(all, shares)
	return map[string][]byte{archiveFile: archive.Bytes(), answersFile: encodeLines(s.T, answers), treesFile: encodeLines(s.T, allTrees)}
}

// live builds an index and applies its batches, which leave it at the end of its log.
func (s *site) live(name string, h history) {
	must(s.T, os.MkdirAll(s.source(name, ""), 0o755))
	files := sure(h.first.Write(s.source(name, "")))
	o := builder.Options{Store: s.store, Schema: files.Schema, Docs: []string{files.Docs}, Edges: []string{files.Edges}, EdgeWeight: files.EdgeWeight, Shards: h.shards}
	if h.first.Blocks != nil {
		o.Blocks = []string{files.Blocks}
	}
	if plugin := h.first.Schema.Graph.Scorer; plugin != "" {
		must(s.T, os.WriteFile(s.source(name, plugin), wasm.Module, 0o600))
	}
	if h.inPieces > 0 {
		s.buildInPieces(o, h.inPieces)
	} else {
		sure(builder.Build(s.Context(), o))
	}

	writers := s.writers()
	for _, batch := range h.batches {
		sure(writers.Apply(s.Context(), name, bytes.NewReader(sure(h.first.Lines(batch)))))
	}
	must(s.T, os.WriteFile(s.source(name, logFile), sure(h.first.Lines(slices.Concat(h.batches...))), 0o600))
	must(s.T, os.WriteFile(s.source(name, nextFile), sure(h.first.Lines(h.next)), 0o600))
	end := writer.Batch{Schema: s.head(name).Schema, Source: logFile, To: sure(s.log(name).End(s.Context()))}
	sure(sure(writers.Writer(s.Context(), name)).Commit(s.Context(), end))
}

// buildInPieces edits a job's plan, which would otherwise cut no graph this small.
func (s *site) buildInPieces(o builder.Options, entries int) {
	writers := s.writers()
	board := pipeline.Jobs(writers, nil)
	ref := sure(sure(pipeline.ProposeBuild(s.Context(), writers.Store(), pipeline.Options(o))).Start(s.Context(), board, 1))
	jobs := filepath.Join(s.store, catalog.JobPrefix(ref.Index))
	path := filepath.Join(jobs, ref.ID, catalog.JobFile)
	plan := regexp.MustCompile(`("entries_per_piece":)\d+`).ReplaceAll(sure(os.ReadFile(path)), fmt.Append([]byte("${1}"), entries))
	must(s.T, os.WriteFile(path, plan, 0o600))
	s.finish(board, ref)
	must(s.T, os.RemoveAll(jobs))
}

// grantAccess puts frozenKey in the place of a real one, which would look like a leak.
func (s *site) grantAccess() {
	grant := access.Grant{Indexes: []string{access.AllIndexes}, Scopes: []access.Scope{access.Read, access.Unrestricted}}
	secret := sure(access.CreateKey(s.Context(), s.open(), "for tests only", grant))
	must(s.T, access.SetPublic(s.Context(), s.open(), "crowd", true))
	hash := func(secret string) string {
		sum := sha256.Sum256([]byte(secret))
		return base64.StdEncoding.EncodeToString(sum[:])
	}
	path := filepath.Join(s.store, "_access.json")
	rules := strings.NewReplacer(access.IDOf(secret), frozenKeyID, hash(secret), hash(frozenKey)).Replace(string(sure(os.ReadFile(path))))
	must(s.T, os.WriteFile(path, []byte(rules), 0o600))
}

// leaveJob stops a rebuild in its second stage, with chunks and a mark.
func (s *site) leaveJob(index string) {
	writers := s.writers()
	board := pipeline.Jobs(writers, nil)
	ref := sure(sure(pipeline.ProposeRebuild(s.Context(), writers.Store(), pipeline.RebuildOptions{Index: index, Shards: 3})).Start(s.Context(), board, 1))
	for range 2 {
		step := sure(board.Step(s.Context(), ref))
		for _, number := range step.Tasks {
			must(s.T, board.Task(s.Context(), job.Task{Ref: ref, Round: step.Round, Number: number}))
		}
	}
}
