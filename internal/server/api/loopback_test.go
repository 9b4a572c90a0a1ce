package api

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestOnlyThisMachineIsTrusted(t *testing.T) {
	s := newSite(t)
	s.options.Loopback = TrustAlways
	status := func(peer, host string) int {
		r := httptest.NewRequest(http.MethodGet, "http://"+host+searchPath, nil)
		r.RemoteAddr = peer
		w := httptest.NewRecorder()
		Handler(s.backend, s.options).ServeHTTP(w, r)
		return w.Code
	}
	for host, want := range map[string]int{
		"localhost": 200, "LOCALHOST:80": 200, "127.0.0.1:7700": 200, "[::1]:7700": 200, "[::1]": 200,
		"example.com": 403, "localhost.example.com:7700": 403, "127.0.0.1.example.com": 403, "192.0.2.1": 403,
	} {
		if got := status("127.0.0.1:1", host); got != want {
			t.Errorf("Host %s: got %d, want %d", host, got, want)
		}
	}
	for peer, want := range map[string]int{
		"[::1]:1": 200, "[::ffff:127.0.0.1]:1": 200,
		"192.0.2.1:1": 401, "[2001:db8::1]:1": 401, "192.0.2.1": 401, "": 401, "@": 401,
	} {
		if got := status(peer, "localhost"); got != want {
			t.Errorf("peer %q: got %d, want %d", peer, got, want)
		}
	}
}
