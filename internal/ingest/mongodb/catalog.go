package mongodb

import (
	"context"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/tsute-search/tsute/internal/ingest/changelog"
	"github.com/tsute-search/tsute/internal/ingest/database/cdc"
)

// catalog is what a database has of the collections and views in a plan.
type catalog struct {
	plan *plan
	all  map[string]mongo.CollectionSpecification
	// views has the definition of each view that the documents come from, however indirectly.
	views map[string]query
}

func readCatalog(ctx context.Context, db *mongo.Database, p *plan) (*catalog, error) {
	found, err := db.ListCollectionSpecifications(ctx, bson.D{})
	if err != nil {
		return nil, err
	}
	c := &catalog{p, map[string]mongo.CollectionSpecification{}, map[string]query{}}
	for _, spec := range found {
		c.all[spec.Name] = spec
	}
	if docs, ok := p.parts[cdc.Documents]; ok {
		err = c.addViews(docs)
	}
	return c, err
}

func (c *catalog) addViews(q query) error {
	for _, name := range q.collections() {
		if _, isKnown := c.views[name]; isKnown || c.all[name].Type != "view" {
			continue
		}
		var definition struct {
			On       string `bson:"viewOn"`
			Pipeline bson.A
		}
		if err := bson.Unmarshal(c.all[name].Options, &definition); err != nil {
			return err
		}
		stages, err := parseStages(definition.Pipeline)
		if err != nil {
			return changelog.Fatalf("the view %s: %w", name, err)
		}
		c.views[name] = query{collection: definition.On, stages: stages}
		if err := c.addViews(c.views[name]); err != nil {
			return err
		}
	}
	return nil
}

// digest changes when a watched collection is replaced, which gives it a new UUID, or a view is
// redefined. It is a part of stored positions, so what it is for whole collections must not change.
func (c *catalog) digest() string {
	names := c.plan.watched()
	if !c.plan.WholeTables {
		slices.Sort(names) // the order in a source file means nothing
	}
	digest := fnv.New64a()
	for _, name := range names {
		if id := c.all[name].UUID; id != nil {
			digest.Write(id.Data)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.views)) {
		digest.Write(c.all[name].Options)
	}
	return fmt.Sprintf("%016x", digest.Sum64())
}

// checkUnchanged fails if the catalog had another digest.
func (c *catalog) checkUnchanged(digest string) error {
	if digest == c.digest() {
		return nil
	}
	for _, name := range c.plan.watched() {
		if _, exists := c.all[name]; !exists {
			return cdc.UnloggedChangeError(name, "dropped or renamed")
		}
	}
	return cdc.UnloggedChangeError("a collection or a view", "replaced")
}

// check refuses a plan whose changes the stream would not show.
func (c *catalog) check() error {
	for _, w := range c.plan.Watches {
		if err := c.checkWatch(w); err != nil {
			return err
		}
	}
	docs, ok := c.plan.parts[cdc.Documents]
	if !ok {
		return nil
	}
	for _, q := range append(slices.Collect(maps.Values(c.views)), docs) {
		for _, name := range q.collections() {
			if err := c.checkRead(name); err != nil {
				return err
			}
		}
	}
	return c.checkSeparable(docs)
}

func (c *catalog) checkExists(names ...string) error {
	for _, name := range names {
		if _, exists := c.all[name]; !exists {
			return changelog.Fatalf("there is no collection %q", name)
		}
	}
	return nil
}

func (c *catalog) checkWatch(w cdc.Watch) error {
	names := []string{w.Table}
	if w.Query != "" {
		names = append(names, c.plan.watchQueries[w.Query].collections()...)
	}
	if err := c.checkExists(names...); err != nil {
		return err
	}
	spec := c.all[w.Table]
	hasImages, _ := spec.Options.Lookup("changeStreamPreAndPostImages", "enabled").BooleanOK()
	switch {
	case spec.Type == "view":
		return changelog.Fatalf("%s has no change stream, since it is a view; "+
			"documents can come from it in a source file that has it as the query, and watches the collections that it reads", w.Table)
	case spec.Type != "collection":
		return changelog.Fatalf("%s has no change stream, since it is a %s collection", w.Table, spec.Type)
	case needsImages(w) && !hasImages:
		return changelog.Fatalf("a delete in %s would not say its %s; on MongoDB 6.0 or later, have a user with the role dbAdmin "+
			"(on Atlas, dbAdmin or atlasAdmin) run db.runCommand({collMod: %[1]q, changeStreamPreAndPostImages: {enabled: true}})",
			w.Table, strings.Join(w.Columns, " and "))
	}
	return nil
}

// checkRead takes a collection or a view that the documents come from.
func (c *catalog) checkRead(name string) error {
	if err := c.checkExists(name); err != nil {
		return err
	}
	_, isView := c.views[name]
	isWatched := slices.ContainsFunc(c.plan.Watches, func(w cdc.Watch) bool { return w.Table == name && w.Part == cdc.Documents })
	if !isView && !isWatched {
		return cdc.UnwatchedError(name)
	}
	return nil
}

// collectiveStages give a result for one document that depends on the others.
var collectiveStages = []string{"$limit", "$skip", "$sample", "$setWindowFields", "$bucketAuto", "$densify"}

// checkSeparable refuses a query in which a change to one document can add, alter or remove
// the results for others, since no watch would touch those.
func (c *catalog) checkSeparable(q query) error {
	checkView := func(name string) error {
		if view, isView := c.views[name]; isView {
			return c.checkSeparable(view)
		}
		return nil
	}
	if err := checkView(q.collection); err != nil {
		return err
	}
	return walk(q.stages, func(s stage) error {
		switch {
		case s.name == "$lookup":
			return errSkipInner // its pipeline runs for each document by itself
		case s.name == "$unionWith":
			return checkView(s.joined())
		case slices.Contains(collectiveStages, s.name), s.name == "$fill" && s.member("sortBy") != nil:
			return changelog.Fatalf("the pipeline on %s has %s, so its result for one document depends on the others, "+
				"and cannot be followed; leave that stage out, or move it into a $lookup", q.collection, s.name)
		}
		return nil
	})
}
