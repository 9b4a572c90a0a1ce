// Follow measures `tsute follow --source` on a web application's database, which it starts
// and fills, and prints tables in Markdown. It needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/tsute-search/tsute/bench/internal/table"
	"github.com/tsute-search/tsute/bench/internal/try"
	"github.com/tsute-search/tsute/internal/testkit/servers"
	"github.com/tsute-search/tsute/internal/testkit/webapp"
)

type options struct {
	kind             *servers.Kind
	members, changes int
}

func main() { try.Main("follow", parseFlags, run) }

func parseFlags() (o options, err error) {
	name := flag.String("database", "postgres", "postgres, mariadb, mysql or mongodb")
	flag.IntVar(&o.members, "members", 1_000_000, "members of the site; the renames touch 1%, 10% and 50% of them")
	flag.IntVar(&o.changes, "changes", 400, "changes in each trickle; a burst has ten times as many")
	flag.Parse()
	kinds := []*servers.Kind{servers.Postgres, servers.MariaDB, servers.MySQL, servers.MongoDB}
	i := slices.IndexFunc(kinds, func(k *servers.Kind) bool { return k.Name == *name })
	switch {
	case i < 0:
		return o, errors.New("-database takes postgres, mariadb, mysql or mongodb")
	case o.members < 1000 || o.changes < 1:
		return o, errors.New("-members must be at least 1,000, and -changes at least 1")
	}
	o.kind = kinds[i]
	return o, nil
}

// bench is one run.
type bench struct {
	options
	app    *webapp.App
	server *servers.Server
	db     webapp.DB
	// url leads tsute to the server through a relay, which counts its statements.
	url        string
	statements atomic.Int64
	// dir has the program, its files and its stores.
	dir string
	site
	searches *searcher
	// tokens counts the words that newToken has given.
	tokens int
}

func run(ctx context.Context, o options) {
	b := &bench{options: o, app: webapp.For(o.kind), dir: try.Must(os.MkdirTemp("", "tsute-bench-"))}
	defer os.RemoveAll(b.dir)
	try.Command(ctx, "go", "build", "-o", b.path("tsute"), "github.com/tsute-search/tsute/cmd/tsute")
	for name, text := range map[string]string{"schema.yaml": b.app.Schema, "source.yaml": b.app.Docs + b.app.Pairs, "docs.yaml": b.app.Docs} {
		try.Check(os.WriteFile(b.path(name), []byte(text), 0o600))
	}
	b.server = try.Must(servers.Start(ctx, o.kind))
	defer try.Finish(b.server.Close)
	try.Check(os.Setenv(o.kind.PasswordVariable, servers.Password))
	try.Check(b.app.Create(ctx, b.server))
	b.db = try.Must(b.app.Open(b.server))
	defer try.Finish(b.db.Close)
	log.Print("filling the database")
	b.fill(ctx)
	relay := try.Must(webapp.NewRelay(b.server.Address(), func(requests io.Reader) { countStatements(o.kind, requests, &b.statements) }))
	defer try.Finish(relay.Close)
	b.url = b.app.URL(o.kind, relay.Address())

	fmt.Print(table.Sprintf("%s with %d members, %s on %s/%s with %d cores.\n\n", o.kind.Name, o.members, runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU()))
	rates := b.measureSnapshots(ctx)
	b.searches = b.serve(ctx)
	defer b.searches.kill()
	b.measureRenames(ctx, rates)
	b.measureLatency(ctx)
	b.measureRequests(ctx)
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

// commit runs a transaction that must write something.
func (b *bench) commit(ctx context.Context, work func(*webapp.Tx)) {
	if try.Must(b.db.Transact(ctx, work)) == 0 {
		try.Check(errors.New("a transaction wrote nothing"))
	}
}

// newToken returns a word that nobody has yet.
func (b *bench) newToken() string {
	b.tokens++
	return fmt.Sprintf("token%dx", b.tokens)
}
