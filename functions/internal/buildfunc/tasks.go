package buildfunc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"

	"github.com/aws/aws-lambda-go/lambdacontext"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"github.com/tsute-search/tsute/builder/compact"
	"github.com/tsute-search/tsute/functions/internal/function"
	"github.com/tsute-search/tsute/internal/storage/catalog"
)

// The names of tasks, which the deployment's schedules use too.
const (
	tidyTask    = "tidy"
	compactTask = "compact"
)

// A task takes JSON and gives JSON. Lambda may deliver an event twice, so it
// must do no harm when repeated.
type task func(context.Context, json.RawMessage, *function.Invocation) ([]byte, error)

func (f *Function) tasks() map[string]task {
	return map[string]task{
		tidyTask:     newTask(f.tidy),
		compactTask:  newTask(f.compact),
		buildTask:    newTask(f.build),
		stepTask:     newTask(f.step),
		jobTask:      newTask(f.runTask),
		setAsideTask: newTask(f.setAside),
		failTask:     newTask(f.fail),
	}
}

// newTask refuses unknown arguments, since a misspelt index would mean all.
func newTask[In, Out any](run func(context.Context, In) (Out, error)) task {
	return func(ctx context.Context, arguments json.RawMessage, invocation *function.Invocation) ([]byte, error) {
		var in In
		decoder := json.NewDecoder(bytes.NewReader(arguments))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&in); err != nil {
			return nil, fmt.Errorf("the task's arguments: %w", err)
		}
		out, err := run(ctx, in)
		invocation.Note(slog.Any("task", in), slog.Any("result", out))
		if err != nil {
			return nil, err
		}
		return json.Marshal(out)
	}
}

// start has a task run in an invocation of its own, and does not wait for it.
func (f *Function) start(ctx context.Context, name string, arguments any) error {
	payload, err := json.Marshal(map[string]any{name: arguments})
	if err != nil {
		return err
	}
	_, err = f.lambda.Invoke(ctx, &lambda.InvokeInput{FunctionName: &lambdacontext.FunctionName, InvocationType: types.InvocationTypeEvent, Payload: payload})
	return err
}

// scope is what a task works on.
type scope struct {
	// Index is empty for every index.
	Index string `json:"index"`
}

// outcome lists indexes by what became of them.
type outcome struct {
	Done    []string `json:"done,omitempty"`
	Started []string `json:"started,omitempty"`
}

// tidy takes the indexes in turn, since most have nothing due.
func (f *Function) tidy(ctx context.Context, s scope) (o outcome, err error) {
	o.Done, err = f.each(ctx, s, func(index string) error {
		w, err := f.writers.Writer(ctx, index)
		if err != nil {
			return err
		}
		return w.Tidy(ctx)
	})
	return o, err
}

// compact gives each index an invocation of its own, and so all of Lambda's time.
func (f *Function) compact(ctx context.Context, s scope) (o outcome, err error) {
	if s.Index == "" {
		o.Started, err = f.each(ctx, s, func(index string) error { return f.start(ctx, compactTask, scope{index}) })
		return o, err
	}
	o.Done, err = f.each(ctx, s, func(index string) error {
		w, err := f.writers.Writer(ctx, index)
		if err != nil {
			return err
		}
		if err := w.Compact(ctx, compact.Options{}); err != nil {
			return err
		}
		return w.Tidy(ctx)
	})
	return o, err
}

// each returns the indexes for which work succeeded. One that fails does not
// hold up the others.
func (f *Function) each(ctx context.Context, s scope, work func(index string) error) (succeeded []string, err error) {
	names := []string{s.Index}
	if s.Index == "" {
		if names, err = catalog.Names(ctx, f.base.Store); err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		if failure := work(name); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", name, failure))
		} else {
			succeeded = append(succeeded, name)
		}
	}
	return succeeded, err
}
