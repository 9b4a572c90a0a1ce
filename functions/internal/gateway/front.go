// Package gateway puts routes of the HTTP API behind API Gateway's payload format 2.0,
// for the merger and builder functions.
package gateway

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/tsute-search/tsute/functions/internal/function"
	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/jobs/lambdaenv"
	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/internal/server/api"
	"github.com/tsute-search/tsute/internal/storage/store"
)

// Parameters is the part of an *ssm.Client that a Front uses.
type Parameters interface {
	GetParameter(context.Context, *ssm.GetParameterInput, ...func(*ssm.Options)) (*ssm.GetParameterOutput, error)
}

// Front answers API Gateway's events from routes of the HTTP API.
type Front struct {
	handler    http.Handler
	logQueries bool
}

// NewFront puts routes behind the gate that the environment describes. No
// setting turns off the need for credentials.
func NewFront(ctx context.Context, s store.Store, p Parameters, routes func(api.Options) http.Handler) (*Front, error) {
	logQueries, err := strconv.ParseBool(cmp.Or(os.Getenv(lambdaenv.LogQueries), "false"))
	if err != nil {
		return nil, fmt.Errorf("%s must be true or false", lambdaenv.LogQueries)
	}
	slowMS, err := function.EnvCount(lambdaenv.SlowSearchMS, int(api.DefaultSlow.Milliseconds()))
	if err != nil {
		return nil, err
	}
	config := access.FromEnv()
	if name := os.Getenv(lambdaenv.JWTSecretParameter); name != "" {
		out, err := p.GetParameter(ctx, &ssm.GetParameterInput{Name: &name, WithDecryption: new(true)})
		if err != nil {
			return nil, fmt.Errorf("reading the parameter %s, which %s names: %w", name, lambdaenv.JWTSecretParameter, err)
		}
		config.JWTSecret = aws.ToString(out.Parameter.Value)
	}
	gate, err := access.New(ctx, s, config)
	if err != nil {
		return nil, err
	}
	o := api.Options{Gate: gate, Origins: gate.Origins(), Observe: keepRecord, Slow: time.Duration(slowMS) * time.Millisecond}
	return &Front{routes(o), logQueries}, nil
}

type recordKey struct{}

// keepRecord hands the API's record of a request back to Serve, through the context.
func keepRecord(r *http.Request, record api.Record) {
	*r.Context().Value(recordKey{}).(*api.Record) = record
}

var errResponseTooLarge = search.Errorf(search.LimitExceeded,
	"the response is over Lambda's limit of %d MiB; send Accept-Encoding: gzip, or ask for fewer fields or no highlights", lambdaenv.MaxPayloadBytes>>20)

// Serve answers one request, and describes it in the log of its invocation.
func (f *Front) Serve(ctx context.Context, event *events.APIGatewayV2HTTPRequest, invocation *function.Invocation) ([]byte, error) {
	var record api.Record
	invocation.Note(slog.String("api_request_id", event.RequestContext.RequestID))
	r := newRequest(context.WithValue(ctx, recordKey{}, &record), event)
	w := httptest.NewRecorder() // Lambda takes a response whole, so it is kept in memory
	f.handler.ServeHTTP(w, r)
	payload := payloadOf(w, r.Method)
	// A page of results has at least one hit, which escapes and highlights can swell past the limit.
	if len(payload) > lambdaenv.MaxPayloadBytes && acceptsGzip(r) {
		compress(w)
		payload = payloadOf(w, r.Method)
	}
	var err error
	if len(payload) > lambdaenv.MaxPayloadBytes {
		record.Status = http.StatusBadRequest
		record.Code = errResponseTooLarge.Code
		// The other headers stay, since a page of another origin needs them to read the error.
		w.Header().Del("Content-Length")
		w.Header().Del("Content-Encoding")
		w.Code = record.Status
		w.Body.Reset()
		err = api.WriteBody(w.Body, api.ErrorBody(errResponseTooLarge))
		payload = payloadOf(w, r.Method)
	}
	invocation.SetLevel(record.Level())
	invocation.Note(record.Attrs(f.logQueries)...)
	return payload, err
}
