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
	"github.com/tsute-search/tsute/functions/internal/gateway"
	"github.com/tsute-search/tsute/internal/storage/catalog"
)

// The events that maintain indexes, which the deployment's schedules send too.
const (
	tidyEvent    = "tidy"
	compactEvent = "compact"
)

// handlers has the events by their names. Lambda may deliver an event twice, so none may
// do harm when repeated.
func (f *Function) handlers() map[string]gateway.Handler {
	return map[string]gateway.Handler{
		tidyEvent:     newHandler(f.tidy),
		compactEvent:  newHandler(f.compact),
		buildEvent:    newHandler(f.build),
		stepEvent:     newHandler(f.step),
		taskEvent:     newHandler(f.runTask),
		setAsideEvent: newHandler(f.setAside),
		failEvent:     newHandler(f.fail),
	}
}

// newHandler refuses unknown arguments, since a misspelt "index" would mean every index.
func newHandler[In, Out any](run func(context.Context, In) (Out, error)) gateway.Handler {
	return func(ctx context.Context, arguments []byte, invocation *function.Invocation) ([]byte, error) {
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

// start has an event handled in an invocation of its own, and does not wait for it.
func (f *Function) start(ctx context.Context, name string, arguments any) error {
	payload, err := json.Marshal(map[string]any{name: arguments})
	if err != nil {
		return err
	}
	_, err = f.lambda.Invoke(ctx, &lambda.InvokeInput{FunctionName: &lambdacontext.FunctionName, InvocationType: types.InvocationTypeEvent, Payload: payload})
	return err
}

// scope is the indexes that an event is about.
type scope struct {
	// Index is empty for every index.
	Index string `json:"index"`
}

// outcome lists indexes by what became of them.
type outcome struct {
	Done    []string `json:"done,omitempty"`
	Started []string `json:"started,omitempty"`
}

// tidy does whatever maintenance is due. It takes the indexes in turn, since most have none.
func (f *Function) tidy(ctx context.Context, s scope) (outcome, error) {
	done, err := f.each(ctx, s, func(index string) error { return f.maintain(ctx, index, false) })
	return outcome{Done: done}, err
}

// compact gives each index an invocation of its own, and so all of Lambda's time.
func (f *Function) compact(ctx context.Context, s scope) (outcome, error) {
	if s.Index == "" {
		started, err := f.each(ctx, s, func(index string) error { return f.start(ctx, compactEvent, scope{index}) })
		return outcome{Started: started}, err
	}
	done, err := f.each(ctx, s, func(index string) error { return f.maintain(ctx, index, true) })
	return outcome{Done: done}, err
}

func (f *Function) maintain(ctx context.Context, index string, compactFully bool) error {
	w, err := f.writers.Writer(ctx, index)
	if err == nil && compactFully {
		err = w.Compact(ctx, compact.Options{})
	}
	if err != nil {
		return err
	}
	return w.Tidy(ctx)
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
