package deployment

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"github.com/tsute-search/tsute/internal/jobs/lambdaenv"
	"github.com/tsute-search/tsute/internal/storage/awsconfig"
)

// Warm has a deployed merger function fill its caches and those of its searchers, for
// one index or, if that is empty, for all.
func Warm(ctx context.Context, function, index string) (*lambdaenv.Warmed, error) {
	config, err := awsconfig.Load(ctx)
	if err != nil {
		return nil, err
	}
	event, err := json.Marshal(lambdaenv.WarmEvent{Warm: &lambdaenv.Warm{Index: index}})
	if err != nil {
		return nil, err
	}
	out, err := lambda.NewFromConfig(config).Invoke(ctx, &lambda.InvokeInput{FunctionName: &function, Payload: event})
	if errors.As(err, new(*types.ResourceNotFoundException)) {
		return nil, fmt.Errorf("there is no function %s in %s: check its name and AWS_REGION", function, config.Region)
	} else if err != nil {
		return nil, err
	}
	var reply struct {
		lambdaenv.Warmed
		lambdaenv.FunctionError
	}
	err = json.Unmarshal(out.Payload, &reply)
	switch {
	case out.FunctionError != nil:
		return nil, fmt.Errorf("%s failed: %s", function, reply.Message)
	case err != nil || len(reply.Indexes) == 0:
		return nil, fmt.Errorf("%s warmed nothing: its store has no index yet, or it is not the merger", function)
	}
	return &reply.Warmed, nil
}
