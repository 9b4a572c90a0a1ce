// Package lambdatest runs the Lambda functions in process, for tests outside this folder.
package lambdatest

import (
	"context"
	"io"
	"testing"

	"github.com/aws/aws-lambda-go/lambda"
	awslambda "github.com/aws/aws-sdk-go-v2/service/lambda"

	"github.com/tsute-search/tsute/functions/internal/buildfunc"
	"github.com/tsute-search/tsute/functions/internal/function"
	"github.com/tsute-search/tsute/functions/internal/mergerfunc"
	"github.com/tsute-search/tsute/functions/internal/remote"
	"github.com/tsute-search/tsute/internal/engine/searcher"
	"github.com/tsute-search/tsute/internal/jobs/lambdaenv"
	"github.com/tsute-search/tsute/internal/storage/blobs"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// NewLog returns the log that every function writes.
var NewLog = function.NewLog

// Start returns the merger and builder functions of a deployment with one searcher.
func Start(t *testing.T, s store.Store) (merger, builder lambda.Handler) {
	t.Setenv(lambdaenv.SearcherPrefix, "s-")
	t.Setenv(lambdaenv.Slots, "1")
	base := function.Base{Store: s, Blobs: blobs.NewCache(s, blobs.Options{}), Log: NewLog(io.Discard, "test")}
	t.Cleanup(func() { _ = base.Blobs.Close() })
	aws := searchers{remote.NewServer(searcher.New(base.Blobs), base.Log)}
	merger, err := mergerfunc.New(t.Context(), base, aws, nil)
	if err != nil {
		t.Fatal(err)
	}
	builder, err = buildfunc.New(t.Context(), base, aws, nil)
	if err != nil {
		t.Fatal(err)
	}
	return merger, builder
}

// searchers stands in for Lambda's Invoke API.
type searchers struct{ server *remote.Server }

func (s searchers) Invoke(ctx context.Context, in *awslambda.InvokeInput, _ ...func(*awslambda.Options)) (*awslambda.InvokeOutput, error) {
	payload, err := s.server.Invoke(context.WithoutCancel(ctx), in.Payload)
	return &awslambda.InvokeOutput{Payload: payload}, err
}
