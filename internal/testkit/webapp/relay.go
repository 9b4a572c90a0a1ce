package webapp

import (
	"context"
	"io"
	"net"
	"sync"
)

// Relay passes connections at a fixed address on to a server, as the endpoint of a managed database does.
type Relay struct {
	listener net.Listener
	tap      func(requests io.Reader)

	mu     sync.Mutex
	target string
	// connected ends when the connections so far are to be cut.
	connected context.Context
	cut       context.CancelFunc
}

// NewRelay returns a relay to the server at an address. Unless tap is nil, it is called for
// each connection, and must read what the client sends for as long as there is any.
func NewRelay(target string, tap func(requests io.Reader)) (*Relay, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	if tap == nil {
		tap = func(requests io.Reader) { _, _ = io.Copy(io.Discard, requests) } // either side may hang up
	}
	r := &Relay{listener: listener, tap: tap, target: target}
	r.connected, r.cut = context.WithCancel(context.Background())
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go r.serve(client)
		}
	}()
	return r, nil
}

// Address is the host and the port for clients.
func (r *Relay) Address() string { return r.listener.Addr().String() }

// Switch cuts every connection, and passes later ones on to another address, or with "" hangs up on them.
func (r *Relay) Switch(target string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cut()
	r.target = target
	r.connected, r.cut = context.WithCancel(context.Background())
}

// Close cuts every connection, and stops listening.
func (r *Relay) Close() error {
	r.Switch("")
	return r.listener.Close()
}

func (r *Relay) serve(client net.Conn) {
	defer client.Close()
	r.mu.Lock()
	target, connected := r.target, r.connected
	r.mu.Unlock()
	if target == "" {
		return
	}
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	stop := context.AfterFunc(connected, func() { server.Close() })
	defer stop()
	go func() {
		r.tap(io.TeeReader(client, server))
		server.Close()
	}()
	_, _ = io.Copy(client, server) // either side may hang up
}
