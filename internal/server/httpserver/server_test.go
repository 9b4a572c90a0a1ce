package httpserver

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"
)

const request = "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"

// start returns a function that connects to a new server. What never happens
// on such a connection fails before the server's own timeouts could bring it about.
func start(t *testing.T, handler http.HandlerFunc) (dial func() net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	stopped := make(chan error)
	go func() { stopped <- Serve(t.Context(), listener, handler, nil) }()
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	return func() net.Conn {
		c, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = c.Close() })
		_ = c.SetDeadline(time.Now().Add(readTimeout - 5*time.Second))
		return c
	}
}

func ask(c net.Conn) error {
	fmt.Fprint(c, request)
	return awaitAnswer(c)
}

func awaitAnswer(c net.Conn) error {
	response, err := http.ReadResponse(bufio.NewReader(c), nil)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func TestAFullServerDropsAnonymousWorkAndNoOther(t *testing.T) {
	working, dropped := make(chan struct{}), make(chan string, maxConnections)
	finish, release := context.WithCancel(t.Context())
	defer release()
	dial := start(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			return
		}
		_, _ = io.Copy(io.Discard, r.Body)
		if r.URL.Path == "/admitted" {
			Identify(r.Context(), Admitted)
		}
		working <- struct{}{}
		select {
		case <-r.Context().Done():
			dropped <- r.URL.Path
		case <-finish.Done():
		}
	})
	var admitted []net.Conn
	for i := range maxConnections - 1 {
		c := dial()
		if i%2 == 0 {
			fmt.Fprint(c, "GET /admitted HTTP/1.1\r\nHost: localhost\r\n\r\n")
		} else {
			fmt.Fprint(c, "POST /admitted HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\n{}")
		}
		<-working
		admitted = append(admitted, c)
	}
	fmt.Fprint(dial(), "GET /anonymous HTTP/1.1\r\nHost: localhost\r\n\r\n")
	<-working

	if err := ask(dial()); err != nil {
		t.Fatal(err)
	}
	if path := <-dropped; path != "/anonymous" {
		t.Errorf("%s was dropped", path)
	}
	release()
	for _, c := range admitted {
		if err := awaitAnswer(c); err != nil {
			t.Fatal(err)
		}
	}
}

// No connection here stalls or stays anonymous, so one must be asked to leave.
func TestBusyConnectionsMakeWayForANewcomer(t *testing.T) {
	const rounds = 5
	working := make(chan struct{}, rounds*maxConnections)
	proceed := make(chan struct{})
	dial := start(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			return
		}
		Identify(r.Context(), Admitted)
		working <- struct{}{}
		select {
		case <-proceed:
		case <-t.Context().Done():
		}
	})
	for range maxConnections {
		fmt.Fprint(dial(), strings.Repeat("GET /busy HTTP/1.1\r\nHost: localhost\r\n\r\n", rounds))
		<-working
	}

	newcomer := dial()
	// Handlers proceed in the order in which they came, so none gets to its last round.
	go func() {
		for range (rounds - 2) * maxConnections {
			select {
			case proceed <- struct{}{}:
				time.Sleep(100 * time.Microsecond)
			case <-t.Context().Done():
				return
			}
		}
	}()
	if err := ask(newcomer); err != nil {
		t.Error(err)
	}
}
