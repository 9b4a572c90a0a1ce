//go:build e2e

package e2e

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/tsute-search/tsute/internal/jobs/lambdaenv"
	"github.com/tsute-search/tsute/internal/testkit/storetest"
)

const (
	mergerName     = "tsute-merger"
	builderName    = "tsute-builder"
	searcherPrefix = "tsute-searcher-"
)

// cloud is an emulated Lambda and API Gateway.
type cloud struct {
	t       *testing.T
	address string
}

// startKumo starts the emulator, and points the AWS environment's Lambda there.
func startKumo(t *testing.T) cloud {
	t.Helper()
	port := freePorts(t, 1)[0]
	c := cloud{t, fmt.Sprint("127.0.0.1:", port)}
	t.Setenv("AWS_ENDPOINT_URL_LAMBDA", "http://"+c.address)
	startProgram(t, []string{"KUMO_HOST=127.0.0.1", fmt.Sprint("KUMO_PORT=", port)}, "kumo").awaitReady(func() bool {
		conn, err := net.Dial("tcp", c.address)
		return err == nil && conn.Close() == nil
	})
	return c
}

// post calls the API of an AWS service.
func (c cloud) post(service, path, body string) (status int, reply []byte) {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodPost, "http://"+c.address+path, strings.NewReader(body))
	must(c.t, err)
	request.Header.Set("Content-Type", "application/json")
	sum, credentials := sha256.Sum256([]byte(body)), aws.Credentials{AccessKeyID: "test", SecretAccessKey: storetest.Secret}
	must(c.t, v4.NewSigner().SignHTTP(c.t.Context(), credentials, request, hex.EncodeToString(sum[:]), service, "us-east-1", time.Now()))
	response, err := http.DefaultClient.Do(request)
	must(c.t, err)
	defer response.Body.Close()
	reply, err = io.ReadAll(response.Body)
	must(c.t, err)
	return response.StatusCode, reply
}

// create makes a resource, and returns one field of its description.
func (c cloud) create(service, path, body, field string) string {
	c.t.Helper()
	status, reply := c.post(service, path, body)
	var fields map[string]any
	if err := json.Unmarshal(reply, &fields); err != nil || fields[field] == nil {
		c.t.Fatalf("%s: status %d: %s", path, status, reply)
	}
	return fmt.Sprint(fields[field])
}

func (c cloud) createFunction(name string) (arn string) {
	c.t.Helper()
	return c.create("lambda", "/2015-03-31/functions", fmt.Sprintf(`{"FunctionName": %q, "Runtime": "provided.al2023", "Handler": "bootstrap",
		"Role": "arn:aws:iam::000000000000:role/tsute", "Timeout": 29, "Code": {"ZipFile": "AA=="}}`, name), "FunctionArn")
}

// startInstance runs a function's program until it has logged an invocation.
func (c cloud) startInstance(name, program string, env ...string) *process {
	c.t.Helper()
	env = append(env, "AWS_LAMBDA_FUNCTION_NAME="+name, "AWS_LAMBDA_RUNTIME_API="+c.address+"/_runtime/"+name)
	p := startProgram(c.t, env, filepath.Join(programs, program))
	p.awaitReady(func() bool {
		c.post("lambda", "/2015-03-31/functions/"+name+"/invocations", "{}")
		return p.stdout.String() != ""
	})
	return p
}

// deploy starts the functions, and returns the host name of their HTTP API.
func (c cloud) deploy(s store, slots int) (host string, searchers []*process) {
	c.t.Helper()
	location := lambdaenv.Store + "=" + string(s)
	for slot := range slots {
		name := lambdaenv.SearcherName(searcherPrefix, slot)
		c.createFunction(name)
		searchers = append(searchers, c.startInstance(name, "searcher", location))
	}
	merger := c.createFunction(mergerName)
	c.startInstance(mergerName, "merger", location, lambdaenv.SearcherPrefix+"="+searcherPrefix, fmt.Sprint(lambdaenv.Slots, "=", slots))
	builder := c.createFunction(builderName)
	c.startInstance(builderName, "builder", location)

	api := c.create("apigateway", "/v2/apis", `{"name": "tsute", "protocolType": "HTTP"}`, "apiId")
	for route, function := range map[string]string{"$default": merger, "POST /v1/indexes/{index}/changes": builder} {
		integration := c.create("apigateway", "/v2/apis/"+api+"/integrations",
			fmt.Sprintf(`{"integrationType": "AWS_PROXY", "integrationUri": %q, "payloadFormatVersion": "2.0"}`, function), "integrationId")
		c.create("apigateway", "/v2/apis/"+api+"/routes", fmt.Sprintf(`{"routeKey": %q, "target": "integrations/%s"}`, route, integration), "routeId")
	}
	c.create("apigateway", "/v2/apis/"+api+"/stages", `{"stageName": "$default", "autoDeploy": true}`, "stageName")
	return api + ".execute-api.localhost", searchers
}
