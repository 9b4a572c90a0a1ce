package follow

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tsute-search/tsute/builder/writer"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/shardfmt"
)

var errFlaky = errors.New("connection reset")

// world is an index and a log in memory. A position is a number of entries.
type world struct {
	t  *testing.T
	mu sync.Mutex
	// fault is asked before each step, by its name, for an error to give.
	fault func(step string) error

	head    shardfmt.Manifest
	batches []writer.Batch
	tidied  bool

	entries      []changelog.Entry
	frozen       bool // the log says nothing
	acknowledged string
	notices      []string
	letters      string
}

func newWorld(t *testing.T) *world {
	s := &schema.Schema{Name: "people", ID: "id", Fields: []schema.Field{{Name: "age", Type: schema.Int}}}
	return &world{
		t: t, fault: func(string) error { return nil }, letters: filepath.Join(t.TempDir(), "dead.jsonl"),
		head: shardfmt.Manifest{Schema: s, Positions: map[string]string{}},
	}
}

func (w *world) follower() *Follower {
	return &Follower{Index: w, Source: w, DeadLetters: w.letters, Interval: 500 * time.Millisecond, Notice: func(text string) {
		defer w.lock()()
		w.notices = append(w.notices, text)
	}}
}

// start follows until the test ends, and gives the outcome of the run.
func (w *world) start(f *Follower) <-chan error {
	done := make(chan error, 1)
	go func() { done <- f.Run(w.t.Context()) }()
	return done
}

func (w *world) lock() func() {
	w.mu.Lock()
	return w.mu.Unlock
}

func (w *world) Head(context.Context) (*shardfmt.Manifest, error) {
	defer w.lock()()
	head := w.head
	head.Positions = maps.Clone(head.Positions)
	return &head, w.fault("head")
}

func (w *world) Commit(_ context.Context, b writer.Batch) (*search.Applied, error) {
	time.Sleep(30 * time.Millisecond)
	defer w.lock()()
	if err := w.fault("commit"); err != nil {
		return nil, err
	}
	if w.head.Positions[b.Source] != b.From {
		return nil, writer.ErrPositionMoved
	}
	w.head.Generation++
	if b.Repairs == w.head.Built {
		w.head.Logs = nil
	}
	w.head.Positions[b.Source], w.batches = b.To, append(w.batches, b)
	return &search.Applied{Generation: fmt.Sprint(w.head.Generation)}, w.fault("reply")
}

// Reconcile notes the changes as a batch.
func (w *world) Reconcile(_ context.Context, b writer.Batch) (int, error) {
	defer w.lock()()
	w.batches = append(w.batches, b)
	return 0, nil
}

func (w *world) Tidy(context.Context) error {
	w.tidied = true
	return nil
}

func (w *world) Maintain(ctx context.Context, _ func(error)) { <-ctx.Done() }
func (w *world) Name() string                                { return "log" }
func (w *world) End(context.Context) (string, error)         { return "", errors.ErrUnsupported }

func (w *world) For(*schema.Schema) (changelog.Source, error) { return w, nil }

func (w *world) Open(_ context.Context, position string) (changelog.Log, error) {
	defer w.lock()()
	next, _ := strconv.Atoi(position)
	return &reader{world: w, next: next}, w.fault("open")
}

type reader struct {
	*world
	next int
	// heard is when the last entry was given.
	heard time.Time
}

func (r *reader) Next(ctx context.Context) (changelog.Entry, error) {
	for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		if e, ok, err := r.poll(); ok {
			return e, err
		}
	}
	return changelog.Entry{}, ctx.Err()
}

func (r *reader) poll() (e changelog.Entry, ok bool, err error) {
	defer r.lock()()
	isIdle := r.next == len(r.entries)
	if r.frozen || isIdle && time.Since(r.heard) < changelog.HeartbeatPeriod {
		return e, false, nil
	}
	r.heard = time.Now()
	if isIdle {
		return changelog.Entry{CaughtUp: true}, true, r.fault("heartbeat")
	}
	e = r.entries[r.next]
	r.next++
	e.CaughtUp = r.next == len(r.entries)
	return e, true, r.fault("next")
}

func (r *reader) Acknowledge(_ context.Context, position string) error {
	defer r.lock()()
	if stored := r.head.Positions["log"]; position != stored {
		r.t.Errorf("acknowledged %s while the index is at %s", position, stored)
	}
	r.acknowledged = position
	return r.fault("acknowledge")
}

func (r *reader) Close() error { return nil }

// log adds an entry that puts the ids. The put of a negative one does not fit.
func (w *world) log(whole bool, ids ...int) {
	defer w.lock()()
	e := changelog.Entry{At: time.Now()}
	for _, id := range ids {
		age := "1"
		if id < 0 {
			age = `"old"`
		}
		e.Lines = append(e.Lines, fmt.Appendf(nil, `{"op":"put","doc":{"id":%d,"age":%s,"pet":1}}`, id, age))
	}
	if whole {
		e.Position = strconv.Itoa(len(w.entries) + 1)
	}
	w.entries = append(w.entries, e)
}

// committed returns the ids of each batch, as in "1 2|3".
func (w *world) committed() string {
	defer w.lock()()
	var batches []string
	for _, b := range w.batches {
		batches = append(batches, strings.Join(idsOf(b.Changes), " "))
	}
	return strings.Join(batches, "|")
}

func idsOf(changes []shardfmt.Change) (ids []string) {
	for _, c := range changes {
		ids = append(ids, c.ID)
	}
	return ids
}

func (w *world) after(d time.Duration, want string) {
	w.t.Helper()
	if time.Sleep(d); w.committed() != want {
		w.t.Fatalf("committed %q, want %q", w.committed(), want)
	}
}

// lettered returns the ids in the dead letters.
func (w *world) lettered() (ids []string) {
	text, _ := os.ReadFile(w.letters) // there may be none
	for letter := range bytes.Lines(text) {
		var outer struct{ Row string }
		var put struct{ Doc struct{ ID json.Number } }
		if err := errors.Join(json.Unmarshal(letter, &outer), json.Unmarshal([]byte(outer.Row), &put)); err != nil {
			w.t.Fatal(err)
		}
		ids = append(ids, put.Doc.ID.String())
	}
	return ids
}
