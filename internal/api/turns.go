package api

import (
	"net/http"
	"net/netip"

	"github.com/tsute-search/tsute/internal/access"
	"github.com/tsute-search/tsute/internal/admission"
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
		name = networkOf(r.RemoteAddr)
	}
	return r.WithContext(admission.WithCredential(r.Context(), string(caller.Kind)+" "+name))
}

// networkOf returns an IPv4 address, or the /64 of an IPv6 one, all of which one machine may have.
func networkOf(remote string) string {
	peer, _ := netip.ParseAddrPort(remote) // those that do not parse count as one
	address := peer.Addr().Unmap()
	if address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}
