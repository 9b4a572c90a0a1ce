package remote

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
)

func TestSDKReportsEachFailureAfterOneRequest(t *testing.T) {
	for _, c := range []struct {
		status              int
		header, value, says string
	}{
		{http.StatusTooManyRequests, "X-Amzn-Errortype", "TooManyRequestsException", "throttled"},
		{http.StatusInternalServerError, "X-Amzn-Errortype", "ServiceException", "refused by Lambda with ServiceException"},
		{http.StatusOK, "X-Amz-Function-Error", "Unhandled", `failed with "Sandbox.Timedout"`},
	} {
		var requests atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.Header().Set(c.header, c.value)
			w.WriteHeader(c.status)
			fmt.Fprint(w, `{"errorType":"Sandbox.Timedout"}`)
		}))
		client := lambda.New(lambda.Options{Region: "us-east-1", BaseEndpoint: &server.URL, Credentials: aws.AnonymousCredentials{}})
		_, err := invoke(t.Context(), client, "s-0", request{})
		if server.Close(); err == nil || !strings.Contains(err.Error(), c.says) || requests.Load() != 1 {
			t.Errorf("%s: got %v after %d requests", c.value, err, requests.Load())
		}
	}
}
