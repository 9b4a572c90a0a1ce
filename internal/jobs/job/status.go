package job

import (
	"context"
	"time"

	"github.com/tsute-search/tsute/internal/base/pause"
)

// Status is a job, and how far it has come.
type Status struct {
	*Job
	// Ended counts the stage's tasks that are done or set aside.
	Ended    int
	Fraction float64
	// Left is the time that the rest should take at the pace of this run, or 0 if
	// that is not known.
	Left time.Duration
}

// Watch passes a job's progress to show once a second, until the job is no longer
// Running or show fails.
func (b *Board) Watch(ctx context.Context, ref Ref, show func(*Status) error) error {
	for {
		s, err := b.Status(ctx, ref)
		if err != nil || s.State != Running {
			return err
		}
		if err := show(s); err != nil {
			return err
		}
		if err := pause.For(ctx, time.Second); err != nil {
			return err
		}
	}
}

// Status reads a job's progress. It counts the tasks that have ended since the last step too.
func (b *Board) Status(ctx context.Context, ref Ref) (*Status, error) {
	j, err := b.Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	marked, err := b.marked(ctx, j)
	s := &Status{Job: j, Ended: j.Next - len(j.Pending) + len(marked), Fraction: j.fraction(j.done() + len(marked))}
	if gained := s.Fraction - j.ResumedAt; j.State == Running && gained > 0 {
		s.Left = time.Duration(float64(time.Since(j.Resumed)) * (1 - s.Fraction) / gained)
	}
	return s, err
}

func (j *Job) done() int { return j.Next - len(j.Pending) - len(j.Aside) }

func (j *Job) fraction(done int) float64 {
	if j.State == Done {
		return 1
	}
	return j.Stage.Before + j.Stage.Share*float64(done)/float64(max(1, j.Stage.Tasks))
}
