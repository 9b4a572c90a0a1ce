// Package export copies files, a database or an index to a store, as numbered
// chunks of compressed JSON Lines that a build can read.
//
// A plan in the store divides the rows into parts and records each chunk once it
// is stored, so a run that is stopped anywhere can be repeated. Only what the
// plan records counts: the rest is copied again, and deleted at the end.
package export

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tsute-search/tsute/internal/ingest/database"
	"github.com/tsute-search/tsute/internal/ingest/export/manifest"
	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/internal/storage/catalog"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// The defaults of Options.
const (
	DefaultChunkRows = 100_000
	DefaultWorkers   = 4
)

// The kinds of row, as they are named in chunks and in the plan.
const (
	docs   = "docs"
	edges  = "edges"
	blocks = "blocks"
)

// Options say what to export: either Index, or one or both of Docs and Edges.
type Options struct {
	Docs, Edges Input
	// Files says how to read the locations that are not databases.
	Files source.Options
	Index *catalog.Index
	// Cache holds the blocks of an Index that is not in a folder.
	Cache blobs.Options
	// With a SinceField, only the documents that have a time from Since on are copied.
	SinceField string
	Since      time.Time
	// ChunkRows is the most rows in a chunk.
	ChunkRows int64
	// Workers is how many ranges of a database are read at once.
	Workers int
	// RowsPerSecond, if set, limits all workers together.
	RowsPerSecond float64
	// Notice is told of what is not wrong but may be unintended.
	Notice func(string)
	// Progress is called by one goroutine at a time. A total of 0 is unknown.
	Progress func(kind string, done, total int64)
}

// Input is where one kind of row comes from: any files, or one database.
type Input struct {
	Locations []string
	// Query and Key are for a database. Without a Key to divide the rows by, they
	// are one range.
	Query, Key string
}

// table is the rows of one kind.
type table interface {
	// copy stores and records those that the plan lacks, and checks their number.
	copy(ctx context.Context, x *exporter, kind string) error
}

// exporter is the state of one Run.
type exporter struct {
	Options
	ledger *ledger
	meter  meter
}

// Run starts an export in an empty store, or resumes the one that is there.
func Run(ctx context.Context, to store.Store, o Options) (*manifest.Manifest, error) {
	x, err := newExporter(ctx, to, o)
	if err != nil {
		return nil, err
	}
	if o.Index != nil {
		cache := blobs.NewCache(o.Index.Store(), o.Cache)
		defer cache.Close()
		tables, err := x.indexTables(ctx, cache)
		if err != nil {
			return nil, err
		}
		return x.run(ctx, tables)
	}
	var snapshot source.Snapshot
	defer snapshot.Close()
	tables := map[string]table{}
	for kind, in := range o.inputs() {
		switch {
		case slices.ContainsFunc(in.Locations, database.Is):
			tables[kind], err = x.databaseTable(ctx, &snapshot, kind, in)
		case len(in.Locations) > 0:
			x.ledger.origins[kind].OfFiles = true
			tables[kind], err = x.fileTable(ctx, &snapshot, kind, in)
		}
		if err != nil {
			return nil, err
		}
	}
	return x.run(ctx, tables)
}

func newExporter(ctx context.Context, to store.Store, o Options) (*exporter, error) {
	ledger, err := openLedger(ctx, to, o.settings())
	if err != nil {
		return nil, err
	}
	o.ChunkRows = cmp.Or(o.ChunkRows, DefaultChunkRows)
	o.Workers = cmp.Or(o.Workers, DefaultWorkers)
	x := &exporter{Options: o, ledger: ledger, meter: meter{report: o.Progress}}
	if ledger.begun() {
		x.notice("resuming the export in %s", to)
	}
	return x, nil
}

func (o *Options) inputs() map[string]Input { return map[string]Input{docs: o.Docs, edges: o.Edges} }

// optionName spells the key of a setting as an option: "--since-field" is SinceField.
func optionName(key string) (name string) {
	for word := range strings.SplitSeq(strings.TrimPrefix(key, "--"), "-") {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	return name
}

// settings returns all that decides which rows an export holds. The keys look like
// flags, and must stay so, because they are stored in the plan of an unfinished export.
func (o *Options) settings() map[string]string {
	settings := map[string]string{
		"--since":        o.Since.UTC().Format(time.RFC3339Nano),
		"--since-field":  o.SinceField,
		"--encoding":     o.Files.Encoding,
		"--columns":      fmt.Sprintf("%q", o.Files.Columns),
		"--edge-columns": fmt.Sprintf("%q", o.Files.EdgeColumns),
		"--store":        "",
		"--index":        "",
	}
	if o.Files.EdgeWeight != "" {
		settings["--edge-weight"] = o.Files.EdgeWeight
	}
	if o.Index != nil {
		settings["--store"] = o.Index.Store().String()
		settings["--index"] = o.Index.Name()
	}
	for kind, in := range o.inputs() {
		var locations []string
		for _, location := range in.Locations {
			locations = append(locations, database.Redact(location))
		}
		settings["--"+kind] = fmt.Sprintf("%q", locations)
		settings["--"+kind+"-query"] = in.Query
		settings["--"+kind+"-key"] = in.Key
	}
	return settings
}

func (x *exporter) run(ctx context.Context, tables map[string]table) (*manifest.Manifest, error) {
	for _, kind := range slices.Sorted(maps.Keys(tables)) {
		if err := tables[kind].copy(ctx, x, kind); err != nil {
			return nil, err
		}
	}
	return x.ledger.finish(ctx)
}

func (x *exporter) notice(format string, args ...any) {
	if x.Notice != nil {
		x.Notice(fmt.Sprintf(format, args...))
	}
}

// meter counts the rows of concurrent workers, and reports now and then.
type meter struct {
	report func(kind string, done, total int64)
	mu     sync.Mutex
	kind   string
	total  int64
	done   atomic.Int64
}

func (m *meter) start(kind string, done, total int64) {
	m.kind, m.total = kind, total
	m.done.Store(done)
	m.show()
}

func (m *meter) add() {
	const rowsPerReport = 256
	if m.done.Add(1)%rowsPerReport == 0 {
		m.show()
	}
}

func (m *meter) show() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.report != nil {
		m.report(m.kind, m.done.Load(), m.total)
	}
}
