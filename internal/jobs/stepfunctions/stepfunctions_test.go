package stepfunctions

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sfn"

	"github.com/tsute-search/tsute/internal/jobs/deployment"
	"github.com/tsute-search/tsute/internal/jobs/job"
	"github.com/tsute-search/tsute/internal/storage/folder"
)

// service is a Step Functions that runs nothing, and only remembers each execution's status.
type service struct {
	executions map[string]string
	denied     bool
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var in struct{ Name, ExecutionArn string }
	_ = json.NewDecoder(r.Body).Decode(&in) // a bad request finds no execution
	refuse := func(kind string) { http.Error(w, `{"__type":"`+kind+`"}`, http.StatusBadRequest) }
	switch _, operation, _ := strings.Cut(r.Header.Get("X-Amz-Target"), "."); {
	case s.denied:
		refuse("AccessDeniedException")
		return
	case operation == "StartExecution":
		in.ExecutionArn = "arn:execution:jobs:" + in.Name
		s.executions[in.ExecutionArn] = "RUNNING"
	case s.executions[in.ExecutionArn] == "":
		refuse("ExecutionDoesNotExist")
		return
	case operation == "StopExecution":
		s.executions[in.ExecutionArn] = "ABORTED"
	}
	fmt.Fprintf(w, `{"executionArn":%q,"status":%q}`, in.ExecutionArn, s.executions[in.ExecutionArn])
}

func TestAnExecutionIsStartedWatchedAndStopped(t *testing.T) {
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	aws := &service{executions: map[string]string{}}
	server := httptest.NewServer(aws)
	defer server.Close()
	objects, err := folder.Open(t.TempDir())
	ok(err)
	r := &Runner{
		Deployment: &deployment.Deployment{StateMachine: "arn:stateMachine:jobs"},
		board:      &job.Board{Store: objects},
		client:     sfn.New(sfn.Options{Region: "test", BaseEndpoint: &server.URL}),
	}
	ref := job.NewRef("people")
	ok(r.board.Create(t.Context(), ref, "build", 1, nil))
	j, err := r.board.Get(t.Context(), ref)
	ok(err)

	errShown := errors.New("shown")
	var blind error
	watch := func(want error) {
		t.Helper()
		err := r.Watch(t.Context(), ref, func(*job.Status) error { return errShown }, func(err error) { blind = err })
		if !errors.Is(err, want) || (blind != nil) != aws.denied {
			t.Errorf("watching ended with %v and the warning %v, want %v", err, blind, want)
		}
	}
	stop := func(want bool) {
		t.Helper()
		if ranOnAWS, err := r.Stop(t.Context(), j); ranOnAWS != want || err != nil {
			t.Errorf("stopping gave %v, %v", ranOnAWS, err)
		}
	}
	watch(errShown) // a local run has no execution
	stop(false)
	_, err = r.Start(t.Context(), ref)
	ok(err)
	watch(errShown)
	stop(true)
	watch(ErrDied)
	aws.denied = true
	watch(errShown)
}
