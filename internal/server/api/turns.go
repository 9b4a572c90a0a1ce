package api

import (
	"net/http"
	"net/netip"
	"strings"

	"github.com/tsute-search/tsute/internal/base/admission"
	"github.com/tsute-search/tsute/internal/server/access"
)

// withCredential tells the queue of searches whose request this is, so that each
// caller gets a fair share of the turns.
func withCredential(r *http.Request, caller access.Caller) *http.Request {
	var name string
	switch caller.Kind {
	case access.KindKey:
		name = caller.KeyID
	case access.KindJWT:
		name = caller.Viewer()
	case access.KindPublic:
		name = networkOf(clientAddress(r))
	}
	return r.WithContext(admission.WithCredential(r.Context(), string(caller.Kind)+" "+name))
}

// clientAddress returns the peer's address or, if the peer is a proxy on a private network,
// the last address in X-Forwarded-For. The client may have made up the earlier ones.
func clientAddress(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // all that do not parse share the zero address
	address := peer.Addr().Unmap()
	if !address.IsLoopback() && !address.IsPrivate() {
		return address
	}
	hops := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
	forwarded, err := netip.ParseAddr(strings.TrimSpace(hops[strings.LastIndexByte(hops, ',')+1:]))
	if err != nil {
		return address
	}
	return forwarded.Unmap()
}

// networkOf returns an IPv4 address, or the /64 of an IPv6 one, all of which one machine may have.
func networkOf(address netip.Addr) string {
	if address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}
