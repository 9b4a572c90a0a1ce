package pipeline

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/tsute-search/tsute/internal/ingest/source"
	"github.com/tsute-search/tsute/internal/jobs/job"
)

// These are the names in format 1 of two stages.
const (
	dealingDocuments = "dealing documents"
	dealingEdges     = "dealing edges"
)

// planOf reads the plan of a job. It migrates one of format 1 but for its graph, which restartsGraph does.
func planOf(j *job.Job) (p *plan, err error) {
	if err := json.Unmarshal(j.Plan, &p); err != nil || p == nil || p.Saved == nil {
		return nil, job.Permanent(errors.New("the job's plan is damaged"))
	}
	if i := slices.Index(p.Stages, dealingDocuments); i >= 0 {
		p.Stages[i] = shufflingDocuments
		p.Results[shufflingDocuments] = p.Results[dealingDocuments]
		delete(p.Results, dealingDocuments)
	}
	if j.Stage.Name == dealingDocuments {
		j.Stage.Name = shufflingDocuments
	}
	return p, nil
}

// restartsGraph migrates the graph stages of a plan of format 1, whose chunks are laid out in another way.
// If the job is in the middle of those stages, it goes back to the first of them, and restartsGraph reports true.
func (p *plan) restartsGraph(j *job.Job) bool {
	if !p.has(dealingEdges) {
		return false
	}
	first, last := slices.Index(p.Stages, readingEdges), slices.Index(p.Stages, linking)
	isUnderWay := slices.Contains(p.Stages[first:last+1], j.Stage.Name)
	p.Stages = slices.Replace(p.Stages, first, last+1, graphStages...)
	if isUnderWay {
		j.Stage = *p.beginJobStage(first)
		j.Round++
		j.Next = 0
		j.Pending = nil
		j.Aside = nil
	}
	return isUnderWay
}

// Needs is what a job's tasks use besides the store, and so decides where they can run.
type Needs struct {
	// Files are the input of a build, and Program is that of a transform.
	Files   []source.File
	Program string
}

// Needs returns those that the job will have.
func (p *Proposal) Needs() Needs {
	return Needs{slices.Concat(p.files.DocFiles, p.files.EdgeFiles), p.transform.Program}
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
	return Needs{slices.Concat(p.Input.DocFiles, p.Input.EdgeFiles), p.Transform.Program}, nil
}
