//go:build e2e && linux

package e2e

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/storage"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/testkit/privacy"
	"github.com/tsute-search/tsute/shardfmt"
)

const retryPause = 200 * time.Millisecond

// running is a command of a life.
type running struct {
	*process
	site  *soakSite
	began time.Time
	end   func()
}

// start gives each command an address of its own for S3. Once that is closed, no
// write of a killed process can still take effect.
func (s *soakSite) start(stdin io.Reader, args []string) running {
	operator := s.operator
	closeAddress := func() {}
	if s.soak.s3 != nil {
		address := s.soak.s3.listen()
		closeAddress = address.Close
		operator.env = append(slices.Clone(operator.env), "AWS_ENDPOINT_URL="+address.URL)
	}
	began := time.Now()
	p, end := operator.launch(stdin, args)
	return running{p, s, began, func() {
		end()
		closeAddress()
		s.lastCommand = time.Now()
	}}
}

func (r running) wait(f fate) outcome { return r.site.await(f, r.process, r.end, r.began) }

// isInterrupted reports whether a kill or a fault may explain a failure, and then pauses.
// Otherwise that is a refusal.
func (s *soakSite) isInterrupted(o outcome) bool {
	if o.err == nil || !o.killed && s.soak.trouble.since(o.began, storeWriteFaults) == "" {
		return false
	}
	time.Sleep(retryPause)
	return true
}

// insist runs a command that is safe to repeat, until it succeeds or is refused.
func (s *soakSite) insist(input string, args []string) error {
	defer s.refresh()
	for {
		if o := s.start(strings.NewReader(input), args).wait(atRisk); !s.isInterrupted(o) {
			return o.err
		}
	}
}

// publish tries a build or a rollback until it is published or refused, or may not be repeated.
func (s *soakSite) publish(index string, try func() (o outcome, repeatable bool)) error {
	defer s.refresh()
	before := s.head(index).Built
	for {
		o, repeatable := try()
		head := s.head(index)
		published := head.Built != before
		interrupted := s.isInterrupted(o)
		switch {
		case !interrupted && published != (o.err == nil):
			s.Fatalf("published: %t, error: %v", published, o.err)
		case published:
			s.checkClock(head)
			return nil
		case !interrupted:
			return o.err
		case !repeatable:
			return privacy.ErrInterrupted
		}
	}
}

// checkClock makes sure that a wrong clock has reached the program.
func (s *soakSite) checkClock(published *shardfmt.Manifest) {
	if ahead := time.Until(published.Created); (ahead - s.ahead).Abs() > 24*time.Hour {
		s.Fatalf("a generation is dated %s ahead, and the clock should be %s ahead", ahead, s.ahead)
	}
}

// head returns an empty manifest for an index that has yet to be built.
func (s *soakSite) head(index string) *shardfmt.Manifest {
	st, err := storage.Open(s.Context(), string(s.store))
	must(s.T, err)
	for {
		began := time.Now()
		head, err := catalog.HeadIfAny(s.Context(), st, index)
		if s.succeeded(outcome{began: began, err: err}, s3Faults...) {
			return cmp.Or(head, new(shardfmt.Manifest))
		}
		time.Sleep(retryPause)
	}
}

// refresh has the server catch up, which is quicker than waiting until it does.
func (s *soakSite) refresh() {
	for _, index := range privacy.Indexes {
		generation := s.head(index).Generation
		if generation == 0 {
			continue
		}
		r := search.Request{Unrestricted: true, Limit: new(0), MinGeneration: fmt.Sprint(generation)}
		if o := s.ask(index+"/search", r, false); o.status != http.StatusOK {
			s.Fatalf("generation %d of %s gave %d: %s", generation, index, o.status, o.output)
		}
	}
}
