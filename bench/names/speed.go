package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/tsute-search/tsute"
	"github.com/tsute-search/tsute/bench/internal/table"
	"github.com/tsute-search/tsute/bench/internal/try"
	"github.com/tsute-search/tsute/internal/testkit/servers"
)

const (
	leastSpeedUp = 3
	// One search in warmUpShare goes before the others, untimed.
	warmUpShare = 5
)

// A timedQuery is a query, and its form.
type timedQuery struct {
	query
	form form
}

// distinctQueries deals the pairs out among the forms of some classes, so that no viewer
// and no text comes twice, and no cache of answers can help. They are in random order.
func distinctQueries(d dataset, o options, classes ...class) (all []timedQuery) {
	counts, seen := map[string]int{}, map[string]bool{}
	wanted := slices.DeleteFunc(slices.Clone(o.forms), func(f form) bool { return !slices.Contains(classes, f.class) })
	for _, p := range d.Pairs {
		// The form that has the fewest so far chooses first.
		slices.SortStableFunc(wanted, func(a, b form) int { return counts[a.title] - counts[b.title] })
		for _, f := range wanted {
			if text := f.typeName(p); text != "" && !seen[text] && counts[f.title] < o.searches {
				all = append(all, timedQuery{query{p, text}, f})
				counts[f.title]++
				seen[text] = true
				break
			}
		}
	}
	if len(all) == 0 {
		try.Check(fmt.Errorf("none of the forms suits this part and applies to the %s", d.Title))
	}
	shuffle(rand.New(rand.NewPCG(seed, 3)), all)
	return all
}

// A race holds both engines' times for the same queries. engine is the part of ours that tsute reports.
type race struct{ ours, engine, peer []time.Duration }

func (r race) speedUp() float64 { return mean(r.peer).Seconds() / mean(r.ours).Seconds() }

func (r race) cells() string {
	return table.Sprintf("%d | %.2f | %.2f | %.2f | %.2f | %.2f | %.1f×", len(r.ours),
		table.Milliseconds(mean(r.ours)), table.Milliseconds(mean(r.engine)), table.Milliseconds(table.Percentile(r.ours, 99)),
		table.Milliseconds(mean(r.peer)), table.Milliseconds(table.Percentile(r.peer, 99)), r.speedUp())
}

// A setting is a way in which tsute is asked. Searches take the settings in turn.
type setting struct {
	title, match string
	// typing says that the viewer has just searched, as at any key of a typeahead but the first.
	typing bool
}

var (
	whileTyping = setting{title: "**all**", typing: true}
	settings    = []setting{
		whileTyping,
		{title: "all, as a viewer's first search"},
		{title: "all, with `match=strict`", typing: true, match: "strict"},
	}
)

func measureSpeed(ctx context.Context, d dataset, o options) {
	queries := distinctQueries(d, o, halfTyped, mistyped)
	warmUp, timed := queries[:len(queries)/warmUpShare], queries[len(queries)/warmUpShare:]
	ours := startTsute(ctx, d, o)
	defer try.Finish(ours.Close)
	peer := startMeilisearch(ctx, d)
	defer try.Finish(peer.Close)
	searchOurs := func(r tsute.Request) (took, inEngine time.Duration) {
		var answer struct {
			TookMS float64 `json:"took_ms"`
		}
		url := "http://" + ours.Address() + "/v1/indexes/" + indexName + "/search"
		r.Limit = new(pageSize)
		took = call(ctx, http.MethodPost, url, r, &answer)
		return took, time.Duration(answer.TookMS * float64(time.Millisecond))
	}

	log.Printf("warming up with %d searches", len(warmUp))
	for _, q := range warmUp {
		searchOurs(tsute.Request{Query: q.text, Viewer: q.Viewer})
		peer.search(ctx, q.text)
	}
	log.Printf("timing %d searches", len(timed))
	races := map[string]race{}
	for i, q := range timed {
		how := settings[i%len(settings)]
		if how.typing {
			searchOurs(tsute.Request{Viewer: q.Viewer})
		}
		// Meilisearch goes between the two, so tsute never finds the processor's caches as it left them.
		_, peerTook := peer.search(ctx, q.text)
		took, inEngine := searchOurs(tsute.Request{Query: q.text, Viewer: q.Viewer, Match: how.match})
		rows := []string{how.title}
		if how == whileTyping {
			rows = append(rows, q.form.title)
		}
		for _, row := range rows {
			r := races[row]
			races[row] = race{append(r.ours, took), append(r.engine, inEngine), append(r.peer, peerTook)}
		}
	}

	fmt.Printf("%s over HTTP, beside %s, on %s/%s with %d cores. Milliseconds:\n\n", d.Title, peer.title(ctx), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	fmt.Println(speedReport(races))
}

func speedReport(races map[string]race) string {
	var rows []string
	for _, f := range forms {
		rows = append(rows, f.title)
	}
	for _, how := range settings {
		rows = append(rows, how.title)
	}
	t := table.New("form | searches | tsute, mean | of it in the engine | p99 | Meilisearch, mean | p99 | Meilisearch ÷ tsute")
	for _, row := range rows {
		if r, ok := races[row]; ok {
			t.Row("%s | %s", row, r.cells())
		}
	}
	targets := table.New("target | measured | ")
	speedUp := races[whileTyping.title].speedUp()
	targets.Row("%d times as fast as Meilisearch, while a viewer types | %.2f× | %s", leastSpeedUp, speedUp, table.Verdict(speedUp >= leastSpeedUp))
	return t.String() + "\n" + targets.String()
}

// startTsute runs `tsute serve` with its default settings.
func startTsute(ctx context.Context, d dataset, o options) *servers.Server {
	store := storeWithGraph(ctx, d, o)
	log.Print("compiling tsute")
	program := filepath.Join(o.dir, "tsute")
	try.Command(ctx, "go", "build", "-o", program, "github.com/tsute-search/tsute/cmd/tsute")
	return try.Must(servers.Start(ctx, servers.HTTP(program, "/healthz", func(address string) []string {
		return []string{"serve", "--store", store, "--listen", address}
	})))
}
