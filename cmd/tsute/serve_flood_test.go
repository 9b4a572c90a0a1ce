package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	mib = 1 << 20
	// crowd is more connections than the server keeps open.
	crowd = 2100
	// giveUp ends a test that would hang. It is short of the server's own timeouts, which must play no part.
	giveUp = 25 * time.Second
)

// flood opens n connections that each send a text, and then neither send nor read.
// Those that the server does not read from are left with part of it unsent.
func flood(t *testing.T, base string, n int, text string) []net.Conn {
	data := []byte(text)
	conns := make([]net.Conn, n)
	var senders sync.WaitGroup
	for i := range conns {
		conn, err := net.Dial("tcp", strings.TrimPrefix(base, "http://"))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		conns[i] = conn
		must(conn.(*net.TCPConn).SetWriteBuffer(64 << 10))
		must(conn.SetWriteDeadline(time.Now().Add(2 * time.Second)))
		senders.Go(func() { _, _ = conn.Write(data) }) // the server may close it
	}
	senders.Wait()
	return conns
}

// liveMemory is that of the whole process, in which the server runs.
func liveMemory() int {
	runtime.GC()
	runtime.GC() // which empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc + stats.StackInuse)
}

// newcomer sends a request on a connection of its own.
func newcomer(t *testing.T, base, authorization, line string) reply {
	t.Helper()
	r := requestOf(base, line)
	r.RequestURI = ""
	r.Close = true
	if authorization != "" {
		r.Header.Set("Authorization", authorization)
	}
	client := http.Client{Transport: new(http.Transport), Timeout: giveUp}
	response, err := client.Do(r)
	if err != nil {
		t.Errorf("%.60s: %.200v", line, errors.Unwrap(err)) // without the URL
		return reply{}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Errorf("%.60s: %v", line, err)
	}
	return reply{status: response.StatusCode, body: body}
}

// longestFilter is at the limit, and three times as long in a URL.
var longestFilter = `id != "` + strings.Repeat("%", 200) + `"` + strings.Repeat("\t", 256<<10-208)

// wantService sends a short request, the longest URL and a long body.
func wantService(t *testing.T, base, authorization string) {
	t.Helper()
	for _, line := range []string{
		"GET /healthz",
		"GET " + findPeople + "?limit=1&filter=" + url.QueryEscape(longestFilter),
		"POST " + findPeople + ` {"limit":1}` + strings.Repeat(" ", mib/2),
	} {
		if r := newcomer(t, base, authorization, line); r.status != http.StatusOK {
			t.Errorf("%.60s: got %d %.200s", line, r.status, r.body)
		}
	}
}

// bulkyStore is public, and a page of all its people takes nearly 4 MB.
func bulkyStore(t *testing.T) (location string) {
	t.Chdir(t.TempDir())
	people := "id,bio\n"
	for id := range 38 {
		people += fmt.Sprintf("%d,%s\n", id, strings.Repeat("a", 100_000))
	}
	putFile(t, "people.csv", people)
	putFile(t, "schema.yaml", "name: people\nfields: {bio: {type: text}}\n")
	execute(t, 0, strings.Fields("build --store data --schema schema.yaml --docs people.csv")...)
	execute(t, 0, "public", "enable", "--store", "data")
	return "data"
}

func numberedHeaders(n int) string {
	var headers strings.Builder
	for i := range n {
		fmt.Fprintf(&headers, "%x:\r\n", i)
	}
	return headers.String()
}

func TestFloodsTakeLittleAndKeepNobodyOut(t *testing.T) {
	location := bulkyStore(t)
	acceptJWTs(t)
	token, _ := execute(t, 0, "token", "--viewer", "7")
	const (
		host   = " HTTP/1.1\r\nHost: localhost\r\n"
		health = "GET /healthz" + host
		post   = "POST " + findPeople + host
	)
	long := strings.Repeat("a", 1_000_000)
	for _, tt := range []struct {
		name  string
		conns int
		text  string
	}{
		{"nothing", crowd, ""},
		{"one byte", crowd, "G"},
		{"idle", crowd, health + "\r\n"},
		{"idle, then one byte", crowd, health + "\r\nG"},
		{"idle after a long URL", 200, "GET /?" + long + host + "\r\n"},
		{"unfinished URL", 200, "GET /?" + long},
		{"unfinished header", 200, health + "X: " + long},
		{"unfinished header, from a crowd", crowd, health + "X: " + long[:20_000]},
		{"countless headers", 20, health + numberedHeaders(400_000)},
		{"many headers in a short request", crowd, health + numberedHeaders(2500)},
		{"many headers after a request", crowd, health + "\r\n" + health + numberedHeaders(2500)},
		{"no body", crowd, post + "Content-Length: 10\r\n\r\n"},
		{"no body for a refusal", crowd, "POST /metrics" + host + "Content-Length: 10\r\n\r\n"},
		{"unfinished body", 200, post + "Content-Length: 1000001\r\n\r\n" + long},
		{"unfinished chunk", 200, post + "Transfer-Encoding: chunked\r\n\r\nfffff\r\n" + long},
		{"unfinished body with a token", 200, post + "Authorization: Bearer " + token + "Content-Length: 1000001\r\n\r\n" + long},
	} {
		t.Run(tt.name, func(t *testing.T) {
			base, _ := serveInBackground(t, location, "--quiet", "--jwt-indexes", "people")
			before := liveMemory()
			flood(t, base, tt.conns, tt.text)
			wantService(t, base, "Bearer "+strings.TrimSpace(token))
			if taken := (liveMemory() - before) / mib; taken > 120 {
				t.Errorf("the flood holds %d MB", taken)
			}
		})
	}
}

