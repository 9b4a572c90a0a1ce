package pipeline

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/tsute-search/tsute/builder/transform"
)

func (p *plan) beginChoosing() int { return 1 }

func (t *task) choose(ctx context.Context) (err error) {
	t.out.Output, err = t.Transform.Choose(ctx, t.Workspace, t.shuffle, t.name)
	return err
}

func (p *plan) beginTransforming() int { return p.Transform.Batches(int(p.total(choosing).Count)) }

// transform leaves the Count of the results that landed, and counts the others as Skipped.
func (t *task) transform(ctx context.Context) error {
	w, err := t.writers.Writer(ctx, t.IndexName)
	if err != nil {
		return err
	}
	batch := transform.Task{Workspace: t.Workspace, Spec: t.Transform, Func: t.transformer, Writer: w, AllowExposure: t.AllowExposure}
	err = batch.Run(ctx, t.shuffle, t.outputs(choosing)[0], t.number)
	t.out.Count = batch.Transformed
	t.out.Skipped = batch.Overtaken
	return err
}

// transformOutcome says what a transform has done.
func (p *plan) transformOutcome() string {
	sum := p.total(transforming)
	outcome := "transformed " + english.Plural(int(sum.Count), "document", "")
	if sum.Skipped > 0 {
		outcome += fmt.Sprintf(", and left %s that had changed since it began", humanize.Comma(sum.Skipped))
	}
	return outcome
}
