package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/tsute-search/tsute/builder"
	"github.com/tsute-search/tsute/internal/community"
)

const (
	exampleRule = "tenant = $claims.org AND (private = false OR _friend = true OR id = $viewer)"
	// The viewers' tenant is large, since whomever a rule hides makes a search cheaper.
	ownTenant, percentInOwnTenant, percentPrivate = "large", 95, 10
	mostRuleCost                                  = 1.3
)

// measureVisibility times personalised searches of one index under its rule, and past it.
func measureVisibility(ctx context.Context, dir string, data dataset, o options) (text string, err error) {
	dir = filepath.Join(dir, "visibility")
	store := filepath.Join(dir, "store")
	_, _, err = keep(dir, o.reuse, func() (*builder.Report, error) {
		log.Print("building an index with a visibility rule")
		schema, docs := filepath.Join(dir, "schema.yaml"), filepath.Join(dir, "people.jsonl")
		if err := errors.Join(addRule(data.files.Schema, schema), addTenants(ctx, data.files.Docs, docs)); err != nil {
			return nil, err
		}
		return builder.Build(ctx, builder.Options{Store: store, Schema: schema, Docs: []string{docs}, Edges: []string{data.files.Edges}})
	})
	if err != nil {
		return "", err
	}
	o.contenders = []contender{
		{engine: &tsuteEngine{personal: true, unrestricted: true}, title: "without the rule", warmPasses: 1},
		{engine: &tsuteEngine{personal: true, claims: map[string]any{"org": ownTenant}}, title: "with it", warmPasses: 1, ownTotals: true},
	}
	for _, c := range o.contenders {
		if err = c.open(ctx, store); err != nil {
			return "", err
		}
		defer func() { err = errors.Join(err, c.close()) }()
	}
	r := report{people: o.people, contenders: o.contenders}
	if r.rows, err = measureAll(ctx, data.queries, o); err != nil {
		return "", err
	}
	if !slices.ContainsFunc(r.rows, func(row row) bool { return len(row.cells[1].wrong) > 0 }) {
		return "", errors.New("the rule hid nobody")
	}
	return r.ruleTable(), r.verdict()
}

func (r report) ruleTable() string {
	line := func(title string, ms []float64) []string {
		return []string{title, sprintf("%.3f", ms[0]), sprintf("%.3f", ms[1]), sprintf("%.2f×", ms[1]/ms[0])}
	}
	var lines [][]string
	for _, row := range r.rows {
		lines = append(lines, line(row.kind.title, row.milliseconds()))
	}
	means, result := r.means(), "met"
	if means[1] > mostRuleCost*means[0] {
		result = "missed"
	}
	return sprintf("%d people, of whom %d%% are of the viewer's tenant and %d%% are private, under `%s`. Warm, on one thread.\n\n%s\nThe target of at most %v× is %s.\n",
		r.people, percentInOwnTenant, percentPrivate, exampleRule,
		table([]string{"query", "without the rule, ms", "with it, ms", "ratio"}, append(lines, line("**geometric mean**", means))), mostRuleCost, result)
}

func addRule(from, to string) error {
	text, err := os.ReadFile(filepath.Clean(from))
	if err != nil {
		return err
	}
	var schema struct {
		Fields map[string]any
		Rest   map[string]any `yaml:",inline"`
	}
	if err := yaml.Unmarshal(text, &schema); err != nil {
		return err
	}
	schema.Fields["tenant"] = map[string]any{"type": "keyword", "hidden": true}
	schema.Fields["private"] = map[string]any{"type": "bool", "hidden": true}
	schema.Rest["visibility"] = exampleRule
	if text, err = yaml.Marshal(schema); err != nil {
		return err
	}
	return os.WriteFile(to, text, 0o600)
}

func addTenants(ctx context.Context, from, to string) (err error) {
	file, err := os.Create(filepath.Clean(to))
	if err != nil {
		return err
	}
	out, dice := bufio.NewWriter(file), rand.New(rand.NewPCG(seed, 0))
	defer func() { err = errors.Join(err, out.Flush(), file.Close()) }()
	encoder := json.NewEncoder(out)
	return eachProfile(ctx, from, func(p community.Profile) error {
		tenant := ownTenant
		if dice.IntN(100) >= percentInOwnTenant {
			tenant = "small"
		}
		return encoder.Encode(struct {
			community.Profile
			Tenant  string `json:"tenant"`
			Private bool   `json:"private"`
		}{p, tenant, dice.IntN(100) < percentPrivate})
	})
}
