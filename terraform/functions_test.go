//go:build terraform

package terraform

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/google/go-cmp/cmp"

	"github.com/tsute-search/tsute/functions/lambdatest"
	"github.com/tsute-search/tsute/internal/jobs/lambdaenv"
	"github.com/tsute-search/tsute/internal/server/access"
)

// neverSet are variables that the functions know, and the module leaves alone.
var neverSet = []string{
	access.EnvJWTSecret,     // it would be kept in the state
	access.EnvJWTSecretFile, // the functions read the secret from a parameter
}

func TestFunctionsAgreeWithTheModule(t *testing.T) {
	states := applied(t)
	t.Run("environment", func(t *testing.T) { checkEnvironment(t, states) })
	t.Run("alarms", func(t *testing.T) { checkAlarms(t, states["defaults"]) })
	t.Run("definition", func(t *testing.T) { checkDefinition(t, states["every_option"]) })
	t.Run("behaviour", func(t *testing.T) { checkBehaviour(t, states["every_option"]) })
}

func checkEnvironment(t *testing.T, states map[string]state) {
	declared := slices.Clone(neverSet)
	for _, s := range states {
		for _, f := range s.all("aws_lambda_function") {
			declared = slices.AppendSeq(declared, maps.Keys(f.Environment[0].Variables))
		}
	}

	known := []string{"GOMEMLIMIT"} // to Go's runtime
	const ownFiles = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{println .}}{{end}}{{end}}`
	variable := regexp.MustCompile(`"(TSUTE_\w+)"`)
	for file := range strings.Lines(string(run(t, exec.Command("go", "list", "-deps", "-f", ownFiles, "../functions/...")))) {
		if file = strings.TrimSpace(file); file == "" {
			continue
		}
		source, err := os.ReadFile(file)
		must(t, err)
		for _, match := range variable.FindAllStringSubmatch(string(source), -1) {
			known = append(known, match[1])
		}
	}

	slices.Sort(declared)
	slices.Sort(known)
	if diff := cmp.Diff(slices.Compact(known), slices.Compact(declared)); diff != "" {
		t.Errorf("variables (-the functions' source +Terraform):\n%s", diff)
	}
}

// checkAlarms looks for the metrics that are watched in the line that the merger logs for a failure.
func checkAlarms(t *testing.T, s state) {
	var line bytes.Buffer
	_, invocation := lambdatest.NewLog(&line, s.output("merger_function")).Begin(t.Context())
	invocation.Fail(errors.New("a searcher is down"))
	invocation.End()
	var logged map[string]any
	must(t, json.Unmarshal(line.Bytes(), &logged))

	alarms := slices.DeleteFunc(s.all("aws_cloudwatch_metric_alarm"), func(r resource) bool { return r.Namespace != lambdaenv.MetricNamespace })
	if len(alarms) == 0 {
		t.Error("no alarm watches the functions' namespace")
	}
	for _, alarm := range alarms {
		declared := strings.Contains(line.String(), `"Name":"`+alarm.MetricName+`"`)
		if !declared || logged[alarm.MetricName] != 1.0 || logged[lambdaenv.MetricDimension] != alarm.Dimensions[lambdaenv.MetricDimension] {
			t.Errorf("an alarm watches %s of %v, but the merger logs %s", alarm.MetricName, alarm.Dimensions, &line)
		}
	}
}

// checkBehaviour runs the real programs with only the names, the environments
// and the policies that Terraform gave them.
func checkBehaviour(t *testing.T, s state) {
	bin := t.TempDir()
	run(t, exec.Command("go", "build", "-o", bin, "../cmd/tsute", "../functions/..."))
	a := newAccount(t, s)
	merger := s.output("merger_function")

	operator := a.assume("the operator", parsePolicy(t, s.output("builder_policy")))
	shell := func(script string) string {
		t.Helper()
		cmd := command(t, append(operator, "PATH="+bin), "sh", "-ec", script)
		cmd.Dir = "testdata"
		return strings.TrimSpace(string(run(t, cmd)))
	}
	// The printed steps run as they are, but for curl, which only shows its arguments.
	curl := strings.Split(shell(`curl() { printf '%s\n' "$@"; }`+"\n"+s.output("next_steps")), "\n")
	key := strings.TrimPrefix(curl[len(curl)-2], "Authorization: Bearer ")
	firstSearch := strings.TrimPrefix(curl[len(curl)-1], s.output("url"))

	policies := map[string][]permission{}
	for _, f := range s.all("aws_lambda_function") {
		name, program := f.FunctionName, strings.Split(f.FunctionName, "-")[1]
		policies[f.Role] = s.policyOf(t, f)
		env := append(a.assume(f.Role, policies[f.Role]),
			"AWS_LAMBDA_FUNCTION_NAME="+name, "AWS_LAMBDA_RUNTIME_API="+a.runtime(name), "TMPDIR="+t.TempDir())
		for variable, value := range f.Environment[0].Variables {
			env = append(env, variable+"="+value)
		}
		start(t, command(t, env, filepath.Join(bin, program)))
	}

	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.HS256, Key: []byte(secret)}, nil)
	must(t, err)
	token, err := jwt.Signed(signer).Claims(map[string]any{
		"iss": "https://id.example.com", "aud": "search", "app": map[string]int{"member": 1}, "exp": time.Now().Add(time.Hour).Unix(),
	}).Serialize()
	must(t, err)
	for _, c := range []struct {
		target, credential string
		status             int
		body               string
	}{
		{firstSearch, key, http.StatusOK, "Ann Abe"},
		{firstSearch, token, http.StatusOK, "Ann Abe"},
		{firstSearch, "", http.StatusUnauthorized, "error"},
		{"/v1/indexes", key, http.StatusOK, "people"},
	} {
		got := a.request(merger, c.target, c.credential, "")
		if got.StatusCode != c.status || !strings.Contains(got.Body, c.body) {
			t.Errorf("%s gave %d %s; want %d with %q", c.target, got.StatusCode, got.Body, c.status, c.body)
		}
		if !slices.Contains(slices.Collect(maps.Values(got.Headers)), origin) {
			t.Errorf("%s does not allow %s: %v", c.target, origin, got.Headers)
		}
	}

	shell("tsute warm --function " + merger)
	var warmed lambdaenv.Warmed
	must(t, json.Unmarshal(a.invoke(s.scheduled(t, "warm")), &warmed))
	if !slices.Equal(warmed.Indexes, []string{"people"}) {
		t.Errorf("the schedule warmed %q", warmed.Indexes)
	}

	leaveGarbage(a, s)
	shell("tsute gc --store " + s.output("store"))
	if !slices.ContainsFunc(a.callsOf("the operator"), func(call permission) bool { return call.action == "s3:DeleteObject" }) {
		t.Error("gc deleted nothing")
	}

	checkWriting(t, a, s, shell, key)
	checkJobs(t, a, s, shell)
	checkSeveralShards(t, a, s, shell, key)

	for role, policy := range policies {
		for _, action := range []string{"s3:PutObject", "s3:DeleteObject"} {
			if allows(policy, permission{action, s.all("aws_s3_bucket")[0].ARN + "/_access.json"}) {
				t.Errorf("%s may change the keys, by %s", role, action)
			}
		}
		for _, granted := range policy {
			// Lambda writes the logs, in the function's role. Only a large upload that fails is aborted.
			if !strings.HasPrefix(granted.action, "logs:") && granted.action != "s3:AbortMultipartUpload" && !slices.ContainsFunc(a.callsOf(role), granted.covers) {
				t.Errorf("%s never used %s on %s", role, granted.action, granted.resource)
			}
		}
	}
}

// checkSeveralShards searches the two shards that the jobs have left. Until then the index
// had one, which the merger searches itself.
func checkSeveralShards(t *testing.T, a *account, s state, shell func(string) string, key string) {
	merger := s.output("merger_function")
	time.Sleep(time.Second) // for the merger's copy of the manifest to expire
	shell("tsute warm --function " + merger)
	for route, body := range map[string]string{"announce": `{"viewer":"1"}`, "multi-search": `{"searches":[{"q":"ann"},{"q":"abe"}]}`} {
		got := a.request(merger, "/v1/indexes/people/"+route, key, body)
		if got.StatusCode != http.StatusOK || route == "multi-search" && strings.Count(got.Body, "Ann Abe") < 2 {
			t.Errorf("%s gave %d %s", route, got.StatusCode, got.Body)
		}
	}
}

// checkWriting posts a change, and fires the builder's schedules.
func checkWriting(t *testing.T, a *account, s state, shell func(string) string, readKey string) {
	builder, tidy := s.scheduled(t, "tidy")
	writeKey := shell("tsute keys create --scope write --store " + s.output("store"))
	got := a.request(builder, "/v1/indexes/people/changes", writeKey, `{"op":"put","doc":{"id":"new","name":"Newcomer"}}
		{"op":"delete","id":"6"}`)
	if !strings.Contains(got.Body, `"generation":"2"`) || !slices.Contains(slices.Collect(maps.Values(got.Headers)), origin) {
		t.Errorf("a change gave %+v", got)
	}
	if got := a.request(s.output("merger_function"), "/v1/indexes/people/search?q=newc&min_generation=2", readKey, ""); !strings.Contains(got.Body, "Newcomer") {
		t.Errorf("a search after the change gave %s", got.Body)
	}

	leaveGarbage(a, s)
	if reply := a.invoke(builder, tidy); !bytes.Contains(reply, []byte("people")) {
		t.Errorf("the schedule tidied %s", reply)
	}
	a.invoke(s.scheduled(t, "compact"))
	a.queued.Wait()
	if listed := shell("tsute generations --store " + s.output("store")); !strings.Contains(listed, "compact") {
		t.Errorf("the schedule compacted nothing:\n%s", listed)
	}
}

func leaveGarbage(a *account, s state) {
	a.put(strings.TrimPrefix(s.output("store"), "s3:/")+"/people/blobs/1-left-by-a-killed-build", "x")
}

const origin = "https://app.example.com"

// request sends a function what API Gateway would for a browser's GET or, with a body, POST.
func (a *account) request(function, target, credential, body string) (response events.APIGatewayV2HTTPResponse) {
	request := events.APIGatewayV2HTTPRequest{Version: "2.0", RouteKey: "$default", Headers: map[string]string{"origin": origin}}
	request.RawPath, request.RawQueryString, _ = strings.Cut(target, "?")
	request.RequestContext.HTTP.Method = http.MethodGet
	if body != "" {
		request.RequestContext.HTTP.Method, request.Body = http.MethodPost, body
	}
	if credential != "" {
		request.Headers["authorization"] = "Bearer " + credential
	}
	payload, err := json.Marshal(request)
	must(a.t, err)
	must(a.t, json.Unmarshal(a.invoke(function, payload), &response))
	if response.IsBase64Encoded {
		body, err := base64.StdEncoding.DecodeString(response.Body)
		must(a.t, err)
		response.Body = string(body)
	}
	return response
}
