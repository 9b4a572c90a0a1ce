// Merger is the Lambda function behind API Gateway. It serves the HTTP API, and
// calls the searcher functions for the shards.
package main

import (
	"context"

	runtime "github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/tsute-search/tsute/functions/internal/function"
	"github.com/tsute-search/tsute/functions/internal/mergerfunc"
	"github.com/tsute-search/tsute/internal/storage/awsconfig"
)

func main() {
	function.Main(func(ctx context.Context, base function.Base) (runtime.Handler, error) {
		aws, err := awsconfig.Load(ctx)
		if err != nil {
			return nil, err
		}
		return mergerfunc.New(ctx, base, lambda.NewFromConfig(aws), ssm.NewFromConfig(aws))
	})
}
