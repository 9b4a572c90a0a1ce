package promises

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

// A frozen format is a folder with three files: answers, the trees of their requests, and
// an archive, which neither git nor an editor will touch up, of
//
//	store/         the indexes below, an alias, the access rules and a job
//	export/INDEX/  an export of each index
//	source/INDEX/  its input, the log that it has followed, and the next lines of that
const (
	archiveFile = "files.zip"
	answersFile = "answers.jsonl"
	treesFile   = "trees.jsonl"

	logFile, nextFile = "log.jsonl", "next.jsonl"
	frozenAlias       = "split"
	frozenKeyID       = "frozentest"
	frozenKey         = "tsute_" + frozenKeyID + "_NOT-A-SECRET"
)

var frozenIndexes = []string{"people", "follows", "crowd"}

// The states of the data for which answers are kept. Compaction settles _degree.
const (
	built          = "built"
	frozen         = "frozen"
	settled        = "settled"
	changed        = "changed"
	changedSettled = "changed and settled"
)

// exchange is a line of answersFile.
type exchange struct {
	State   string          `json:"state"`
	Name    string          `json:"name"`
	Request json.RawMessage `json:"request"`
	Answer  answer          `json:"answer"`
}

// trees is a line of treesFile. It has what the plain scan needs in place of the text
// of the request on the same line of answersFile.
type trees struct {
	Query  []plainscan.Clause  `json:",omitempty"`
	Filter plainscan.Filter    `json:",omitzero"`
	Sort   []plainscan.SortKey `json:",omitempty"`
}

// answer has the keys that are compared. A later release may give more.
type answer struct {
	Index string `json:"index"`
	Total int    `json:"total"`
	Hits  []struct {
		ID    string         `json:"id"`
		Score float64        `json:"score"`
		Doc   map[string]any `json:"doc,omitempty"`
		Graph *struct {
			Hops   int      `json:"hops"`
			Mutual int      `json:"mutual"`
			Via    []string `json:"via,omitempty"`
		} `json:"graph,omitempty"`
		Explain *struct {
			Static    float64 `json:"static"`
			Graph     float64 `json:"graph"`
			Text      float64 `json:"text"`
			Exact     float64 `json:"exact"`
			Boost     float64 `json:"boost"`
			Closeness float64 `json:"closeness"`
		} `json:"explain,omitempty"`
	} `json:"hits,omitempty"`
	Facets map[string][]struct {
		Value any `json:"value"`
		Count int `json:"count"`
	} `json:"facets,omitempty"`
	Stats map[string]struct {
		Min any `json:"min"`
		Max any `json:"max"`
	} `json:"stats,omitempty"`
}

// decode keeps every digit of an int.
func decode[T any](data []byte) (value T, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

func formatDir(version int) string { return filepath.Join(frozenDir, fmt.Sprint("format-", version)) }

// released returns the frozen folders of versions 1 to current. Only the current
// one may be missing, since it is frozen when it is first released.
func released(t *testing.T, folder func(version int) string, current int) []string {
	t.Helper()
	var dirs []string
	for version := 1; version <= current; version++ {
		dir := folder(version)
		_, err := os.Stat(dir)
		unreleased := version > 1 && version == current && errors.Is(err, fs.ErrNotExist)
		if unreleased {
			break
		}
		if err != nil {
			t.Fatalf("%v; a version is raised only once between releases", err)
		}
		dirs = append(dirs, dir)
	}
	return dirs
}

// site is a folder laid out like the archive.
type site struct {
	*testing.T
	dir, store string
	exchanges  []exchange
}

func newSite(t *testing.T) *site {
	dir := t.TempDir()
	return &site{T: t, dir: dir, store: filepath.Join(dir, "store")}
}

func thaw(t *testing.T, format string) *site {
	t.Helper()
	s := newSite(t)
	archive, err := zip.OpenReader(filepath.Join(format, archiveFile))
	must(t, err)
	defer archive.Close()
	must(t, os.CopyFS(s.dir, archive))
	s.exchanges = decodeLines[exchange](filepath.Join(format, answersFile))
	return s
}

func decodeLines[T any](path string) (values []T) {
	for line := range bytes.Lines(sure(os.ReadFile(path))) {
		values = append(values, sure(decode[T](line)))
	}
	return values
}

func (s *site) source(index, file string) string { return filepath.Join(s.dir, "source", index, file) }

func (s *site) export(index string) string { return filepath.Join(s.dir, "export", index) }

func (s *site) open() store.Store { return sure(storage.Open(s.Context(), s.store)) }

func (s *site) index(name string) *catalog.Index { return sure(catalog.Open(s.open(), name)) }

func (s *site) writers() *writer.Writers {
	w := sure(writer.Open(s.Context(), writer.Options{Store: s.store}))
	s.Cleanup(func() { must(s.T, w.Close()) })
	return w
}

// serve returns a function that posts searches to the store as it is now.
func (s *site) serve() func(name, key string, request []byte) *httptest.ResponseRecorder {
	engine := sure(tsute.Open(s.Context(), s.store))
	s.Cleanup(func() { must(s.T, engine.Close()) })
	handler := engine.Handler(tsute.WithGate(sure(engine.NewGate(s.Context(), tsute.Access{}))))
	return func(name, key string, request []byte) *httptest.ResponseRecorder {
		r, w := httptest.NewRequest(http.MethodPost, "/v1/indexes/"+name+"/search", bytes.NewReader(request)), httptest.NewRecorder()
		if key != "" {
			r.Header.Set("Authorization", "Bearer "+key)
		}
		handler.ServeHTTP(w, r)
		return w
	}
}

// expect checks the answers of a state, or only those that some indexes give.
func (s *site) expect(state string, indexes ...string) {
	s.Helper()
	post, asked := s.serve(), 0
	for _, x := range s.exchanges {
		if x.State != state || indexes != nil && !slices.Contains(indexes, x.Answer.Index) {
			continue
		}
		asked++
		w := post(x.Name, frozenKey, x.Request)
		if w.Code != http.StatusOK {
			s.Fatalf("%s, %s: %s: %s", state, x.Name, x.Request, w.Body)
		}
		if diff := diffAnswers(x.Answer, sure(decode[answer](w.Body.Bytes()))); diff != "" {
			s.Fatalf("%s, %s: %s (-frozen +now):\n%s", state, x.Name, x.Request, diff)
		}
	}
	if asked == 0 {
		s.Fatalf("no answers are kept for %s", state)
	}
}
