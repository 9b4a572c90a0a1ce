// Package stepfunctions is the runner of jobs on AWS.
//
// The loop of steps and tasks is the state machine in terraform/jobs.asl.json, which calls
// the builder function for each. This package starts, watches and stops its executions. No
// Lambda function imports it, so none links the Step Functions SDK.
//
// The job's record in the store is the only truth about a job. An execution is just one
// runner of it, and may overlap with another or die without harm.
package stepfunctions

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

	"github.com/tsute-search/tsute/internal/jobs/deployment"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/internal/storage/awsconfig"
)

// Runner is the state machine of a deployment.
type Runner struct {
	*deployment.Deployment
	board  *job.Board
	client *sfn.Client
}

// Find returns the runner of the deployment that has the board's store.
func Find(ctx context.Context, board *job.Board) (*Runner, error) {
	d, err := deployment.Find(ctx, board.Store)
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
	return &Runner{d, board, sfn.NewFromConfig(config)}, nil
}

// executionName is derived from when the job was last resumed, so that each run has a name
// of its own and nothing has to record it.
func executionName(j *job.Job) string { return fmt.Sprint(j.ID, "-", j.Resumed.UnixMilli()) }

// Start hands a job to the state machine, and returns the ARN of the execution.
func (r *Runner) Start(ctx context.Context, ref job.Ref) (string, error) {
	j, err := r.board.Get(ctx, ref)
	if err != nil {
		return "", err
	}
	input, err := json.Marshal(map[string]job.Ref{"job": ref})
	if err != nil {
		return "", err
	}
	out, err := r.client.StartExecution(ctx, &sfn.StartExecutionInput{StateMachineArn: &r.StateMachine, Name: new(executionName(j)), Input: new(string(input))})
	if err != nil {
		return "", fmt.Errorf("starting the job on AWS: %w", err)
	}
	return aws.ToString(out.ExecutionArn), nil
}

// execution describes the job's present run. It returns nil if that run is local, or was
// begun by a schedule, which names its executions itself.
func (r *Runner) execution(ctx context.Context, j *job.Job) (*sfn.DescribeExecutionOutput, error) {
	name := strings.Replace(r.StateMachine, ":stateMachine:", ":execution:", 1) + ":" + executionName(j)
	e, err := r.client.DescribeExecution(ctx, &sfn.DescribeExecutionInput{ExecutionArn: &name})
	if errors.As(err, new(*types.ExecutionDoesNotExist)) {
		return nil, nil
	}
	return e, err
}

// Stop ends the execution of the job's present run, and reports whether the run had one.
func (r *Runner) Stop(ctx context.Context, j *job.Job) (ranOnAWS bool, err error) {
	e, err := r.execution(ctx, j)
	if e != nil && e.Status == types.ExecutionStatusRunning {
		_, err = r.client.StopExecution(ctx, &sfn.StopExecutionInput{ExecutionArn: e.ExecutionArn, Cause: new("tsute cancelled or resumed the job")})
	}
	return e != nil, err
}

// ErrDied means that an execution has ended, and has left its job Running.
var ErrDied = errors.New("nothing is running the job")

// Watch is job.Board.Watch, but also ends with ErrDied. If AWS will not describe the
// execution, Watch calls blind once and goes on without that check.
func (r *Runner) Watch(ctx context.Context, ref job.Ref, show func(*job.Status) error, blind func(error)) error {
	checking := true
	return r.board.Watch(ctx, ref, func(seen *job.Status) error {
		if !checking {
			return show(seen)
		}
		e, err := r.execution(ctx, seen.Job)
		if err != nil && ctx.Err() == nil {
			checking = false
			blind(err)
		}
		if e == nil || e.Status == types.ExecutionStatusRunning {
			return show(seen)
		}
		// The job may have ended, or been resumed, since it was seen.
		now, err := r.board.Get(ctx, ref)
		if err != nil || now.State != job.Running || !now.Resumed.Equal(seen.Resumed) {
			return err
		}
		why := strings.TrimSpace(fmt.Sprintf("%s %s %.1000s", e.Status, aws.ToString(e.Error), aws.ToString(e.Cause)))
		return fmt.Errorf("%w, whose execution on AWS has ended as %s", ErrDied, why)
	})
}
