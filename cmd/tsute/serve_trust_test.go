package main

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/server/access"
)

// statusOf sends the head of a request as it is written.
func statusOf(t *testing.T, base, head string) int {
	t.Helper()
	conn := sure(net.Dial("tcp", strings.TrimPrefix(base, "http://")))
	defer conn.Close()
	fmt.Fprint(conn, head, "\r\n\r\n")
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode
}

// wantTrust tries each thing that takes a key, without one.
func wantTrust(t *testing.T, base string, trusted bool, headers ...string) {
	t.Helper()
	for _, line := range []string{"GET " + findPeople + "?unrestricted=true", "POST /v1/indexes/people/changes", "GET /metrics"} {
		head := strings.Join(append([]string{line + " HTTP/1.1", "Host: localhost"}, headers...), "\r\n")
		if status := statusOf(t, base, head); (status == http.StatusOK) != trusted {
			t.Errorf("%s with %q gets %d", line, headers, status)
		}
	}
}

func TestTrustEndsForGoodWithTheFirstWayIn(t *testing.T) {
	for name, grant := range map[string]func(t *testing.T, store string) (withdraw []string){
		"key": func(t *testing.T, store string) []string {
			secret, _ := execute(t, 0, "keys", "create", "--store", store)
			return []string{"keys", "revoke", "--store", store, strings.TrimSpace(secret)}
		},
		"public index": func(t *testing.T, store string) []string {
			execute(t, 0, "public", "enable", "--store", store)
			return []string{"public", "disable", "--store", store}
		},
	} {
		t.Run(name, func(t *testing.T) {
			store := exampleStore(t)
			execute(t, 0, "public", "disable", "--store", store) // which changes nothing
			running, _ := serveInBackground(t, store)
			wantTrust(t, running, true)
			withdraw := grant(t, store)
			wantTrust(t, running, false)

			execute(t, 0, withdraw...)
			restarted, _ := serveInBackground(t, store)
			wantTrust(t, restarted, false)
			flagged, _ := serveInBackground(t, store, "--trust-loopback")
			wantTrust(t, flagged, true)

			must(os.Remove(filepath.Join(store, "_access.json")))
			access.AwaitGuard()
			wantTrust(t, running, false)
		})
	}
}

func TestWhatElseRulesTrustOut(t *testing.T) {
	for name, flags := range map[string]string{
		"the flag":     "--require-credentials",
		"every origin": "--cors-origins *",
		"JWTs":         "--jwt-issuer i --jwt-audience a --jwt-jwks-url http://127.0.0.1:1 --jwt-indexes other --jwt-viewer-claim sub",
	} {
		t.Run(name, func(t *testing.T) {
			base, _ := serveInBackground(t, exampleStore(t), strings.Fields(flags)...)
			wantTrust(t, base, false)
		})
	}
	for _, rules := range []string{"", `{"version":1,`, `{"version":99}`} {
		t.Run("unreadable rules", func(t *testing.T) {
			store := exampleStore(t)
			putFile(t, filepath.Join(store, "_access.json"), rules)
			base, _ := serveInBackground(t, store)
			wantTrust(t, base, false)
		})
	}
}

var proxyHeaders = strings.Fields(`Forwarded Forwarded-For Via X-Forwarded X-Forwarded-For x-forwarded-host X-FORWARDED-PROTO X_Forwarded_For
	X-Real-IP X-Client-IP Client-IP X-Cluster-Client-IP True-Client-IP X-Originating-IP X-Remote-Addr X-Original-URI X-Original-Forwarded-For
	CF-Connecting-IP CF-Connecting-IPv6 CF-Ray CDN-Loop Fastly-Client-IP Fly-Client-IP X-Azure-ClientIP CloudFront-Viewer-Address X-Amzn-Trace-Id
	X-Envoy-External-Address X-Varnish X-ARR-SSL Tailscale-User-Login Proxy-Connection X-ProxyUser-Ip`)

func TestAProxyIsNeverTrusted(t *testing.T) {
	for _, flags := range [][]string{nil, {"--trust-loopback"}} {
		base, _ := serveInBackground(t, exampleStore(t), flags...)
		wantTrust(t, base, true, "User-Agent: curl", "Accept-Encoding: gzip", "X-Request-Id: 1", "Traceparent: 00", "Connection: close")
		for _, name := range proxyHeaders {
			wantTrust(t, base, false, name+": 127.0.0.1")
			wantTrust(t, base, false, name+":")
		}

		proxy := httptest.NewServer(httputil.NewSingleHostReverseProxy(sure(url.Parse(base))))
		wantTrust(t, proxy.URL, false)
		proxy.Close()

		const old = "GET " + findPeople + " HTTP/1.0\r\nHost: 127.0.0.1"
		if direct, nginx := statusOf(t, base, old), statusOf(t, base, old+"\r\nConnection: close"); direct != 200 || nginx != 401 {
			t.Errorf("HTTP/1.0 gets %d, and %d as nginx sends it", direct, nginx)
		}
	}
}

func TestCredentialsWorkThroughAProxy(t *testing.T) {
	store := exampleStore(t)
	secret, _ := execute(t, 0, "keys", "create", "--store", store)
	for _, flags := range [][]string{nil, {"--trust-loopback"}} {
		base, _ := serveInBackground(t, store, flags...)
		const proxied = " HTTP/1.1\r\nHost: search.example.com\r\nX-Forwarded-For: 192.0.2.1"
		for head, want := range map[string]int{
			"GET " + findPeople + proxied + "\r\nAuthorization: Bearer " + strings.TrimSpace(secret): 200,
			"GET " + findPeople + proxied: 401,
			"GET /healthz" + proxied:      200,
		} {
			if got := statusOf(t, base, head); got != want {
				t.Errorf("%q: got %d, want %d", flags, got, want)
			}
		}
	}
}
