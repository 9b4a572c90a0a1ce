// Builder is the Lambda function that writes. It takes changes from API Gateway,
// compacts indexes, and does the work of jobs for Step Functions.
package main

import (
	"context"

	runtime "github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/tsute-search/tsute/functions/internal/buildfunc"
	"github.com/tsute-search/tsute/functions/internal/function"
	"github.com/tsute-search/tsute/internal/storage/awsconfig"
)

func main() {
	function.Main(func(ctx context.Context, base function.Base) (runtime.Handler, error) {
		aws, err := awsconfig.Load(ctx)
		if err != nil {
			return nil, err
		}
		return buildfunc.New(ctx, base, lambda.NewFromConfig(aws), ssm.NewFromConfig(aws))
	})
}
