package main

import (
	"context"
	"errors"
	"log"
	"slices"
	"strings"
	"time"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/storage/folder"
	"github.com/tsute-search/tsute/shardfmt"
)

// measureLatency times personalised searches of a warm, sharded index: the usual
// kinds together, and then the worst cases.
func measureLatency(ctx context.Context, dir string, data dataset, o options) (_ string, err error) {
	folder, err := folder.Open(dir)
	if err != nil {
		return "", err
	}
	d, err := deploy(ctx, folder, scaleShards)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, d.close()) }()
	if err := d.merger.Warm(ctx, d.caches[0].Plan(), indexName, nil); err != nil {
		return "", err
	}
	var usual []search.Request
	for _, k := range o.kinds {
		for _, q := range data.queries[k.name] {
			usual = append(usual, *q.forMerger())
		}
	}
	hubs, err := d.amongHubs(ctx)
	if err != nil {
		return "", err
	}
	const samples = 20
	vary := func(change func(i int, r *search.Request)) []search.Request {
		requests := make([]search.Request, samples)
		for i := range requests {
			requests[i] = search.Request{Query: "e", Viewer: usual[i].Viewer}
			change(i, &requests[i])
		}
		return requests
	}
	common := strings.Fields("e a i o n r s t l c d u m p h g in er an re on es ing ion ter ent の を と で ん ー")

	var lines [][]string
	for _, c := range []struct {
		title    string
		requests []search.Request
	}{
		{"the ten kinds, a new viewer", usual},
		{"the ten kinds, a returning viewer", usual},
		{"one common letter", vary(func(int, *search.Request) {})},
		{"32 common terms, all needed", vary(func(_ int, r *search.Request) { r.Query = strings.Join(common, " ") })},
		{"32 common terms, any will do", vary(func(_ int, r *search.Request) { r.Query = strings.Join(common, " OR ") })},
		{"one letter, a new viewer among hubs", vary(func(i int, r *search.Request) { r.Viewer = hubs[i%len(hubs)] })},
		{"one letter, offset 9,990", vary(func(_ int, r *search.Request) { r.Offset = 9990 })},
	} {
		log.Printf("searching: %s", c.title)
		var overall []time.Duration
		d.takeCalls()
		for _, r := range c.requests {
			start := time.Now()
			if _, err := d.merger.Search(ctx, indexName, &r); err != nil {
				return "", err
			}
			overall = append(overall, time.Since(start))
		}
		lines = append(lines, slices.Concat([]string{c.title}, percentiles(d.takeCalls().searches), percentiles(overall)))
	}
	return table([]string{"search", "a shard, p50 ms", "p99", "overall, p50 ms", "p99"}, lines), nil
}

func percentiles(times []time.Duration) (cells []string) {
	slices.Sort(times)
	for _, p := range []int{50, 99} {
		cells = append(cells, sprintf("%.2f", times[len(times)*p/100].Seconds()*1000))
	}
	return cells
}

// amongHubs returns people whose friends pass on the most, the most first.
func (d *deployment) amongHubs(ctx context.Context) (ids []string, err error) {
	m, err := d.merger.Manifest(ctx, indexName)
	if err != nil {
		return nil, err
	}
	type viewer struct{ node, work int }
	var viewers []viewer
	fanout := int(m.Schema.Graph.MaxFanout)
	err = d.caches[0].WithGraph(ctx, indexName, m.Graph, func(g *shardfmt.Graph) error {
		return shardfmt.Read(ctx, func(r *shardfmt.Reader) {
			for node := range g.Len() {
				if degree := g.Degree(r, uint32(node)); degree < 100 || degree > fanout {
					continue
				}
				v := viewer{node: node}
				for _, friend := range g.Friends(r, uint32(node)) {
					if degree := g.Degree(r, friend); degree <= fanout {
						v.work += degree
					}
				}
				viewers = append(viewers, v)
			}
			slices.SortFunc(viewers, func(a, b viewer) int { return b.work - a.work })
			for _, v := range viewers[:min(100, len(viewers))] {
				ids = append(ids, strings.Clone(g.ID(r, uint32(v.node))))
			}
		})
	})
	return ids, err
}