func TestUnreadAnswersTakeLittle(t *testing.T) {
	location := bulkyStore(t)
	key, _ := execute(t, 0, "keys", "create", "--store", location)
	base, _ := serveInBackground(t, location, "--quiet")
	const page = "GET " + findPeople + "?limit=100"
	// begin returns the body of an answer, of which it has read nothing.
	begin := func(headers string) io.ReadCloser {
		conn := flood(t, base, 1, page+" HTTP/1.1\r\nHost: localhost\r\n"+headers+"\r\n")[0]
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			t.Fatal(err)
		}
		return response.Body
	}
	withKey := begin("Authorization: Bearer " + key)
	var unread []io.Reader
	for range 60 {
		unread = append(unread, begin(""))
	}
	if r := newcomer(t, base, "", page); len(resultOf(t, r).Hits) != 38 {
		t.Error("a newcomer's page is short")
	}

	// Whatever can still be read was being held, by the server or by the kernel.
	var held int64
	for _, body := range unread {
		n, _ := io.Copy(io.Discard, body) // most have been cut off
		held += n
	}
	if held > 120*mib {
		t.Errorf("unread answers held %d MB", held/mib)
	}
	if _, err := io.Copy(io.Discard, withKey); err != nil {
		t.Errorf("a key's slow download was cut off: %v", err)
	}
}

func TestAKeysSlowUploadOutlastsFloods(t *testing.T) {
	location := exampleStore(t)
	key, _ := execute(t, 0, "keys", "create", "--store", location)
	base, _ := serveInBackground(t, location, "--quiet")
	head := "POST " + findPeople + " HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100002\r\nAuthorization: Bearer " + key + "\r\n"
	upload := flood(t, base, 1, head+strings.Repeat(" ", 100_000))[0]

	flood(t, base, crowd, "")
	wantService(t, base, "Bearer "+strings.TrimSpace(key))
	flood(t, base, 100, "G")
	flood(t, base, 20, "GET /?"+strings.Repeat("a", 100_000))
	wantService(t, base, "Bearer "+strings.TrimSpace(key))

	must(upload.SetDeadline(time.Now().Add(giveUp)))
	fmt.Fprint(upload, "{}")
	if line, err := bufio.NewReader(upload).ReadString('\n'); !strings.Contains(line, "200") {
		t.Errorf("got %q: %v", line, err)
	}
}

func TestLongRequestsFromLoopback(t *testing.T) {
	base, stop := serveInBackground(t, exampleStore(t), "--max-searches", "64")
	var callers sync.WaitGroup
	for range 40 { // more than are read at once
		callers.Go(func() { wantService(t, base, "") })
	}
	callers.Wait()

	r := newcomer(t, base, "", "GET "+findPeople+"?q="+strings.Repeat("a", 3*mib/2))
	if r.status != http.StatusRequestEntityTooLarge || !strings.Contains(string(r.body), `"limit_exceeded"`) {
		t.Errorf("a URL past the limit got %d %.200s", r.status, r.body)
	}
	r = newcomer(t, base, "Bearer "+strings.Repeat("a", 33<<10), "GET "+findPeople)
	wantText(t, string(r.body), "limit of 32 KB")

	const health = "GET /healthz HTTP/1.1\r\n"
	for headers, want := range map[int]int{100: 200, 1000: 431} {
		if got := statusOf(t, base, health+numberedHeaders(headers-1)+"Host: localhost"); got != want {
			t.Errorf("%d headers got %d, want %d", headers, got, want)
		}
	}
	statusOf(t, base, strings.Repeat("A", mib)+" / HTTP/1.1\r\nHost: localhost")
	if log := stop(); len(log) > mib/2 {
		t.Errorf("a long method made the log %d bytes long", len(log))
	}
}
