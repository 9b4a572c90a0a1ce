//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// host runs what the files in deploy say to run. No container engine and no service manager
// takes part: their commands run directly, with their folders moved under one of the test's.
type host struct {
	t *testing.T
	// moved gives the test's own folders and addresses in place of those in the files.
	moved *strings.Replacer
	// dir, env and serve are the server's working directory, environment and command line.
	dir        string
	env, serve []string
	// secretFile is where the server is handed the JWT secret.
	secretFile string
	proxyEnv   []string
	// guide is the section of the manual that has the operator's commands.
	guide string
}

func newHost(t *testing.T, heading string) *host {
	t.Helper()
	root, address := t.TempDir(), fmt.Sprint("127.0.0.1:", freePorts(t, 1)[0])
	example, err := filepath.Abs("../example")
	must(t, err)
	_, guide, _ := strings.Cut(readText(t, "../docs/guides/self-hosting.md"), "\n## "+heading+"\n")
	return &host{t: t, guide: strings.ReplaceAll(guide, "\\\n", ""), moved: strings.NewReplacer(
		"/var/", root+"/var/", "/run/", root+"/run/", "/input/", example+"/", "/usr/local/bin/", programs+"/",
		"0.0.0.0:8210", address, "127.0.0.1:8210", address, "tsute:8210", address,
	)}
}

func (h *host) move(texts []string) (moved []string) {
	for _, text := range texts {
		moved = append(moved, h.moved.Replace(text))
	}
	return moved
}

func (h *host) makeFolder(path string) {
	h.t.Helper()
	must(h.t, os.MkdirAll(h.moved.Replace(path), 0o700))
}

// start runs a command with the server's environment and nothing else.
func (h *host) start(command ...string) *process {
	h.t.Helper()
	env := append([]string{"-i", "PATH=" + programs + ":" + os.Getenv("PATH")}, h.move(h.env)...)
	cmd := exec.Command("env", append(env, h.move(command)...)...)
	cmd.Dir = h.moved.Replace(h.dir)
	return supervise(h.t, cmd)
}

// followGuide runs the guide's first command that begins with some words, and returns what it printed.
func (h *host) followGuide(words string) string {
	h.t.Helper()
	command := regexp.MustCompile(words + ` .*`).FindString(h.guide)
	return strings.TrimSpace(h.start(strings.Fields(command)...).wantExit(0).stdout.String())
}

// try goes from an empty store to searches through the proxy, and then stops the server.
func (h *host) try(whileServing func()) {
	t := h.t
	h.makeFolder(filepath.Dir(h.secretFile))
	must(t, os.WriteFile(h.moved.Replace(h.secretFile), []byte(strings.Repeat("5e", 32)+"\n"), 0o600))
	server := h.start(h.serve...)
	direct := server.client()
	proxy := startCaddy(t, h.moved.Replace(readText(t, "../deploy/Caddyfile")), h.move(h.proxyEnv))
	h.followGuide("tsute build")

	const search = "/v1/indexes/people/search?q=smith"
	proxy.want(search, "", http.StatusUnauthorized)
	if a := direct.get(search); a.status != http.StatusUnauthorized {
		t.Errorf("a search without credentials that passes the proxy by gets %d", a.status)
	}
	key := h.followGuide("tsute keys create")
	wantText(t, proxy.want(search+"&viewer=42", key, http.StatusOK), `"hops":1`)
	token := h.start("tsute", "token", "--viewer", "42").wantExit(0).stdout.String()
	wantText(t, proxy.want(search, strings.TrimSpace(token), http.StatusOK), `"hops":1`)

	monitor := store(h.moved.Replace(h.dir)+"/data").createKey(t, "--index", "*")
	wantText(t, fetchText(t, http.DefaultClient, direct.base+"/metrics", monitor, http.StatusOK), "tsute_requests_total")
	for _, path := range []string{"/metrics", "//metrics", "/%6detrics", "/web/../metrics"} {
		proxy.want(path, monitor, http.StatusNotFound)
	}
	whileServing()

	server.signal(syscall.SIGTERM).wantExit(0)
	proxy.want(search, key, http.StatusBadGateway)
	proxy.await(&proxy.stderr, `"status":502`)
	if log := proxy.stderr.String(); strings.Contains(log, "smith") || strings.Contains(log, key) {
		t.Error("the proxy logs the query or the key")
	}
}

// composeService is a service as `docker-compose config` prints it.
type composeService struct {
	Entrypoint, Command []string
	Environment         map[string]string
	Ports               []any
	ReadOnly            bool `json:"read_only"`
	Secrets, Volumes    []struct{ Target string }
}

func (s composeService) env() (env []string) {
	for name, value := range s.Environment {
		env = append(env, name+"="+value)
	}
	return env
}

func TestCompose(t *testing.T) {
	var compose struct {
		Services struct{ Tsute, Caddy composeService }
	}
	config := startProgram(t, []string{"TSUTE_DOMAIN="}, "docker-compose", "--file", "../deploy/compose.yaml", "config", "--format", "json")
	must(t, json.Unmarshal([]byte(config.wantExit(0).stdout.String()), &compose))
	service := compose.Services.Tsute
	if len(service.Ports) > 0 || !service.ReadOnly || service.Entrypoint != nil || service.Command != nil {
		t.Errorf("want the image's command with a read-only root and no published port, and got %+v", service)
	}

	_, image := readDockerfile(t)
	h := newHost(t, "With Docker Compose")
	h.dir = image["WORKDIR"][0]
	h.env = append(strings.Fields(image["ENV"][0]), service.env()...)
	h.serve = append(image.words(t, "ENTRYPOINT"), image.words(t, "CMD")...)
	h.secretFile = service.Secrets[0].Target
	h.proxyEnv = compose.Services.Caddy.env()

	user, _, _ := strings.Cut(image["USER"][0], ":")
	owned := strings.Fields(image["RUN"][0])
	wantText(t, image["RUN"][0], " -o "+user+" ")
	for _, volume := range service.Volumes {
		if !slices.Contains(owned, volume.Target) || !slices.Contains(image.words(t, "VOLUME"), volume.Target) {
			t.Errorf("the image has no volume %s that its user can write", volume.Target)
		}
		h.makeFolder(volume.Target)
	}

	// Alpine's wget is that of BusyBox.
	healthCheck := append([]string{"busybox"}, image.words(t, "HEALTHCHECK")...)
	h.try(func() { h.start(healthCheck...).wantExit(0) })
	h.start(healthCheck...).wantExit(1)
}

func TestSystemdUnit(t *testing.T) {
	const credentials = "/run/credentials/tsute.service"
	unit := map[string][]string{}
	for _, line := range settingLines(t, "../deploy/tsute.service") {
		key, value, _ := strings.Cut(line, "=")
		unit[key] = append(unit[key], strings.Fields(strings.ReplaceAll(value, "%d", credentials))...)
	}
	h := newHost(t, "With systemd")
	h.dir = unit["WorkingDirectory"][0]
	h.env = slices.Concat(unit["Environment"], settingLines(t, "../deploy/"+filepath.Base(unit["EnvironmentFile"][0])))
	h.serve = unit["ExecStart"]
	credential, source, _ := strings.Cut(unit["LoadCredential"][0], ":")
	h.secretFile = credentials + "/" + credential
	h.makeFolder("/var/lib/" + unit["StateDirectory"][0])
	h.makeFolder("/var/cache/" + unit["CacheDirectory"][0])
	for _, installed := range []string{source, unit["EnvironmentFile"][0], unit["ExecStart"][0]} {
		wantText(t, h.guide, installed)
	}
	h.try(func() {})
}
