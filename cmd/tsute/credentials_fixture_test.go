package main

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/tsute-search/tsute/functions/lambdatest"
	"github.com/tsute-search/tsute/internal/server/access"
	"github.com/tsute-search/tsute/internal/storage/folder"
)

func sure[T any](v T, err error) T {
	must(err)
	return v
}

// serveInBackground runs serve until stop, which returns its log.
func serveInBackground(t *testing.T, location string, flags ...string) (base string, stop func() string) {
	t.Helper()
	return listenInBackground(t, "serve", location, flags...)
}

func listenInBackground(t *testing.T, command, location string, flags ...string) (base string, stop func() string) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	stdout, printing := io.Pipe()
	exited := make(chan struct{})
	var log strings.Builder
	go func() {
		defer close(exited)
		defer printing.Close()
		if run(ctx, append([]string{command, "--store", location, "--listen", "127.0.0.1:0"}, flags...), printing, &log) != 0 {
			t.Errorf("%s failed: %s", command, &log)
		}
	}()
	stop = func() string {
		cancel()
		<-exited
		return log.String()
	}
	t.Cleanup(func() { stop() })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.FailNow()
	}
	go func() { _, _ = io.Copy(io.Discard, stdout) }()
	return strings.Fields(line)[2], stop
}

// blockedStore holds the same people in four indexes. Viewer 42 is a friend of the
// private 9, and is blocked by 7.
func blockedStore(t *testing.T) (location string) {
	t.Chdir(t.TempDir())
	putFile(t, "people.csv", "id,name,org,private\n42,Ann,a,f\n7,Bo,a,f\n8,Cy,a,t\n9,Di,a,t\n5,Ed,b,f\n")
	putFile(t, "friends.csv", "from,to\n42,9\n7,8\n")
	putFile(t, "blocks.csv", "from,to\n7,42\n")
	const byPrivacy = "private = false OR _friend = true OR id = $viewer"
	for name, rule := range map[string]string{"open": byPrivacy, "people": byPrivacy, "staff": byPrivacy, "teams": "org = $claims.org"} {
		putFile(t, "schema.yaml", "name: "+name+"\nvisibility: "+rule+
			"\nfields: {name: {type: text}, org: {type: keyword, hidden: true}, private: {type: bool, hidden: true}}\n")
		execute(t, 0, strings.Fields("build --store data --schema schema.yaml --docs people.csv --edges friends.csv --blocks blocks.csv")...)
	}
	return "data"
}

// guardedStore is a blockedStore of which open and teams are public, and JWTs read people and teams.
func guardedStore(t *testing.T) (location string) {
	location = blockedStore(t)
	execute(t, 0, "public", "enable", "--store", location, "--index", "open")
	execute(t, 0, "public", "enable", "--store", location, "--index", "teams")
	acceptJWTs(t)
	t.Setenv(access.EnvJWTIndexes, "people,teams")
	return location
}

// credentials returns Authorization headers by name: those that name a caller, and those that must not.
func credentials(t *testing.T, location string) (good, bad map[string]string) {
	printed := func(line string) string {
		stdout, _ := execute(t, 0, strings.Fields(line)...)
		return strings.TrimSpace(stdout)
	}
	keys := "keys --store " + location
	key := func(flags string) string { return printed(keys + " create " + flags) }
	token := func(flags string) string { return "Bearer " + printed("token "+flags) }
	signed := func(algorithm jose.SignatureAlgorithm, key any, life time.Duration) string {
		claims := map[string]any{"iss": "login", "aud": "search", "sub": "42", "org": "a", "exp": time.Now().Add(life).Unix()}
		return "Bearer " + sure(jwt.Signed(sure(jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key}, nil))).Claims(claims).Serialize())
	}
	good = map[string]string{
		"all":      "bearer  " + key("--index *"),
		"key":      "Bearer " + key("--index people"),
		"operator": "Bearer " + key("--index people --scope read,unrestricted"),
		"writer":   "Bearer " + key("--index people --scope write"),
		"jwt":      token(`--viewer 42 --claims {"org":"a"}`),
		"stranger": token("--viewer 5"),
		"none":     "",
	}
	revoked, replaced := key("--index *"), key("--index *")
	printed(keys + " revoke " + revoked)
	printed(keys + " rotate --overlap 0 " + replaced)
	parts, encode := strings.Split(good["jwt"], "."), base64.RawURLEncoding.EncodeToString
	return good, map[string]string{
		"unknown key":     "Bearer tsute_a_b",
		"revoked key":     "Bearer " + revoked,
		"expired key":     "Bearer " + replaced,
		"no scheme":       key("--index *"),
		"scheme alone":    "Bearer",
		"expired JWT":     signed(jose.HS256, []byte(jwtSecret), -time.Second),
		"wrong audience":  token("--viewer 42 --jwt-audience shop"),
		"wrong issuer":    token("--viewer 42 --jwt-issuer shop"),
		"wrong secret":    signed(jose.HS256, []byte(strings.ToUpper(jwtSecret)), time.Hour),
		"wrong algorithm": signed(jose.EdDSA, ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), time.Hour),
		"algorithm none":  "Bearer " + encode([]byte(`{"alg":"none"}`)) + "." + parts[1] + ".",
		"altered claims":  parts[0] + "." + strings.Split(good["stranger"], ".")[1] + "." + parts[2],
	}
}

type reply struct {
	status    int
	challenge string
	body      []byte
}

// front sends a request such as "GET /path BODY" to one way in.
type front func(authorization, line string) reply

func requestOf(base, line string) *http.Request {
	method, rest, _ := strings.Cut(line, " ")
	path, body, _ := strings.Cut(rest, " ")
	return httptest.NewRequestWithContext(context.Background(), method, base+path, strings.NewReader(body))
}

func serveFront(t *testing.T, location string, flags ...string) front {
	base, _ := serveInBackground(t, location, flags...)
	return func(authorization, line string) reply {
		r := requestOf(base, line)
		if r.RequestURI = ""; authorization != "" {
			r.Header.Set("Authorization", authorization)
		}
		response, err := http.DefaultClient.Do(r)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		return reply{response.StatusCode, response.Header.Get("WWW-Authenticate"), sure(io.ReadAll(response.Body))}
	}
}

func lambdaFronts(t *testing.T, location string) (merger, builder front) {
	mergerFunction, builderFunction := lambdatest.Start(t, sure(folder.Open(location)))
	return behindGateway(t, mergerFunction.Invoke), behindGateway(t, builderFunction.Invoke)
}

func behindGateway(t *testing.T, invoke func(context.Context, []byte) ([]byte, error)) front {
	return func(authorization, line string) reply {
		r, headers := requestOf("", line), map[string]string{}
		if authorization != "" {
			headers["authorization"] = authorization
		}
		event := sure(json.Marshal(map[string]any{
			"version": "2.0", "rawPath": r.URL.Path, "rawQueryString": r.URL.RawQuery, "headers": headers, "body": string(sure(io.ReadAll(r.Body))),
			"requestContext": map[string]any{"http": map[string]string{"method": r.Method}},
		}))
		var out struct {
			StatusCode int
			Headers    map[string]string
			Body       []byte
		}
		must(json.Unmarshal(sure(invoke(t.Context(), event)), &out))
		return reply{out.StatusCode, out.Headers["Www-Authenticate"], out.Body}
	}
}
