// Searcher is the Lambda function that searches shards for the merger.
package main

import (
	"context"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/tsute-search/tsute/functions/internal/function"
	"github.com/tsute-search/tsute/functions/internal/remote"
	"github.com/tsute-search/tsute/internal/engine/searcher"
)

func main() {
	function.Main(func(_ context.Context, base function.Base) (lambda.Handler, error) {
		return remote.NewServer(searcher.New(base.Blobs), base.Log), nil
	})
}
