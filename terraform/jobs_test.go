//go:build terraform

package terraform

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tsute-search/tsute/internal/jobs/job"
)

const (
	machineARN   = "arn:aws:states:eu-west-1:123456789012:stateMachine:people-jobs"
	jobsFunction = "people-builder-jobs"
	// The run every_option names these.
	inputBucket       = "exports"
	transformFunction = "clean"
)

// checkDefinition ties the state machine to the file that the end-to-end tests run.
func checkDefinition(t *testing.T, s state) {
	template, err := os.ReadFile("jobs.asl.json")
	must(t, err)
	machine := s.all("aws_sfn_state_machine")[0]
	if machine.Definition != strings.ReplaceAll(string(template), "${function}", functionARN+jobsFunction) {
		t.Errorf("the machine is not jobs.asl.json with its function filled in:\n%s", machine.Definition)
	}
	for _, need := range []struct {
		role string
		call permission
	}{
		{machine.RoleARN, permission{"lambda:InvokeFunction", functionARN + jobsFunction}},
		{machine.RoleARN, permission{"states:StartExecution", machineARN}},
		{s.buildSchedule().RoleARN, permission{"states:StartExecution", s.buildSchedule().ARN}},
	} {
		if !allows(s.policyOf(t, resource{Role: need.role}), need.call) {
			t.Errorf("%s lacks %v", need.role, need.call)
		}
	}
}

func (s state) buildSchedule() resource {
	for _, target := range s.all("aws_cloudwatch_event_target") {
		if target.ARN == machineARN {
			return target
		}
	}
	return resource{}
}

func (a *account) put(path, text string) {
	put := httptest.NewRequest(http.MethodPut, path, strings.NewReader(text))
	put.Header.Set("Content-Length", strconv.Itoa(len(text)))
	a.s3.ServeHTTP(httptest.NewRecorder(), put)
}

// checkJobs runs a scheduled build, and then one from the command line and a transform.
func checkJobs(t *testing.T, a *account, s state, shell func(string) string) {
	object := s.all("aws_s3_object")[0]
	a.put("/"+object.Bucket+"/"+object.Key, object.Content)
	for _, name := range []string{"schema.yaml", "people.csv", "friends.csv"} {
		text, err := os.ReadFile("testdata/" + name)
		must(t, err)
		a.put("/"+inputBucket+"/people/"+name, string(text))
	}
	if step := a.execute(a.invoke(jobsFunction, fmt.Appendf(nil, `{"build": %s}`, s.buildSchedule().Input))); step.State != job.Done {
		t.Errorf("the scheduled build ended as %+v", step)
	}
	onAWS := " --on aws --store " + s.output("store")
	for _, command := range []string{"build --schema schema.yaml --edges s3://exports/people/friends.csv", "rebuild --transform " + transformFunction} {
		shell("tsute " + command + onAWS)
		a.queued.Wait() // the command may see that the job is done before its last step has answered
	}

	// Which a transform's task does once it has left enough to compact.
	for _, f := range s.all("aws_lambda_function") {
		if f.FunctionName == jobsFunction {
			a.note(f.Role, permission{"lambda:InvokeFunction", functionARN + jobsFunction})
		}
	}
}

// execute does what the state machine does when nothing fails.
func (a *account) execute(input []byte) (step job.Step) {
	var execution struct{ Job job.Ref }
	call := func(name string, arguments any) []byte {
		event, _ := json.Marshal(map[string]any{name: arguments}) // the function refuses none
		return a.invoke(jobsFunction, event)
	}
	err := json.Unmarshal(input, &execution)
	for step.State = job.Running; err == nil && step.State == job.Running; {
		step = job.Step{}
		err = json.Unmarshal(call("step", execution.Job), &step)
		for _, number := range step.Tasks {
			call("task", job.Task{Ref: execution.Job, Round: step.Round, Number: number})
		}
	}
	if err != nil {
		a.t.Error(err)
	}
	return step
}

// stepFunctions answers the command line, to which every execution is still running.
func (a *account) stepFunctions(w http.ResponseWriter, action string, body []byte) {
	var request struct{ Input string }
	if json.Unmarshal(body, &request) == nil && action == "states:StartExecution" {
		a.queued.Go(func() { a.execute([]byte(request.Input)) })
	}
	_, _ = fmt.Fprintf(w, `{"executionArn": "arn", "status": "RUNNING", "startDate": %d}`, time.Now().Unix())
}
