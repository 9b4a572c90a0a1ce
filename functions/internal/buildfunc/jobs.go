package buildfunc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/tsute-search/tsute/builder/pipeline"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/internal/jobs/lambdaenv"
	"github.com/tsute-search/tsute/internal/storage/catalog"
)

// The events of the state machine in terraform/jobs.asl.json, which is to AWS what
// job.Board.RunLocally is to one machine.
const (
	buildEvent    = "build"
	stepEvent     = "step"
	taskEvent     = "task"
	setAsideEvent = "set_aside"
	failEvent     = "fail"
)

// A step or a task is stopped when 1/reserveDivisor of the invocation's time is left, so
// that it can remove its files and report the cause before Lambda kills it.
const reserveDivisor = 50

// nothing is the result of most events. It must be small, since the state machine gathers
// one for each task of a step into a state that holds only 256 KB.
type nothing struct{}

// step is what the state machine is told to do next.
type step struct {
	*job.Step
	// Overtaken means that the job has failed only because another published first.
	Overtaken bool `json:"overtaken"`
}

// LogValue counts the tasks, of which there may be thousands.
func (s step) LogValue() slog.Value {
	if s.Step == nil {
		return slog.Value{}
	}
	return slog.GroupValue(slog.Any("state", s.State), slog.String("outcome", s.Outcome), slog.Int("round", s.Round), slog.Int("tasks", len(s.Tasks)))
}

func (f *Function) step(ctx context.Context, ref job.Ref) (s step, err error) {
	err = inTime(ctx, func(ctx context.Context) (err error) {
		s.Step, err = f.jobs.Step(ctx, ref)
		return err
	})
	s.Overtaken = err == nil && s.State == job.Failed && strings.Contains(s.Outcome, catalog.ErrLostRace.Error())
	return s, err
}

func (f *Function) runTask(ctx context.Context, t job.Task) (nothing, error) {
	if err := inTime(ctx, func(ctx context.Context) error { return f.jobs.Task(ctx, t) }); err != nil {
		return nothing{}, err
	}
	// A transform makes segments as any changes do, and they need merging.
	if j, err := f.jobs.Get(ctx, t.Ref); err == nil && j.Title == pipeline.Transforming {
		f.startTidyingIfDue(ctx, t.Index)
	}
	return nothing{}, nil
}

// inTime stops work shortly before Lambda's deadline, and then names that as the cause.
func inTime(ctx context.Context, work func(context.Context) error) error {
	deadline, ok := ctx.Deadline()
	if !ok {
		return work(ctx)
	}
	allowed := time.Until(deadline)
	allowed -= allowed / reserveDivisor
	ctx, cancel := context.WithTimeout(ctx, allowed)
	defer cancel()
	err := work(ctx)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("stopped after %s, just short of Lambda's deadline; give it less to do (smaller files, or a lower value of the option Batch), "+
			"raise memory_mb.builder, or resume without the option On: %w", allowed.Round(time.Second), err)
	}
	return err
}

// caught is an error as Step Functions describes it.
type caught struct {
	Error string `json:"Error"`
	// Cause is JSON if it comes from a function, and may be missing.
	Cause string `json:"Cause"`
}

func (c caught) String() string {
	var failure lambdaenv.FunctionError
	if _, rest, _ := strings.Cut(c.Cause, "{"); json.Unmarshal([]byte("{"+rest), &failure) == nil && failure.Message != "" {
		return failure.Message
	}
	return strings.TrimSuffix(c.Error+": "+c.Cause, ": ")
}

type failedTask struct {
	Task  job.Task `json:"task"`
	Error caught   `json:"error"`
}

func (f *Function) setAside(ctx context.Context, failed failedTask) (nothing, error) {
	return nothing{}, f.jobs.SetAside(ctx, failed.Task, failed.Error.String())
}

type failedJob struct {
	Job   job.Ref `json:"job"`
	Error caught  `json:"error"`
}

func (f *Function) fail(ctx context.Context, failed failedJob) (nothing, error) {
	return nothing{}, f.jobs.Fail(ctx, failed.Job, failed.Error.String())
}
