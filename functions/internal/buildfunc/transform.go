package buildfunc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"github.com/tsute-search/tsute/internal/jobs/deployment"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/internal/jobs/lambdaenv"
)

const (
	// bytesPerCall leaves room for an answer that is larger than the request, as when a
	// JSON library escapes every character that is not ASCII.
	bytesPerCall = lambdaenv.MaxPayloadBytes / 3
	// throttledTries lets the SDK retry for about a minute, when the account is running
	// as many functions as it may.
	throttledTries = 8
)

var errTooLarge = errors.New("one document, or the answer to it, is over the 6 MiB that Lambda carries")

// documents is what a transform's function takes, and what it returns.
type documents struct {
	Lines *string `json:"documents"`
}

// transform is the Transformer of jobs on AWS, whose programs are Lambda functions.
func (f *Function) transform(ctx context.Context, function string, lines []byte) ([]byte, error) {
	d, err := deployment.Find(ctx, f.base.Store)
	if err != nil {
		return nil, err
	}
	if err := d.CheckTransform(function); err != nil {
		return nil, job.Permanent(err)
	}
	out, err := f.transformInParts(ctx, function, lines)
	if err != nil {
		return nil, fmt.Errorf("the transform %s: %w", function, err)
	}
	return out, nil
}

// transformInParts halves the lines until both a request and its answer fit in a call.
func (f *Function) transformInParts(ctx context.Context, function string, lines []byte) ([]byte, error) {
	first, second := halve(lines)
	if len(lines) <= bytesPerCall || len(second) == 0 {
		out, err := f.callTransform(ctx, function, lines)
		if !errors.Is(err, errTooLarge) {
			return out, err
		} else if len(second) == 0 {
			return nil, job.Permanent(err)
		}
	}
	first, err := f.transformInParts(ctx, function, first)
	if err != nil {
		return nil, err
	}
	second, err = f.transformInParts(ctx, function, second)
	return append(first, second...), err
}

// halve cuts between two lines. Of a single line, the second half is empty.
func halve(lines []byte) (first, second []byte) {
	middle := len(lines) / 2
	cut := bytes.LastIndexByte(lines[:middle], '\n') + 1
	if cut == 0 {
		cut = middle + bytes.IndexByte(lines[middle:], '\n') + 1
	}
	return lines[:cut], lines[cut:]
}

func (f *Function) callTransform(ctx context.Context, function string, lines []byte) ([]byte, error) {
	payload, err := json.Marshal(documents{new(string(lines))})
	if err != nil {
		return nil, err
	}
	if len(payload) > lambdaenv.MaxPayloadBytes {
		return nil, errTooLarge
	}
	result, err := f.lambda.Invoke(ctx, &lambda.InvokeInput{FunctionName: &function, Payload: payload},
		func(o *lambda.Options) { o.RetryMaxAttempts = throttledTries })
	if err != nil {
		return nil, err
	}
	var answer struct {
		documents
		lambdaenv.FunctionError
	}
	err = json.Unmarshal(result.Payload, &answer)
	switch {
	case result.FunctionError != nil && answer.Type == "Function.ResponseSizeTooLarge":
		return nil, errTooLarge
	case result.FunctionError != nil:
		return nil, fmt.Errorf("failed with %.60q: %.500s", answer.Type, answer.Message)
	case err != nil || answer.Lines == nil:
		return nil, job.Permanent(errors.New(`it must return {"documents": "..."}, with the JSON Lines as one string`))
	}
	return []byte(*answer.Lines + "\n"), nil
}
