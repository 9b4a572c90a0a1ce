package api

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"

	"github.com/tsute-search/tsute/internal/engine/search"
	"github.com/tsute-search/tsute/internal/server/access"
)

// LoopbackTrust says when a request without credentials counts as having a key,
// if it comes straight from this machine.
type LoopbackTrust int

// The degrees of trust.
const (
	TrustNever LoopbackTrust = iota
	// TrustWhileUnguarded lasts until the gate has another way in.
	TrustWhileUnguarded
	TrustAlways
)

// withoutCredentials decides whether a request is trusted or public.
func (s *server) withoutCredentials(r *http.Request) (access.Caller, error) {
	if !hasLoopbackPeer(r) || !s.trustsLoopback(r.Context()) || isProxied(r) {
		return access.Caller{Kind: access.KindPublic}, nil
	}
	// A web page can point its own domain at 127.0.0.1 and so reach a local
	// server (DNS rebinding), but its requests still name that domain.
	if !access.IsLoopback((&url.URL{Host: r.Host}).Hostname()) {
		return access.Caller{}, search.Errorf(search.Forbidden,
			"without credentials the Host must be localhost or a loopback address, not %.100q", r.Host)
	}
	return access.Trusted(), nil
}

func (s *server) trustsLoopback(ctx context.Context) bool {
	if slices.Contains(s.Origins, "*") { // every site open in a browser here would be trusted
		return false
	}
	return s.Loopback == TrustAlways || s.Loopback == TrustWhileUnguarded && s.Gate.Unguarded(ctx)
}

func hasLoopbackPeer(r *http.Request) bool {
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	return err == nil && peer.Addr().IsLoopback()
}

// proxyHeader matches the headers that proxies, tunnels and CDNs add: by the
// words that they share, and then by their makers' prefixes.
var proxyHeader = regexp.MustCompile(`(?i)forward|proxy|[-_]ip$|clientip|^via$|^cdn-loop$|^x-(original|remote|host|scheme|ssl)` +
	`|^(x-)?(akamai|amzn|appengine|arr|azure|cf|cloudfront|envoy|fastly|fly|ngrok|tailscale|varnish|vercel)(-|$)`)

func isProxied(r *http.Request) bool {
	for name := range r.Header {
		if proxyHeader.MatchString(name) {
			return true
		}
	}
	// A bare proxy_pass of older nginx adds only this header, which no client of HTTP/1.0 needs.
	return !r.ProtoAtLeast(1, 1) && r.Header.Get("Connection") == "close"
}
