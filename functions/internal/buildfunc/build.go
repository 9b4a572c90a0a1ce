package buildfunc

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/internal/base/scratch"
	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/jobs/deployment"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/internal/storage"
)

// maxTries bounds how often a scheduled build starts again because another build was
// published first. Then the execution fails, so that someone hears of it.
const maxTries = 3

// buildOptions are those of `tsute build`. The schema is on S3 like the input.
type buildOptions struct {
	Schema      string   `json:"schema"`
	Docs        []string `json:"docs"`
	Edges       []string `json:"edges"`
	Columns     []string `json:"columns"`
	EdgeColumns []string `json:"edge_columns"`
	EdgeWeight  string   `json:"edge_weight"`
	Encoding    string   `json:"encoding"`
	Shards      int      `json:"shards"`
	Workers     uint16   `json:"workers"`
}

// scheduled is the state of an execution that a schedule began, and which has to create
// its own job. The schedule gives only Build. If another build is published first, the
// state machine sends the whole state back for another try.
type scheduled struct {
	Build buildOptions `json:"build"`
	Job   job.Ref      `json:"job"`
	Tries int          `json:"tries"`
	Step  *step        `json:"step,omitempty"`
}

// build creates the job of a scheduled build.
func (f *Function) build(ctx context.Context, s scheduled) (_ scheduled, err error) {
	if s.Tries >= maxTries {
		return s, fmt.Errorf("other builds of %s were published first, %d times over; schedule them further apart", s.Job.Index, s.Tries)
	}
	// The job of the last try keeps its lease and its chunks until it is cancelled.
	if lost, err := f.jobs.Get(ctx, s.Job); err == nil && lost.State == job.Failed {
		if err := f.jobs.Cancel(ctx, s.Job); err != nil {
			return s, err
		}
	}
	next := scheduled{Build: s.Build, Tries: s.Tries + 1}
	next.Job, err = f.startBuild(ctx, s.Build)
	return next, err
}

func (f *Function) startBuild(ctx context.Context, o buildOptions) (ref job.Ref, err error) {
	d, err := deployment.Find(ctx, f.base.Store)
	if err != nil {
		return ref, err
	}
	if err := d.CheckLocations(slices.Concat([]string{o.Schema}, o.Docs, o.Edges)...); err != nil {
		return ref, err
	}
	dir, remove := scratch.Dir()
	defer remove()
	schemaFile, err := fetchSchema(ctx, o.Schema, dir)
	if err != nil {
		return ref, fmt.Errorf("the schema %s: %w", o.Schema, err)
	}
	proposal, err := pipeline.ProposeBuild(ctx, f.writers.Store(), pipeline.Options{
		Schema: schemaFile, Docs: o.Docs, Edges: o.Edges, Columns: o.Columns, EdgeColumns: o.EdgeColumns, EdgeWeight: o.EdgeWeight,
		Encoding: o.Encoding, Shards: o.Shards,
	})
	if err != nil {
		return ref, err
	}
	if err := d.CheckFiles(proposal.Needs().Files); err != nil {
		return ref, err
	}
	return proposal.Start(ctx, f.jobs, cmp.Or(int(o.Workers), deployment.DefaultWorkers))
}

// fetchSchema copies a schema, and any scorer that it names, to a folder.
func fetchSchema(ctx context.Context, location, dir string) (file string, err error) {
	folder, name := path.Split(location)
	from, err := storage.Open(ctx, folder)
	if err != nil {
		return "", err
	}
	fetch := func(name string) ([]byte, error) {
		if !filepath.IsLocal(name) {
			return nil, fmt.Errorf("%q must be a file in %s, or in a folder below", name, folder)
		}
		data, _, err := from.Get(ctx, path.Clean(name))
		if err != nil {
			return nil, err
		}
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return nil, err
		}
		return data, os.WriteFile(file, data, 0o600)
	}
	text, err := fetch(name)
	if err != nil {
		return "", err
	}
	s, err := schema.Parse(name, text)
	if err == nil && s.Graph.Scorer != "" {
		_, err = fetch(s.Graph.Scorer)
	}
	return filepath.Join(dir, name), err
}
