//go:build e2e

package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/sourcefile"
	"github.com/tsute-search/tsute/internal/testkit/servers"
)

// patience only ends a test that would otherwise hang.
const patience = 5 * time.Minute

// settleTime only ends a test that has failed.
const settleTime = 30 * time.Second

func init() {
	// Nothing may depend on this being UTC.
	time.Local = time.FixedZone("", -7*60*60)
}

// site is a server as one test sees it.
type site struct {
	*testing.T
	ctx    context.Context
	server *servers.Server
}

func startSite(t *testing.T, kind *servers.Kind) site {
	t.Parallel()
	server, err := servers.Start(t.Context(), kind)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return site{t, t.Context(), server}
}

func (s site) try(name string, test func(site)) {
	s.Run(name, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		test(site{t, ctx, s.server})
	})
}

func (s site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) run(statements ...string) {
	s.Helper()
	s.must(s.server.Run(s.ctx, statements...))
}

// plainSchema reads no column but the id.
const plainSchema = "{name: people, fields: {name: {type: text}}}"

// setup is what a test follows. Only source or tables is needed.
type setup struct {
	// source is the text of a source file.
	source string
	tables sourcefile.Tables
	// schema defaults to plainSchema, and url to the server's with its password.
	schema, url string
	notice      func(string)
}

func (s site) parse(u setup) (sourcefile.Source, *schema.Schema) {
	s.Helper()
	index, err := schema.Parse("schema", []byte(cmp.Or(u.schema, plainSchema)))
	s.must(err)
	source, err := u.tables.Source()
	if u.source != "" {
		source, err = sourcefile.Parse("source", []byte(u.source))
	}
	s.must(err)
	return source, index
}

func (s site) source(u setup) changelog.Source {
	s.Helper()
	source, index := s.parse(u)
	log, err := Log(cmp.Or(u.url, s.server.URLWithPassword()), source, LogOptions{Notice: u.notice})
	s.must(err)
	log, err = log.For(index)
	s.must(err)
	return log
}

// refuses checks that a source cannot be started, for good and with a reason.
func (s site) refuses(u setup, reason string) {
	s.Helper()
	_, err := s.source(u).End(s.ctx)
	s.wantFatal(err, reason)
}

func (s site) wantFatal(err error, reason string) {
	s.Helper()
	if !changelog.IsFatal(err) || !strings.Contains(err.Error(), reason) || strings.Contains(err.Error(), "s3cr3t") {
		s.Errorf("got %v (fatal: %v), want a fatal error with %q and no password", err, changelog.IsFatal(err), reason)
	}
}

// reader is a follower without an index: a log, the position that it has reached, and the
// state that a snapshot and the log's entries come to.
type reader struct {
	site
	setup    setup
	source   changelog.Source
	log      changelog.Log
	position string
	state    state
}

// follow returns a reader that has taken a snapshot at the present end of the log.
func (s site) follow(u setup) *reader {
	s.Helper()
	r := &reader{site: s, setup: u, source: s.source(u)}
	r.startOver()
	s.Cleanup(r.close)
	return r
}

// startOver tries again, since a server may not yet have noticed that a log was closed.
func (r *reader) startOver() {
	r.Helper()
	r.close()
	for {
		var err error
		if r.position, err = r.source.End(r.ctx); err == nil || !r.retries(err) {
			r.must(err)
			r.state = r.snapshot(r.setup)
			return
		}
	}
}

// retries pauses and reports true, unless another try is of no use.
func (r *reader) retries(err error) bool {
	if changelog.IsFatal(err) || r.ctx.Err() != nil {
		return false
	}
	r.Log("trying again after: ", err)
	time.Sleep(100 * time.Millisecond)
	return true
}

func (r *reader) close() {
	if r.log != nil {
		_ = r.log.Close()
		r.log = nil
	}
}

// next reconnects as a follower does, and gives up only on a fatal error.
func (r *reader) next() (entry changelog.Entry, err error) {
	for {
		if r.log == nil {
			r.log, err = r.source.Open(r.ctx, r.position)
		}
		if r.log != nil {
			entry, err = r.log.Next(r.ctx)
		}
		if err == nil {
			r.apply(entry)
			return entry, nil
		}
		if r.close(); !r.retries(err) {
			return entry, err
		}
	}
}

// until returns the first entry that is wanted.
func (r *reader) until(wanted func(changelog.Entry) bool) changelog.Entry {
	r.Helper()
	for {
		entry, err := r.next()
		if r.must(err); wanted(entry) {
			return entry
		}
	}
}

