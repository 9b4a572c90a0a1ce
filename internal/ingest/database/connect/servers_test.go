//go:build e2e

package connect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
	"github.com/tsute-search/tsute/internal/testkit/servers"
)

// patience only ends a test that would otherwise hang.
const patience = 5 * time.Minute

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

func (s site) source(t cdc.Tables) changelog.Source { return s.sourceAt(s.server.URLWithPassword(), t) }

func (s site) sourceAt(url string, t cdc.Tables) changelog.Source {
	s.Helper()
	source, err := Log(url, t)
	s.must(err)
	return source
}

// refuses checks that a source cannot be started, for good and with a reason.
func (s site) refuses(source changelog.Source, reason string) {
	s.Helper()
	_, err := source.End(s.ctx)
	s.wantFatal(err, reason)
}

func (s site) wantFatal(err error, reason string) {
	s.Helper()
	if !changelog.IsFatal(err) || !strings.Contains(err.Error(), reason) || strings.Contains(err.Error(), "s3cr3t") {
		s.Errorf("got %v (fatal: %v), want a fatal error with %q and no password", err, changelog.IsFatal(err), reason)
	}
}

// reader is a log, and the position that it has reached.
type reader struct {
	site
	source   changelog.Source
	log      changelog.Log
	position string
}

// follow returns a reader at the present end of the log.
func (s site) follow(t cdc.Tables) *reader {
	s.Helper()
	r := &reader{site: s, source: s.source(t)}
	r.skipToEnd()
	s.Cleanup(r.close)
	return r
}

// skipToEnd tries again, since a server may not yet have noticed that a log was closed.
func (r *reader) skipToEnd() {
	r.Helper()
	for {
		var err error
		if r.position, err = r.source.End(r.ctx); err == nil || !r.retries(err) {
			r.must(err)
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
		if entry.Position != "" {
			r.position = entry.Position
		}
		if err == nil {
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

func hasLines(e changelog.Entry) bool { return len(e.Lines) > 0 }

// want checks that the next entry with any lines is a whole transaction of these.
func (r *reader) want(lines ...string) {
	r.Helper()
	entry := r.until(hasLines)
	var got []string
	for _, line := range entry.Lines {
		got = append(got, string(line))
	}
	if diff := cmp.Diff(lines, got); diff != "" {
		r.Errorf("lines (-want +got):\n%s", diff)
	}
	if entry.Position == "" || time.Since(entry.At).Abs() > time.Hour {
		r.Errorf("position %q, time %v", entry.Position, entry.At)
	}
}

func (r *reader) wantCaughtUp() {
	r.Helper()
	if entry := r.until(func(e changelog.Entry) bool { return e.CaughtUp || hasLines(e) }); hasLines(entry) {
		r.Errorf("got %q, want nothing more", entry.Lines)
	}
}

// wantCaughtUpWhileBusy writes before every read, so that the log never runs dry.
func (r *reader) wantCaughtUpWhileBusy(write string) {
	r.Helper()
	r.wantCaughtUp()
	r.close()
	r.run(write, write)
	if r.until(hasLines).CaughtUp {
		r.Error("caught up before the end that the log had when it was opened")
	}
	r.until(hasLines)
	for r.run(write); !r.until(hasLines).CaughtUp; {
		r.run(write)
	}
}

func (r *reader) wantStop(reason string) error {
	r.Helper()
	for {
		if entry, err := r.next(); err != nil || hasLines(entry) {
			r.wantFatal(err, reason)
			return err
		}
	}
}

func (r *reader) wantLost(reason string) {
	r.Helper()
	if err := r.wantStop(reason); !errors.Is(err, changelog.ErrPositionLost) {
		r.Errorf("%v is not a lost position", err)
	}
}

// wantSnapshot checks that the next transaction puts what a query finds, to the digit.
func (r *reader) wantSnapshot(query string) {
	r.Helper()
	decode := func(text []byte) (object map[string]any) {
		decoder := json.NewDecoder(strings.NewReader(string(text)))
		decoder.UseNumber()
		r.must(decoder.Decode(&object))
		return object
	}
	session, err := Snapshot(r.ctx, r.server.URLWithPassword(), database.Options{})
	r.must(err)
	defer session.Close()
	rows, err := session.Rows(r.ctx, query, database.Range{})
	r.must(err)
	var want, got []any
	for row, err := rows.Next(); !errors.Is(err, io.EOF); row, err = rows.Next() {
		r.must(err)
		want = append(want, decode(row))
	}
	for _, line := range r.until(hasLines).Lines {
		got = append(got, decode(line)["doc"])
	}
	if diff := cmp.Diff(want, got); diff != "" {
		r.Errorf("-snapshot +log:\n%s", diff)
	}
}

// testTLS restarts the server with a certificate of its own making. A snapshot and
// the log must refuse it with the first parameters, and take it with the second,
// which end in the name of its file.
func (s site) testTLS(tables cdc.Tables, distrusting, trusting string) {
	s.try("TLS", func(s site) {
		file, err := s.server.OfferTLS(s.ctx)
		s.must(err)
		for parameters, want := range map[string]string{distrusting: "unknown authority", trusting + file: "<nil>"} {
			url := s.urlWith(parameters)
			session, errSnapshot := Snapshot(s.ctx, url, database.Options{})
			if errSnapshot == nil {
				s.must(session.Close())
			}
			r := &reader{site: s, source: s.sourceAt(url, tables)}
			if r.position, err = r.source.End(s.ctx); err == nil {
				r.wantCaughtUp()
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
func (s site) wantWarning(url string, tables cdc.Tables, about string) {
	s.Helper()
	var warnings []string
	tables.Notice = func(text string) {
		if strings.HasPrefix(text, "warning: ") {
			warnings = append(warnings, text)
		}
	}
	_, err := s.sourceAt(url, tables).End(s.ctx)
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

func put(doc string) string { return `{"op":"put","doc":` + doc + `}` }
func del(id string) string  { return `{"op":"delete","id":` + id + `}` }
func pair(op, from, to string) string {
	return `{"op":"` + op + `","from":` + from + `,"to":` + to + `}`
}

// private points to an unexported field of a database's log, for the few tests that
// cannot wait for a minute to pass or for a file to reach 4 GiB.
func private[T any](pointer any, field string) *T {
	return (*T)(reflect.ValueOf(pointer).Elem().FieldByName(field).Addr().UnsafePointer())
}
