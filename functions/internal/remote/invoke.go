package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/aws/smithy-go"

	"github.com/tsute-search/tsute/internal/jobs/lambdaenv"
)

// Lambda is the part of a *lambda.Client that a Client uses.
type Lambda interface {
	Invoke(context.Context, *lambda.InvokeInput, ...func(*lambda.Options)) (*lambda.InvokeOutput, error)
}

var (
	errThrottled = errors.New("throttled by Lambda; the account's quota of concurrency, which also bounds calls a second, may be too low")
	errReserved  = errors.New("throttled by Lambda at the function's reserved concurrency")
)

// invoke makes one invocation. It returns a page that is not empty, or an error.
func invoke(ctx context.Context, l Lambda, function string, in request) (*response, error) {
	in.Protocol = protocol
	in.TimeoutMS = timeLeft(ctx).Milliseconds() + 1
	payload, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	result, err := l.Invoke(ctx, &lambda.InvokeInput{FunctionName: &function, Payload: payload}, withoutRetries)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", function, refusal(err))
	}
	out, err := readResponse(result, in.Offset)
	if isFinal(err) {
		return out, err
	}
	return nil, fmt.Errorf("%s: %w", function, err)
}

// withoutRetries turns off the SDK's retries. A call makes its own, and can use the replica.
func withoutRetries(o *lambda.Options) { o.Retryer = aws.NopRetryer{} }

// refusal keeps only the code of Lambda's error. Its message may name the
// account and its roles, and would reach whoever is searching.
func refusal(err error) error {
	if throttle, ok := errors.AsType[*types.TooManyRequestsException](err); ok {
		if strings.HasPrefix(string(throttle.Reason), "ReservedFunction") {
			return errReserved
		}
		return errThrottled
	}
	if refused, ok := errors.AsType[smithy.APIError](err); ok {
		return fmt.Errorf("refused by Lambda with %s", refused.ErrorCode())
	}
	return err
}

func readResponse(result *lambda.InvokeOutput, offset int) (*response, error) {
	if result.FunctionError != nil {
		var crash lambdaenv.FunctionError
		_ = json.Unmarshal(result.Payload, &crash) // the type is only a hint
		return nil, fmt.Errorf("the function failed with %.60q; see its log", crash.Type)
	}
	var out response
	switch err := json.Unmarshal(result.Payload, &out); {
	case err != nil:
		return nil, fmt.Errorf("unreadable response: %w", err)
	case out.Protocol != protocol:
		return nil, errProtocol(out.Protocol)
	case out.Error != nil:
		return nil, out.Error
	case len(out.Page) == 0 || len(out.Page) != min(maxBodyBytes, out.Size-offset):
		return nil, fmt.Errorf("a page of %d bytes came for offset %d of %d", len(out.Page), offset, out.Size)
	}
	return &out, nil
}
