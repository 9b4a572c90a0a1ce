//go:build e2e && linux

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

var (
	generationNamed = regexp.MustCompile(`[Gg]eneration\W+(\d+)`)
	filesRemoved    = regexp.MustCompile(`(?m)^Removed .*: ([\d,]+) file`)
	// gc or an erasure may have taken the build before.
	nothingToRollBackTo = regexp.MustCompile(`no longer kept|has no earlier`)
	unfinishedJob       = regexp.MustCompile(`(?m)^(\S+) +people .* (?:running|failed) `)
)

// number returns what a pattern's group finds in text.
func (a actor) number(pattern *regexp.Regexp, text string) uint64 {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		a.Fatalf("no %s in %q", pattern, text)
	}
	n, err := strconv.ParseUint(strings.ReplaceAll(match[1], ",", ""), 10, 64)
	must(a.T, err)
	return n
}

// write sends one batch until it is acknowledged, to a server or through apply.
// After each try it looks at the people whom the batch is about.
func (s *soak) write(a actor, writer int) {
	a.rest(2 * time.Second)
	s.awaitJudge(a)
	changes := s.makeChanges(a, writer)
	lines, err := s.people.Lines(changes)
	must(a.T, err)
	var ids []any
	for _, c := range changes {
		ids = append(ids, c.ID, c.To)
	}
	look := plainscan.Request{Filter: plainscan.Where("id", "IN", ids...), Request: search.Request{Viewer: changes[0].ID, Limit: new(1000), Unrestricted: true}}

	s.writing.RLock()
	defer s.writing.RUnlock()
	b := s.ledger.begin(writer, changes)
	for try := 0; ; try++ {
		var o outcome
		if a.oneIn(3) {
			o = a.command(atRisk, bytes.NewReader(lines), s.args("apply", "--changes", "-"))
		} else {
			o = a.post(a.anyServer(), "changes", lines)
		}
		if a.succeeded(o, writeFaults...) {
			generation := a.number(generationNamed, o.output)
			s.ledger.acknowledge(b, generation, try == 0)
			s.tally.add(batchesAcknowledged, 1)
			look.MinGeneration = fmt.Sprint(generation)
			s.submit(s.search(a, a.anyServer(), look))
			return
		}
		if try == 0 {
			s.tally.add(batchesInDoubt, 1)
		}
		time.Sleep(a.upTo(2 * time.Second))
		s.submit(s.search(a, a.anyServer(), look))
	}
}

// makeChanges keeps to a writer's own people. A link needs both ends to be, since
// it does not commute with a delete of either.
func (s *soak) makeChanges(a actor, writer int) (changes []plainscan.Change) {
	others := func(id string) bool { return xxh3.HashString(id)%writers != uint64(writer) }
	for len(changes) == 0 {
		size := 40
		if a.oneIn(30) {
			size = 400
		}
		blocks := a.BlockChanges(s.people)
		changes = append(a.Changes(s.people, 1+a.IntN(size)), blocks[:min(len(blocks), 3)]...)
		changes = slices.DeleteFunc(changes, func(c plainscan.Change) bool { return others(c.ID) || c.Op == "link" && others(c.To) })
	}
	return changes
}

func (s *soak) compact(a actor) {
	a.rest(8 * time.Second)
	a.succeeded(a.command(atRisk, nil, s.args("compact", fmt.Sprint("--if-due=", a.oneIn(4)))), writeFaults...)
}

// collect expires cursors only in the first fifth of a soak. The rest shows gc as
// it is normally run, which deletes a generation after 16 minutes.
func (s *soak) collect(a actor) {
	a.rest(15 * time.Second)
	args := s.args("gc", "--keep", fmt.Sprint(a.IntN(2)))
	if s.tally.count(filesCollected) == 0 || time.Since(s.began) < *soakDuration/5 && a.oneIn(3) {
		args = append(args, "--expire-cursors")
		defer s.trouble.begin(expiry)()
	}
	if o := a.command(atRisk, nil, args); a.succeeded(o, writeFaults...) {
		files := int(a.number(filesRemoved, o.output))
		if s.tally.add(filesCollected, files); !slices.Contains(args, "--expire-cursors") {
			s.tally.add(filesCollectedByAge, files)
		}
	}
}

func (s *soak) buildAgain(a actor) {
	a.rest(12 * time.Second)
	s.writing.Lock()
	begun := sync.OnceFunc(s.writing.Unlock)
	defer begun()
	a.succeeded(s.build(a, s.ledger.latest().corpus, begun, atRisk), writeFaults...)
	begun()

	a.rest(12 * time.Second)
	rebuild := a.command(atRisk, nil, s.args("rebuild", "--shards", fmt.Sprint(1+a.IntN(3))))
	if !a.succeeded(rebuild, writeFaults...) {
		for !s.endJobs(a, rebuild.began) {
			time.Sleep(time.Second)
		}
	}
	s.rollBack(a)
}

// rollBack may change no answer, since every build has the model's people and every
// change since has to stay.
func (s *soak) rollBack(a actor) {
	o := a.command(atRisk, nil, s.args("rollback"))
	if o.err == nil || !nothingToRollBackTo.MatchString(o.err.Error()) {
		a.succeeded(o, writeFaults...)
	}
}

// build calls begun once tsute has taken more documents than a pipe holds. From
// then on it must carry changes over.
func (s *soak) build(a actor, c *plainscan.Corpus, begun func(), f fate) outcome {
	files, err := c.Write(a.dir)
	must(a.T, err)
	docs, err := os.Open(files.Docs)
	must(a.T, err)
	defer docs.Close()
	return a.command(f, io.MultiReader(docs, onRead(begun)),
		s.args("build", "--schema", files.Schema, "--docs", "-", "--edges", files.Edges, "--edge-weight", files.EdgeWeight, "--blocks", files.Blocks, "--shards", "2"))
}

// onRead is an empty reader that tells when it is reached.
type onRead func()

func (f onRead) Read([]byte) (int, error) {
	f()
	return 0, io.EOF
}

// endJobs resumes or cancels what a rebuild left, and reports whether nothing is.
func (s *soak) endJobs(a actor, began time.Time) bool {
	list := a.command(spared, nil, s.args("jobs", "list"))
	if !a.succeeded(list, writeFaults...) {
		return false
	}
	jobs := unfinishedJob.FindAllStringSubmatch(list.output, -1)
	for _, job := range jobs {
		o := a.command(spared, nil, s.args("jobs", []string{"resume", "resume", "cancel"}[a.IntN(3)], job[1]))
		if o.err != nil && strings.Contains(o.err.Error(), "start it again") {
			o.began = began // an erasure ends a job that an earlier fault has failed
		}
		a.succeeded(o, writeFaults...)
	}
	return len(jobs) == 0 && s.trouble.since(list.began, s3Faults) == ""
}
