package promises

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
	"github.com/tsute-search/tsute/shardfmt"
)

var reanswer = flag.Bool("reanswer", false, "write the frozen answers anew, after a deliberate change to what a search means")

// The answers are kept, and not worked out in each run, so that a change to the
// plain scan and the engine alike cannot pass unnoticed.
func TestFrozenAnswersAreThoseOfAPlainScan(t *testing.T) {
	for _, format := range released(t, formatDir, shardfmt.Version) {
		s := thaw(t, format)
		scanners := s.scanners()
		allTrees := decodeLines[trees](filepath.Join(format, treesFile))
		for i, x := range s.exchanges {
			scanner := scanners[x.Answer.Index][x.State]
			r := plainscan.Request{Request: sure(decode[search.Request](x.Request)), Query: allTrees[i].Query, Filter: allTrees[i].Filter, Sort: allTrees[i].Sort}
			r.Request.Query, r.Request.Filter, r.Request.Sort = "", "", nil
			want := scanAnswer(scanner, r)
			if diff := diffAnswers(x.Answer, want); diff != "" && *reanswer {
				s.exchanges[i].Answer = want
			} else if diff != "" {
				t.Fatalf("%s, %s: %s (-frozen +scan):\n%s\nif that is meant, give the upgrade step and run this test with -reanswer", x.State, x.Name, x.Request, diff)
			}
		}
		if *reanswer {
			must(t, os.WriteFile(filepath.Join(format, answersFile), encodeLines(t, s.exchanges), 0o644))
		}
	}
}

// scanners reads the frozen input, and returns a scanner for each index and state.
func (s *site) scanners() map[string]map[string]*plainscan.Scanner {
	scanners := map[string]map[string]*plainscan.Scanner{}
	for _, name := range frozenIndexes {
		h := history{first: sure(plainscan.ReadCorpus(s.source(name, "")))}
		if h.first.Schema.Visibility != "" {
			h.first.Rule = frozenRule
		}
		h.batches = [][]plainscan.Change{sure(h.first.ReadChanges(s.source(name, logFile)))}
		h.next = sure(h.first.ReadChanges(s.source(name, nextFile)))
		scanners[name] = map[string]*plainscan.Scanner{}
		for state, corpus := range h.states() {
			scanners[name][state] = plainscan.New(corpus)
		}
	}
	return scanners
}

func scanAnswer(scanner *plainscan.Scanner, r plainscan.Request) answer {
	return sure(decode[answer](sure(json.Marshal(sure(scanner.Answer(r))))))
}

func diffAnswers(a, b answer) string {
	return cmp.Diff(a, b, cmpopts.EquateApprox(0, 1e-6), cmpopts.EquateEmpty())
}

func encodeLines[T any](t *testing.T, values []T) []byte {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, x := range values {
		must(t, encoder.Encode(x))
	}
	return lines.Bytes()
}
