//go:build e2e

package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// caddy is a running proxy, with a client that trusts only its certificate authority.
type caddy struct {
	*process
	base  string
	https *http.Client
}

// startCaddy adds the options that keep a Caddyfile on loopback and away from any public authority.
func startCaddy(t *testing.T, caddyfile string, env []string) *caddy {
	t.Helper()
	ports, data := freePorts(t, 2), t.TempDir()
	options := fmt.Sprintf("\n{\n\tdefault_bind 127.0.0.1\n\thttp_port %d\n\thttps_port %d\n\tlocal_certs\n", ports[0], ports[1])
	before, after, ok := strings.Cut(caddyfile, "\n{\n")
	if !ok {
		t.Fatal("the Caddyfile has no global options")
	}
	config := tempFile(t, "Caddyfile", before+options+after)
	env = append(env, "XDG_DATA_HOME="+data, "XDG_CONFIG_HOME="+data)
	c := &caddy{process: startProgram(t, env, "caddy", "run", "--config", config), base: fmt.Sprint("https://localhost:", ports[1])}
	c.awaitReady(func() bool {
		root, err := os.ReadFile(filepath.Join(data, "caddy/pki/authorities/local/root.crt"))
		roots := x509.NewCertPool()
		if err != nil || !roots.AppendCertsFromPEM(root) {
			return false
		}
		c.https = &http.Client{Timeout: patience, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
		response, err := c.https.Get(c.base + "/healthz")
		return err == nil && response.Body.Close() == nil
	})
	return c
}

// want returns the body of a response that must have a status.
func (c *caddy) want(path, credentials string, status int) string {
	c.t.Helper()
	return fetchText(c.t, c.https, c.base+path, credentials, status)
}

func fetchText(t *testing.T, client *http.Client, url, credentials string, status int) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	must(t, err)
	if credentials != "" {
		request.Header.Set("Authorization", "Bearer "+credentials)
	}
	response, err := client.Do(request)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	if response.StatusCode != status {
		t.Errorf("%s gets %d, want %d: %.200s", url, response.StatusCode, status, body)
	}
	return string(body)
}
