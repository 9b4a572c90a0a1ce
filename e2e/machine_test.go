//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/aws-sdk-go-v2/service/sfn/types"

	"github.com/tsute-search/tsute/internal/jobs/deployment"
	"github.com/tsute-search/tsute/internal/jobs/lambdaenv"
	"github.com/tsute-search/tsute/internal/storage/awsconfig"
)

const (
	jobsName            = "tsute-builder-jobs"
	transformName       = "clean"
	functionErrorHeader = "X-Amz-Function-Error"
	// kumoLambda is where kumo's state machines look for Lambda, whatever its own port.
	kumoLambda = "127.0.0.1:4566"
)

// stateMachine is Terraform's definition on kumo, with the real builder. It stands
// between the two as well, to count tasks and get in their way.
type stateMachine struct {
	t      *testing.T
	client *sfn.Client
	arn    *string
	lambda http.Handler

	// So many more tasks are throttled, and all wait while holding is set.
	throttles                     atomic.Int32
	holding                       atomic.Bool
	tasks, mostTasks, failedTasks atomic.Int32
}

func startStateMachine(t *testing.T, s, input store, transform http.HandlerFunc) *stateMachine {
	listener, err := net.Listen("tcp", kumoLambda)
	must(t, err)
	kumo := startKumo(t)
	t.Setenv("AWS_ENDPOINT_URL_SFN", "http://"+kumo.address)
	config, err := awsconfig.Load(t.Context())
	must(t, err)
	m := &stateMachine{t: t, client: sfn.NewFromConfig(config), lambda: httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: kumo.address})}
	mux := http.NewServeMux()
	mux.Handle("POST /2015-03-31/functions/"+transformName+"/invocations", transform)
	mux.HandleFunc("POST /2015-03-31/functions/"+jobsName+"/invocations", m.invoke)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: mux}}
	server.Start()
	t.Cleanup(server.Close)

	function := kumo.createFunction(jobsName)
	for range 3 {
		kumo.startInstance(jobsName, "builder", lambdaenv.Store+"="+string(s), "AWS_ENDPOINT_URL_LAMBDA="+server.URL)
	}
	template, err := os.ReadFile("../terraform/jobs.asl.json")
	must(t, err)
	created, err := m.client.CreateStateMachine(t.Context(), &sfn.CreateStateMachineInput{
		Name: new("tsute-jobs"), RoleArn: new("arn:aws:iam::000000000000:role/tsute"),
		Definition: new(strings.ReplaceAll(string(template), "${function}", function)),
	})
	must(t, err)
	m.arn = created.StateMachineArn
	record, err := json.Marshal(deployment.Deployment{Version: 1, Store: string(s), StateMachine: *m.arn, Inputs: []string{string(input)}, Transforms: []string{transformName}})
	must(t, err)
	must(t, s.open(t).Swap(t.Context(), deployment.Key, record, ""))
	return m
}

func (m *stateMachine) invoke(w http.ResponseWriter, r *http.Request) {
	event, _ := io.ReadAll(r.Body) // the builder refuses one that is cut short
	r.Body = io.NopCloser(bytes.NewReader(event))
	isTask := bytes.HasPrefix(event, []byte(`{"task"`))
	if isTask {
		if m.throttles.Add(-1) >= 0 {
			http.Error(w, "Rate Exceeded.", http.StatusTooManyRequests)
			return
		}
		for m.holding.Load() && pause(r.Context()) {
			continue
		}
		now := m.tasks.Add(1)
		defer m.tasks.Add(-1)
		for most := m.mostTasks.Load(); now > most && !m.mostTasks.CompareAndSwap(most, now); {
			most = m.mostTasks.Load()
		}
	}
	answer := httptest.NewRecorder()
	m.lambda.ServeHTTP(answer, r)
	// Step Functions fails a state on a function's error, but kumo looks only at the status.
	if answer.Header().Get(functionErrorHeader) != "" {
		if answer.Code = http.StatusBadGateway; isTask {
			m.failedTasks.Add(1)
		}
	}
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}

// pause reports whether it is worth waiting any longer.
func pause(ctx context.Context) bool {
	time.Sleep(10 * time.Millisecond)
	return ctx.Err() == nil
}

func (m *stateMachine) start(input string) (execution string) {
	m.t.Helper()
	started, err := m.client.StartExecution(m.t.Context(), &sfn.StartExecutionInput{StateMachineArn: m.arn, Input: &input})
	must(m.t, err)
	return *started.ExecutionArn
}

func (m *stateMachine) await(execution string, want types.ExecutionStatus) {
	m.t.Helper()
	eventually(m.t, "the execution is "+string(want), func() bool {
		e, err := m.client.DescribeExecution(m.t.Context(), &sfn.DescribeExecutionInput{ExecutionArn: &execution})
		must(m.t, err)
		if e.Status != want && e.Status != types.ExecutionStatusRunning {
			m.t.Fatalf("the execution is %s, not %s: %s", e.Status, want, aws.ToString(e.Cause))
		}
		return e.Status == want || !pause(m.t.Context())
	})
}
