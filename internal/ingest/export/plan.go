package export

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/export/manifest"
	"github.com/tsute-search/tsute/internal/storage/store"
	"github.com/tsute-search/tsute/shardfmt"
)

// ErrFinished means that the destination already holds a whole export.
var ErrFinished = errors.New("already holds a finished export")

const startAfresh = "to start afresh, name an empty destination"

// plan is the work of an export and how much of it is stored.
type plan struct {
	Version int `json:"version"`
	// Command holds a digest of each setting, since a query or a location may
	// have a secret in it.
	Command map[string]string `json:"command"`
	// Started is when the first run began.
	Started time.Time `json:"started,omitzero"`
	// Generation is the one that the export of an index reads, in every run.
	Generation uint64 `json:"generation,omitempty"`
	// Tables are keyed by kind.
	Tables map[string][]*part `json:"tables"`
}

// part is a run of rows that one worker copies.
type part struct {
	// Range is set for a part of a database, and says which rows are in it.
	Range  *database.Range  `json:"range,omitempty"`
	Chunks []manifest.Chunk `json:"chunks,omitempty"`
	// Sum is the checksum of the rows in Chunks, if they come in a fixed order.
	Sum  uint64 `json:"sum,omitempty,string"`
	Done bool   `json:"done,omitempty"`
}

func (p *part) rows() (n int64) {
	for _, c := range p.Chunks {
		n += c.Rows
	}
	return n
}

func (p *plan) begun() bool {
	for _, parts := range p.Tables {
		if slices.ContainsFunc(parts, func(p *part) bool { return len(p.Chunks) > 0 }) {
			return true
		}
	}
	return false
}

// ledger keeps a plan in the destination. These rules let an export be stopped anywhere,
// and keep two exports to one place from mixing their rows:
//
//   - A chunk is stored before the plan records it, so the plan never names a missing one.
//   - A chunk's name ends in a checksum of its bytes, so no run can replace a recorded
//     chunk with other rows.
//   - Each save of the plan is conditional on the version before it. Of two runs at once,
//     the second to save fails and stops.
//   - The manifest is written last, and lists only what the plan records. A build reads
//     nothing else.
type ledger struct {
	plan
	store   store.Store
	mu      sync.Mutex
	version store.Version
	// origins are keyed by kind. They are not saved, since every run finds them anew.
	origins map[string]*manifest.Origin
}

// openLedger takes up the plan in a destination, or starts one.
func openLedger(ctx context.Context, s store.Store, settings map[string]string) (*ledger, error) {
	if _, _, err := s.Get(ctx, manifest.Key); err == nil {
		return nil, fmt.Errorf("%s %w; %s", s, ErrFinished, startAfresh)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	l := &ledger{store: s, plan: plan{Started: time.Now().UTC(), Command: map[string]string{}, Tables: map[string][]*part{}}}
	l.origins = map[string]*manifest.Origin{docs: {}, edges: {}, blocks: {}}
	for name, value := range settings {
		l.Command[name] = fmt.Sprintf("%x", sha256.Sum256([]byte(value)))
	}
	data, version, err := s.Get(ctx, manifest.PlanKey)
	if errors.Is(err, fs.ErrNotExist) {
		return l, checkEmpty(ctx, s)
	} else if err != nil {
		return nil, err
	}
	var earlier plan
	if err := shardfmt.DecodeVersioned(fmt.Sprintf("%s in %s", manifest.PlanKey, s), data, manifest.Version, &earlier); err != nil {
		return nil, fmt.Errorf("%w; %s", err, startAfresh)
	}
	l.version = version
	// A command that failed before it stored a row may be corrected.
	if !earlier.begun() {
		return l, nil
	}
	names := slices.Concat(slices.Sorted(maps.Keys(l.Command)), slices.Sorted(maps.Keys(earlier.Command)))
	for _, name := range names {
		if l.Command[name] != earlier.Command[name] {
			return nil, fmt.Errorf("the unfinished export in %s was begun with another value of the option %s; repeat that command or, %s", s, optionName(name), startAfresh)
		}
	}
	l.plan = earlier
	return l, nil
}

func checkEmpty(ctx context.Context, s store.Store) error {
	objects, err := s.List(ctx, "")
	for _, object := range objects {
		if !strings.HasPrefix(object.Key, manifest.PlanKey) {
			return fmt.Errorf("%s is not empty: it holds %s", s, object.Key)
		}
	}
	return err
}

// record changes the plan and saves it.
func (l *ledger) record(ctx context.Context, change func()) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
	l.Version = manifest.Version // a plan that an earlier release began may have new keys by now
	data, err := json.Marshal(l.plan)
	if err != nil {
		return err
	}
	overtaken := fmt.Errorf("another export is writing to %s", l.store)
	if err := l.store.Swap(ctx, manifest.PlanKey, data, l.version); errors.Is(err, store.ErrConflict) {
		return overtaken
	} else if err != nil {
		return err
	}
	// Swap does not return the new version. It is ours only if the content still is.
	saved, version, err := l.store.Get(ctx, manifest.PlanKey)
	if err != nil {
		return err
	}
	if !slices.Equal(saved, data) {
		return overtaken
	}
	l.version = version
	return nil
}

// finish checks that the plan's chunks are all stored, deletes any others that interrupted
// runs left over, and writes the manifest.
func (l *ledger) finish(ctx context.Context) (*manifest.Manifest, error) {
	objects, err := l.store.List(ctx, "")
	if err != nil {
		return nil, err
	}
	// strays starts with the size of every stored chunk, and loses those that the plan records.
	strays := map[string]int64{}
	for _, object := range objects {
		if chunkName.MatchString(object.Key) {
			strays[object.Key] = object.Size
		}
	}
	tables := map[string]*manifest.Table{}
	for _, kind := range []string{docs, edges, blocks} {
		if l.Tables[kind] == nil {
			continue
		}
		table := &manifest.Table{Chunks: []manifest.Chunk{}, Origin: *l.origins[kind]}
		table.Origin.Started = l.Started
		for _, p := range l.Tables[kind] {
			table.Chunks = append(table.Chunks, p.Chunks...)
		}
		for _, c := range table.Chunks {
			if strays[c.Name] != c.Bytes {
				return nil, fmt.Errorf("%s in %s was deleted or changed after it was written; %s", c.Name, l.store, startAfresh)
			}
			delete(strays, c.Name)
			table.Rows += c.Rows
		}
		tables[kind] = table
	}
	if err := l.store.Delete(ctx, slices.Sorted(maps.Keys(strays))...); err != nil {
		return nil, err
	}
	m := &manifest.Manifest{Version: manifest.Version, Docs: tables[docs], Edges: tables[edges], Blocks: tables[blocks]}
	data, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return nil, err
	}
	return m, l.store.Swap(ctx, manifest.Key, append(data, '\n'), "")
}
