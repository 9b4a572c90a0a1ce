package main

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/tsute-search/tsute/bench/internal/disk"
	"github.com/tsute-search/tsute/bench/internal/try"
	"github.com/tsute-search/tsute/bench/internal/words"
	"github.com/tsute-search/tsute/builder"
	"github.com/tsute-search/tsute/internal/community"
)

// The folders of the indexes that -graph searches. The plain one has homes and nothing more,
// and each of the others differs from it in one way.
const (
	plainIndex    = "plain"
	weightedIndex = "weighted"
	boostedIndex  = "boosted"
	ruledIndex    = "ruled"
)

// buildGraphIndexes gives the usual community homes and weights, and builds the indexes of it.
// It returns the file of its people.
func buildGraphIndexes(ctx context.Context, dir string, o options) (docs string) {
	input := filepath.Join(dir, "data")
	boosted := community.FilesIn(input)
	plain, ruled := boosted, boosted
	plain.Schema = filepath.Join(input, "plain.yaml")
	ruled.Schema, ruled.Docs = filepath.Join(input, "ruled.yaml"), filepath.Join(input, "tenants.jsonl")
	disk.Keep(input, true, func() community.Files {
		log.Print("giving the people homes, and their friendships weights")
		generated := community.Options{People: o.people, Seed: seed, Vocabulary: words.Load(seed), StrictNames: true, Weights: true, Places: true}
		files := try.Must(community.Write(ctx, input, generated))
		dropNearBoosts(boosted.Schema, plain.Schema)
		addRule(plain.Schema, ruled.Schema)
		addTenants(ctx, plain.Docs, ruled.Docs)
		return files
	})
	build := func(index string, files community.Files, weightColumn string) {
		store := filepath.Join(dir, index)
		disk.Keep(store, o.reuse, func() *builder.Report {
			log.Printf("building the %s index", index)
			options := buildOptions(store, files, 0)
			options.EdgeWeight = weightColumn
			return try.Must(builder.Build(ctx, options))
		})
	}
	build(plainIndex, plain, "")
	build(weightedIndex, plain, community.WeightColumn)
	build(boostedIndex, boosted, "")
	build(ruledIndex, ruled, "")
	return plain.Docs
}

func dropNearBoosts(from, to string) {
	var schema struct {
		Ranking struct {
			Boosts []map[string]any
			Rest   map[string]any `yaml:",inline"`
		}
		Rest map[string]any `yaml:",inline"`
	}
	try.Check(yaml.Unmarshal(try.Must(os.ReadFile(from)), &schema))
	schema.Ranking.Boosts = slices.DeleteFunc(schema.Ranking.Boosts, func(boost map[string]any) bool { return boost["near"] != nil })
	try.Check(os.WriteFile(to, try.Must(yaml.Marshal(schema)), 0o600))
}

// visitorsOf reads the people who have a home.
func visitorsOf(ctx context.Context, docs string) (all visitors) {
	for p := range disk.JSONLines[community.Profile](ctx, docs) {
		if p.Lat != nil {
			all = append(all, visitor{p.ID, []float64{*p.Lat, *p.Lng}})
		}
	}
	return all
}
