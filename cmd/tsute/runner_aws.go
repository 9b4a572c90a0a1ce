package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/aws-sdk-go-v2/service/sfn/types"

	"github.com/tsute-search/tsute/builder/indexer"
	"github.com/tsute-search/tsute/internal/jobs/deployment"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/internal/storage/awsconfig"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// machine is the state machine that runs a deployment's jobs.
type machine struct {
	*deployment.Deployment
	client *sfn.Client
}

func findMachine(ctx context.Context, s store.Store) (*machine, error) {
	d, err := deployment.Find(ctx, s)
	if err != nil {
		return nil, err
	}
	name, err := arn.Parse(d.StateMachine)
	if err != nil {
		return nil, fmt.Errorf("the state machine in %s: %w", deployment.Key, err)
	}
	config, err := awsconfig.Load(ctx)
	if err != nil {
		return nil, err
	}
	config.Region = name.Region
	return &machine{d, sfn.NewFromConfig(config)}, nil
}

// checkReach refuses a job that is to run on AWS, and needs what a task there cannot have.
func (j *jobs) checkReach(needs indexer.Needs, err error) error {
	switch {
	case j.on != onAWS:
		return nil
	case err != nil:
		return err
	case needs.Program == "":
		return j.machine.CheckFiles(needs.Files)
	case j.program != "" && j.program != needs.Program:
		return fmt.Errorf("on AWS a job keeps the transform that it began with, %.80q", needs.Program)
	}
	return j.machine.CheckTransform(needs.Program)
}

// executionName follows from the job's present run, so nothing has to record it.
func executionName(j *job.Job) string { return fmt.Sprint(j.ID, "-", j.Resumed.UnixMilli()) }

func (m *machine) start(ctx context.Context, j *job.Job) (execution string, err error) {
	input, err := json.Marshal(map[string]job.Ref{"job": j.Ref})
	if err != nil {
		return "", err
	}
	out, err := m.client.StartExecution(ctx, &sfn.StartExecutionInput{StateMachineArn: &m.StateMachine, Name: new(executionName(j)), Input: new(string(input))})
	if err != nil {
		return "", fmt.Errorf("starting the job on AWS: %w", err)
	}
	return aws.ToString(out.ExecutionArn), nil
}

// execution returns nil for a run that is on some machine, or that a schedule began.
func (m *machine) execution(ctx context.Context, j *job.Job) (*sfn.DescribeExecutionOutput, error) {
	if m == nil {
		return nil, nil
	}
	name := strings.Replace(m.StateMachine, ":stateMachine:", ":execution:", 1) + ":" + executionName(j)
	e, err := m.client.DescribeExecution(ctx, &sfn.DescribeExecutionInput{ExecutionArn: &name})
	if errors.As(err, new(*types.ExecutionDoesNotExist)) {
		return nil, nil
	}
	return e, err
}

// stopExecution ends any that the job's run has, and reports whether it had one.
// Failing to is harmless, since runners may overlap and a cancelled job's tasks do nothing.
func (j *jobs) stopExecution(ctx context.Context, found *job.Job) bool {
	e, err := j.machine.execution(ctx, found)
	if e != nil && e.Status == types.ExecutionStatusRunning {
		_, err = j.machine.client.StopExecution(ctx, &sfn.StopExecutionInput{ExecutionArn: e.ExecutionArn, Cause: new("tsute cancelled or resumed the job")})
	}
	if err != nil {
		j.status.warn("any execution of the job on AWS is left to end by itself: %v", err)
	}
	return e != nil
}

// runOnAWS hands a job to the state machine, and follows it.
func (j *jobs) runOnAWS(ctx context.Context, ref job.Ref) error {
	found, err := j.board.Get(ctx, ref)
	if err != nil {
		return err
	}
	execution, err := j.machine.start(ctx, found)
	if err != nil {
		j.status.say(j.advice(ref))
		return err
	}
	j.status.say("running on AWS as " + execution)
	return j.follow(ctx, ref)
}

var errRunnerGone = errors.New("nothing is running the job")

// follow shows a job that runs elsewhere, until it ends or its execution does.
func (j *jobs) follow(ctx context.Context, ref job.Ref) error {
	asking := true
	err := j.watch(ctx, ref, func(seen *job.Job) error {
		if !asking {
			return nil
		}
		e, err := j.machine.execution(ctx, seen)
		if err != nil && ctx.Err() == nil {
			asking = false
			j.status.warn("it will go unnoticed if the execution on AWS dies: %v", err)
		}
		if e == nil || e.Status == types.ExecutionStatusRunning {
			return nil
		}
		// The job may have ended, or been resumed, since it was seen.
		if now, err := j.board.Get(ctx, ref); err != nil || now.State != job.Running || !now.Resumed.Equal(seen.Resumed) {
			return err
		}
		why := strings.TrimSpace(fmt.Sprintf("%s %s %.1000s", e.Status, aws.ToString(e.Error), aws.ToString(e.Cause)))
		return fmt.Errorf("%w, whose execution on AWS has ended as %s\n%s", errRunnerGone, why, j.advice(ref))
	})
	if err == nil {
		return j.report(ctx, ref)
	}
	if !errors.Is(err, errRunnerGone) {
		j.status.say(fmt.Sprintf("job %s is left running: `tsute jobs watch %[1]s` shows it, and `tsute jobs cancel %[1]s` ends it; both need the same --store", ref.ID))
	}
	return err
}
