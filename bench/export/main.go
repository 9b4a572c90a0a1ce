// Export times `tsute export` beside each database's own dump tool, on servers
// that it starts and fills, and prints a table in Markdown.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/tsute-search/tsute/internal/testkit/servers"
)

// bench is the settings and the files of one run.
type bench struct {
	rows, rounds int
	dir, tsute   string
}

func main() {
	var b bench
	flag.IntVar(&b.rows, "rows", 5_000_000, "rows to export, a multiple of 10,000; memory is also measured at a tenth of them")
	flag.IntVar(&b.rounds, "rounds", 2, "times to run each program")
	only := flag.String("only", "", "measure one database: postgres, mariadb or mongodb")
	flag.Parse()
	if b.rows <= 0 || b.rows%10_000 != 0 || b.rounds < 1 {
		log.Fatal("-rows must be a positive multiple of 10,000, and -rounds at least 1")
	}
	chosen := slices.DeleteFunc(engines, func(e engine) bool { return *only != "" && *only != e.kind.Name })
	if len(chosen) == 0 {
		log.Fatal("-only takes postgres, mariadb or mongodb")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx, chosen)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(ctx context.Context, engines []engine) (err error) {
	if b.dir, err = os.MkdirTemp("", "tsute-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	b.tsute = filepath.Join(b.dir, "tsute")
	if _, err := execute(ctx, "go", "build", "-o", b.tsute, "github.com/tsute-search/tsute/cmd/tsute"); err != nil {
		return err
	}
	many, few := humanize.Comma(int64(b.rows)), humanize.Comma(int64(b.rows/10))
	fmt.Printf("%s rows, best of %d, %s on %s/%s with %d cores.\n\n", many, b.rounds, runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	fmt.Printf("| database | its tool | tool, rows/s | tsute, rows/s | tsute ÷ tool | tool's CPU | tsute's CPU | tool's output | tsute's output | tsute's peak at %s rows | at %s |\n", few, many)
	fmt.Println("|---|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|")
	for _, e := range engines {
		if err := b.measure(ctx, e); err != nil {
			return fmt.Errorf("%s: %w", e.kind.Name, err)
		}
	}
	return nil
}

// measure prints a database's row of the table. The programs take turns, so that
// a slow spell of the machine falls on both.
func (b *bench) measure(ctx context.Context, e engine) error {
	log.Printf("%s: filling", e.kind.Name)
	server, err := servers.Start(ctx, e.kind)
	if err != nil {
		return err
	}
	defer server.Close()
	if err := os.Setenv(e.kind.PasswordVariable, servers.Password); err != nil {
		return err
	}
	for table, rows := range map[string]int{"few": b.rows / 10, "many": b.rows} {
		if err := server.Run(ctx, strings.Split(fmt.Sprintf(e.rows, table, rows), ";\n")...); err != nil {
			return err
		}
	}
	var few, many, tool sample
	for round := range b.rounds {
		small, err := b.export(ctx, e.source(server, "few"), b.rows/10)
		if err != nil {
			return err
		}
		dumped, err := b.dump(ctx, e.dump(server, "many"))
		if err != nil {
			return err
		}
		large, err := b.export(ctx, e.source(server, "many"), b.rows)
		if err != nil {
			return err
		}
		log.Printf("%s, round %d: its tool took %.1f s, tsute %.1f s", e.kind.Name, round+1, dumped.took.Seconds(), large.took.Seconds())
		few.merge(small)
		tool.merge(dumped)
		many.merge(large)
	}
	rate := func(s sample) string { return humanize.Comma(int64(float64(b.rows)/s.took.Seconds()/1000) * 1000) }
	size := func(bytes int64) string { return humanize.Bytes(uint64(bytes)) }
	fmt.Printf("| %s | `%s` | %s | %s | %.2f× | %.1f s | %.1f s | %s | %s | %s | %s |\n", e.kind.Name, e.dump(server, "many")[0], rate(tool), rate(many),
		tool.took.Seconds()/many.took.Seconds(), tool.cpu.Seconds(), many.cpu.Seconds(), size(tool.bytes), size(many.bytes), size(few.peak), size(many.peak))
	return nil
}
