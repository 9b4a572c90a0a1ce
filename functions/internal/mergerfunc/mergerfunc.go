// Package mergerfunc is the merger function: the routes of the HTTP API that read,
// and the event that warms the caches.
package mergerfunc

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"

	"github.com/aws/aws-lambda-go/events"

	"github.com/tsute-search/tsute/functions/internal/function"
	"github.com/tsute-search/tsute/functions/internal/gateway"
	"github.com/tsute-search/tsute/functions/internal/remote"
	"github.com/tsute-search/tsute/internal/engine/merger"
	"github.com/tsute-search/tsute/internal/jobs/lambdaenv"
	"github.com/tsute-search/tsute/internal/server/api"
	"github.com/tsute-search/tsute/wasm/wasmhost"
)

// Function is the handler of the merger function.
type Function struct {
	base      function.Base
	backend   *merger.Merger
	searchers *remote.Client
	front     *gateway.Front
}

// New makes the function that the environment describes.
func New(ctx context.Context, base function.Base, l remote.Lambda, p gateway.Parameters) (*Function, error) {
	prefix, err := function.EnvString(lambdaenv.SearcherPrefix)
	if err != nil {
		return nil, err
	}
	slots, err := function.EnvCount(lambdaenv.Slots, 0)
	if err != nil {
		return nil, err
	}
	searchers := remote.NewClient(remote.Config{Lambda: l, Prefix: prefix, Slots: slots})
	m, err := merger.New(ctx, merger.Config{Store: base.Store, Scorers: wasmhost.Host{}, Blobs: base.Blobs, Searchers: searchers})
	if err != nil {
		return nil, err
	}
	f := &Function{base: base, backend: m, searchers: searchers}
	f.front, err = gateway.NewFront(ctx, base.Store, p, func(o api.Options) http.Handler { return api.Handler(f.backend, o) })
	return f, err
}

var errUnknownEvent = errors.New(`the event is neither an HTTP request in payload format 2.0 nor {"warm": {"index": "NAME"}}`)

// Invoke answers one event. Only a direct invocation can ask for warming, since
// API Gateway puts whatever a caller sends inside an event of its own.
func (f *Function) Invoke(ctx context.Context, payload []byte) (out []byte, err error) {
	ctx, invocation := f.base.Log.Begin(ctx)
	defer invocation.End()
	var event struct {
		events.APIGatewayV2HTTPRequest
		lambdaenv.WarmEvent
	}
	err = json.Unmarshal(payload, &event)
	switch {
	case err == nil && event.Version == "2.0":
		out, err = f.front.Serve(ctx, &event.APIGatewayV2HTTPRequest, invocation)
	case err == nil && event.Warm != nil:
		invocation.Untimed()
		invocation.Note(slog.String("route", "warm"), slog.String("index", event.Warm.Index))
		out, err = f.warm(ctx, event.Warm.Index)
	default:
		err = errUnknownEvent
	}
	if err != nil {
		invocation.Fail(err)
	}
	return out, err
}
