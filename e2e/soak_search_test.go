//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/testkit/plainscan"
)

// freshness is the promised second, and some room.
const freshness = 1100 * time.Millisecond

// page is an answer that has yet to be judged.
type page struct {
	request    plainscan.Request
	result     *search.Result
	generation uint64
	asked      time.Time
	// A cursor's page has a first one. Its server was at a generation from earliest to latest.
	first            *page
	earliest, latest uint64
	// states are those that the judge found to give this answer.
	states []*state
}

// search returns nil if a fault got in the way.
func (s *soak) search(a actor, to *server, r plainscan.Request) *page {
	body, err := json.Marshal(r)
	must(a.T, err)
	o := a.post(to, "search", body)
	if o.status == http.StatusGone && r.Cursor != "" {
		return &page{} // only the caller knows how old the cursor is
	}
	if !a.succeeded(o, readFaults...) {
		return nil
	}
	p := &page{request: r, asked: o.began}
	p.result, err = s.people.DecodeResult([]byte(o.output))
	must(a.T, err)
	p.generation, err = strconv.ParseUint(p.result.Generation, 10, 64)
	must(a.T, err)
	s.ledger.see(p.generation)

	least, _ := strconv.ParseUint(r.MinGeneration, 10, 64) // 0 if there is none
	if r.Cursor == "" {
		least = max(least, s.ledger.acknowledgedBy(o.began.Add(-freshness)))
	}
	if p.generation < least {
		a.Fatalf("%s was answered from generation %d, and not %d or later", body, p.generation, least)
	}
	return p
}

// submit drops nothing, even once the soak is over: a second page is judged by its first.
func (s *soak) submit(p *page) {
	if p != nil {
		s.pages <- p
	}
}

// awaitJudge keeps a slow machine from piling up answers.
func (s *soak) awaitJudge(a actor) {
	for len(s.pages) > 20 && s.over.Err() == nil {
		a.pause(100 * time.Millisecond)
	}
}

func (s *soak) read(a actor) {
	a.pause(150 * time.Millisecond)
	s.awaitJudge(a)
	s.submit(s.search(a, a.anyServer(), a.Request(s.people)))
}

// turnPages asks for a second page, a while after the first and from any server.
func (s *soak) turnPages(a actor) {
	a.pause(150 * time.Millisecond)
	s.awaitJudge(a)
	r := a.Request(s.people)
	r.Offset, r.Limit = 0, new(1+a.IntN(20))
	first := s.search(a, a.anyServer(), r)
	if s.submit(first); first == nil || first.result.Next == "" {
		return
	}
	if a.pause(time.Second); a.oneIn(10) {
		a.rest(20 * time.Second)
	}
	r.Cursor = first.result.Next
	to, probe := a.anyServer(), plainscan.Request{Request: search.Request{Limit: new(0), MinGeneration: first.result.Generation}}
	before, second, after := s.search(a, to, probe), s.search(a, to, r), s.search(a, to, probe)
	switch {
	case before == nil || second == nil || after == nil:
	case second.result == nil && s.ledger.undoesDelete(first.generation):
		s.tally.add(cursorsEnded, 1)
	case second.result == nil:
		a.succeeded(outcome{began: first.asked, err: errors.New("a cursor expired early")}, expiry)
	case second.generation != first.generation:
		a.Fatalf("a cursor on generation %d was answered from %d", first.generation, second.generation)
	default:
		second.request.Cursor, second.first, second.earliest, second.latest = "", first, before.generation, after.generation
		s.submit(second)
	}
}

// judge compares each page with a plain scan, once the ledger knows all that it will.
func (s *soak) judge(a actor) {
	for p := range s.pages {
		eventually(a.T, "the writers are acknowledged", func() bool { return s.ledger.settled(max(p.generation, p.latest)) })
		check := s.checkFirst
		if p.first != nil {
			check = s.checkSecond
		}
		if err := check(p); err != nil {
			a.Fatalf("generation %d gave a wrong answer to %s\n%v", p.generation, plainscan.JSON(p.request), err)
		}
		if s.tally.add(pagesChecked, 1); p.earliest > p.generation {
			s.tally.add(oldPagesChecked, 1)
		}
	}
}

func (s *soak) checkFirst(p *page) error {
	errs := errors.New("it fits no state that the generation may have")
	for _, state := range s.ledger.states(p.generation) {
		if err := state.scanner().Check(p.request, p.result); err != nil {
			errs = errors.Join(errs, fmt.Errorf("after batches %v: %w", state.version, err))
		} else {
			p.states = append(p.states, state)
		}
	}
	if len(p.states) == 0 {
		return errs
	}
	s.ledger.narrow(p.generation, p.states)
	return nil
}

// checkSecond also needs the generation that was current, since it decides who may be seen.
func (s *soak) checkSecond(p *page) error {
	errs := errors.New("it does not follow its first page")
	for current := p.earliest; current <= p.latest; current++ {
		for _, now := range s.ledger.states(current) {
			for _, then := range p.first.states {
				err := then.scanner().Before(now.scanner()).CheckAfter(p.request, p.first.result, p.result)
				if err == nil {
					return nil
				}
				errs = errors.Join(errs, fmt.Errorf("after batches %v, seen from %v: %w", then.version, now.version, err))
			}
		}
	}
	return errs
}