func hasChanges(e changelog.Entry) bool { return len(e.Lines)+len(e.Changes) > 0 }

// wantCurrent reads until the reader's state equals a new snapshot. Nothing may be written meanwhile.
func (r *reader) wantCurrent() {
	r.Helper()
	want := r.snapshot(r.setup)
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	if r.log == nil {
		r.until(func(e changelog.Entry) bool { return e.CaughtUp })
	}
	defer time.AfterFunc(settleTime, cancel).Stop()
	for !maps.Equal(r.state, want) {
		entry, err := r.log.Next(ctx)
		switch {
		case ctx.Err() != nil:
			r.Fatalf("-snapshot +followed:\n%s", gocmp.Diff(want, r.state))
		case err != nil:
			r.close()
			r.until(func(changelog.Entry) bool { return true })
		default:
			r.apply(entry)
		}
	}
}

// wantCaughtUpWhileBusy writes before every read, so that the log never runs dry.
func (r *reader) wantCaughtUpWhileBusy(write string) {
	r.Helper()
	r.close()
	for caughtUp := false; !caughtUp; {
		r.run(write)
		caughtUp = r.until(func(changelog.Entry) bool { return true }).CaughtUp
	}
}

// wantStop reads until the log fails for good.
func (r *reader) wantStop(reason string) error {
	r.Helper()
	for {
		if _, err := r.next(); err != nil {
			r.wantFatal(err, reason)
			return err
		}
	}
}

// wantUnlogged checks that the log asks for a snapshot, and does so again on opening. It then takes one.
func (r *reader) wantUnlogged(reason string) {
	r.Helper()
	for range 2 {
		if err := r.wantStop(reason); !errors.Is(err, changelog.ErrUnlogged) {
			r.Errorf("%v does not ask for a snapshot", err)
		}
	}
	r.startOver()
}

func (r *reader) wantLost(reason string) {
	r.Helper()
	if err := r.wantStop(reason); !errors.Is(err, changelog.ErrPositionLost) {
		r.Errorf("%v is not a lost position", err)
	}
}

// testTLS restarts the server with a certificate of its own making. A snapshot and
// the log must refuse it with the first parameters, and take it with the second,
// which end in the name of its file.
func (s site) testTLS(u setup, distrusting, trusting string) {
	s.try("TLS", func(s site) {
		file, err := s.server.OfferTLS(s.ctx)
		s.must(err)
		for parameters, want := range map[string]string{distrusting: "unknown authority", trusting + file: "<nil>"} {
			url := s.urlWith(parameters)
			session, errSnapshot := Snapshot(s.ctx, url, database.Options{})
			if errSnapshot == nil {
				s.must(session.Close())
			}
			u.url = url
			r := &reader{site: s, source: s.source(u), state: state{}}
			if r.position, err = r.source.End(s.ctx); err == nil {
				r.until(func(e changelog.Entry) bool { return e.CaughtUp })
				r.close()
			}
			if !strings.Contains(fmt.Sprint(errSnapshot), want) || !strings.Contains(fmt.Sprint(err), want) {
				s.Errorf("%s: a snapshot gave %v and the log %v, want %s", parameters, errSnapshot, err, want)
			}
		}
	})
}

func (s site) urlWith(parameters string) string {
	url := s.server.URLWithPassword()
	if strings.Contains(url, "?") {
		return url + "&" + parameters
	}
	return url + "?" + parameters
}

// wantWarning checks that a first run warns of just one thing.
func (s site) wantWarning(u setup, about string) {
	s.Helper()
	var warnings []string
	u.notice = func(text string) {
		if strings.HasPrefix(text, "warning: ") {
			warnings = append(warnings, text)
		}
	}
	_, err := s.source(u).End(s.ctx)
	if s.must(err); len(warnings) != 1 || !strings.Contains(warnings[0], about) {
		s.Errorf("got %q, want a warning of %s", warnings, about)
	}
}

// firstRow returns that of a query, read in a snapshot after a pause.
func (s site) firstRow(url, query string, pause time.Duration) string {
	s.Helper()
	session, err := Snapshot(s.ctx, url, database.Options{})
	s.must(err)
	defer session.Close()
	time.Sleep(pause)
	rows, err := session.Rows(s.ctx, query, database.Range{})
	s.must(err)
	defer rows.Close()
	row, err := rows.Next()
	s.must(err)
	return string(row)
}
