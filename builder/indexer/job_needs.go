package indexer

import (
	"slices"

	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/internal/storage/catalog"
)

// Needs is what a job's tasks use besides the store, and so decides where they can run.
type Needs struct {
	// Files are the input of a build, and Program is that of a transform.
	Files   []source.File
	Program string
}

// Needs returns those that the job will have.
func (p *Proposal) Needs() (Needs, error) {
	planned, err := p.plan(&catalog.Saved{Base: p.build.draft.Base()}, nil)
	return planned.needs(), err
}

// NeedsOf returns those of a job, which has none once it is done or cancelled.
func NeedsOf(j *job.Job) (Needs, error) {
	if j.Plan == nil {
		return Needs{}, nil
	}
	p, err := planOf(j)
	if err != nil {
		return Needs{}, err
	}
	return p.needs(), nil
}

func (p *plan) needs() Needs {
	return Needs{slices.Concat(p.Input.DocFiles, p.Input.EdgeFiles), p.Transform.Program}
}
