//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
	"github.com/tsute-search/tsute/internal/testkit/privacy"
)

// lifeLabel marks what lives count in the tally.
const lifeLabel = "privacy: "

// live takes a store of its own through one life of the privacy test. That store is
// on the soak's disk or bucket, and so has the same faults.
func (s *soak) live(a actor) {
	number := s.tally.count(lifeLabel + privacy.WholeLives)
	a.label = lifeLabel
	site := &soakSite{actor: a, operator: a, store: store(fmt.Sprint(s.store, "/life-", number))}
	defer site.close()
	// One store begins with followers and the other without.
	seed := *soakSeed*6000 + uint64(number)
	if s.s3 != nil {
		seed += 3001
	}
	privacy.Live(s.over, a.T, site, seed, func(kind string) { s.tally.add(lifeLabel+kind, 1) })
}

// soakSite is a privacy.Site on the binary.
type soakSite struct {
	actor
	// operator runs the commands. It may have a wrong clock, which the server never has.
	operator actor
	ahead    time.Duration
	store    store

	// server is started by the first search.
	server    *server
	endServer func()
	// lastCommand is when that ended.
	lastCommand time.Time
}

func (s *soakSite) close() {
	if s.server != nil {
		s.endServer()
	}
	if s.soak.s3 == nil {
		must(s.T, os.RemoveAll(string(s.store)))
	}
}

func (s *soakSite) WithClock(t *testing.T, ahead time.Duration, part func(*testing.T)) {
	s.operator = s.withClock(ahead)
	s.ahead = ahead
	part(t)
}

func (s *soakSite) Now() time.Time { return time.Now() }

func (s *soakSite) args(command string, more ...string) []string {
	return s.soak.argsFor(s.store, command, more...)
}

func (s *soakSite) Rollback(index string, to uint64, _ func()) error {
	args := s.args("rollback", "--index", index)
	if to != 0 {
		args = append(args, "--generation", fmt.Sprint(to))
	}
	return s.publish(index, func() (outcome, bool) { return s.start(nil, args).wait(atRisk), true })
}

func (s *soakSite) SetAlias(shares []privacy.Share) error {
	args := s.args("alias", privacy.Alias)
	for _, share := range shares {
		args = append(args, fmt.Sprintf("%s=%d", share.Index, share.Percent))
	}
	err := s.insist("", args)
	time.Sleep(freshness) // no request can ask for a newer alias
	return err
}

func (s *soakSite) Apply(name, lines string) error {
	return s.insist(lines, s.args("apply", "--index", name, "--changes", "-"))
}

func (s *soakSite) Follow(index, log string) error {
	deadLetters := filepath.Join(filepath.Dir(log), index+".dead-letters.jsonl")
	return s.insist("", s.args("follow", "--index", index, "--changes", log, "--dead-letters", deadLetters, "--until-caught-up"))
}

func (s *soakSite) Export(index, dir string) error {
	for {
		must(s.T, os.RemoveAll(dir))
		if o := s.start(nil, s.args("export", "--index", index, "--to", dir)).wait(spared); !s.isInterrupted(o) {
			return o.err
		}
	}
}

func (s *soakSite) Compact(index string) error {
	return exceptClockWarning(s.insist("", s.args("compact", "--index", index)))
}

// exceptClockWarning is for compact, which exits with 1 after its work if it doubts the clock.
func exceptClockWarning(err error) error {
	if err != nil && strings.Contains(err.Error(), "--trust-clock") {
		return nil
	}
	return err
}

func (s *soakSite) Collect(index string, expireCursors bool) error {
	return s.insist("", s.args("gc", "--index", index, fmt.Sprint("--expire-cursors=", expireCursors)))
}

func (s *soakSite) Tidy(index string) error {
	if err := exceptClockWarning(s.insist("", s.args("compact", "--index", index, "--if-due"))); err != nil {
		return err
	}
	return s.Collect(index, false)
}

func (s *soakSite) Search(name string, r search.Request, c *plainscan.Corpus) (*search.Result, error) {
	o := s.ask(name+"/search", r, r.Cursor != "")
	if o.status != http.StatusOK {
		return nil, s.errorIn(o)
	}
	return c.DecodeResult([]byte(o.output))
}

func (s *soakSite) Path(name string, r search.PathRequest, c *plainscan.Corpus) (*search.Path, error) {
	o := s.ask(name+"/path", r, false)
	if o.status != http.StatusOK {
		return nil, s.errorIn(o)
	}
	return c.DecodePath([]byte(o.output))
}

func (s *soakSite) errorIn(o outcome) error {
	var answer struct{ Error *search.Error }
	must(s.T, json.Unmarshal([]byte(o.output), &answer))
	return answer.Error
}

// ask posts a request until no fault gets in the way.
func (s *soakSite) ask(route string, r any, hasCursor bool) outcome {
	if s.server == nil {
		p, end := s.launch(nil, s.args("serve", "--listen", "127.0.0.1:0", "--quiet", "--read-only"))
		s.endServer = end
		s.server = &server{process: p, base: p.client().base}
	}
	body, err := json.Marshal(r)
	must(s.T, err)
	for {
		o := s.send(s.server, route, body)
		// For a second, the server may still look for a generation that gc has removed.
		mayBeCollected := hasCursor && o.began.Sub(s.lastCommand) < freshness
		if o.status != http.StatusServiceUnavailable || !mayBeCollected && s.succeeded(o, storeReadFaults...) {
			return o
		}
		time.Sleep(retryPause)
	}
}
