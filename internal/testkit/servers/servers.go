// Package servers starts real PostgreSQL, MariaDB, MySQL and MongoDB servers for
// tests and benchmarks. Each listens on 127.0.0.1, asks for a password, keeps a
// change log that can be followed, and has its data in a temporary folder.
//
// `.ci/install postgres postgres18 mariadb mysqld mongod` installs them. HTTP starts other
// programs in the same way.
package servers

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/tsute-search/tsute/internal/base/retry"
)

// Every server has one empty Database, and a User who may do anything.
const (
	User     = "tsute"
	Database = "app"
	// Password has characters that a URL must escape.
	Password = "s3cr3t/p@ss w0rd"
)

const (
	host = "127.0.0.1"
	// patience only ends a start or a stop that would otherwise hang.
	patience = 2 * time.Minute
)

// Kind is a make of server.
type Kind struct {
	// Name is also the scheme of its URLs.
	Name string
	// PasswordVariable is where tsute looks for the password.
	PasswordVariable string

	// parameters end its URLs.
	parameters string
	// create fills the data folder, and serve returns the command that serves it.
	create func(context.Context, *Server) error
	serve  func(*Server) *exec.Cmd
	// ready is tried until it succeeds. It does the set-up that needs a running server.
	ready func(context.Context, *Server) error
	run   func(context.Context, *Server, []string) error
	// dropLog implements Server.DropLog.
	dropLog func(context.Context, *Server) error
	// createStandby stands in for create in a server that has a primary, and promote implements Server.Promote.
	createStandby, promote func(context.Context, *Server) error
	// tls returns the arguments that offer TLS, given a file with a certificate and its key.
	tls func(file string) []string
	// stop shuts the server down in order, and abort at once.
	stop, abort os.Signal
}

// Kinds lists every kind.
var Kinds = []*Kind{Postgres, MariaDB, MongoDB}

// Server is a server and its data.
type Server struct {
	Kind *Kind
	Port string

	// primary is the server that this one copies, if it was started as a standby.
	primary *Server
	dir     string
	// args are added to those of the Kind.
	args    []string
	process *os.Process
	// running ends when the process has exited.
	running context.Context
}

// Start returns a new server once it takes statements. The context governs only
// the start: Close ends the server.
func Start(ctx context.Context, kind *Kind) (*Server, error) {
	return start(ctx, kind, nil, kind.create)
}

// StartStandby returns a new server that copies this one, and goes on doing so until Promote.
func (s *Server) StartStandby(ctx context.Context) (*Server, error) {
	return start(ctx, s.Kind, s, s.Kind.createStandby)
}

// Promote makes a standby take writes in place of its primary, which may have been stopped.
func (s *Server) Promote(ctx context.Context) error { return s.Kind.promote(ctx, s) }

func start(ctx context.Context, kind *Kind, primary *Server, create func(context.Context, *Server) error) (*Server, error) {
	dir, err := os.MkdirTemp("", "tsute-"+kind.Name+"-")
	if err != nil {
		return nil, err
	}
	s := &Server{Kind: kind, primary: primary, dir: dir}
	err = create(ctx, s)
	if err == nil {
		s.Port, err = freePort() // after create, which takes seconds in which another process could take the port
	}
	if err == nil {
		err = s.Restart(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting %s: %w", kind.Name, err), s.Close())
	}
	return s, nil
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", host+":0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}

// Address is the host and the port.
func (s *Server) Address() string { return net.JoinHostPort(host, s.Port) }

// URL names the User and the Database, but not the Password.
func (s *Server) URL() string { return s.url(url.User(User)) }

// URLWithPassword needs no Env.
func (s *Server) URLWithPassword() string { return s.url(url.UserPassword(User, Password)) }

func (s *Server) url(user *url.Userinfo) string {
	return (&url.URL{Scheme: s.Kind.Name, User: user, Host: s.Address(), Path: Database, RawQuery: s.Kind.parameters}).String()
}

// Env gives the Password to a process, as NAME=value.
func (s *Server) Env() string { return s.Kind.PasswordVariable + "=" + Password }

// Run runs statements in order on one new connection. Each is SQL, or for
// MongoDB a command in extended JSON such as {"insert": "people", "documents": [{}]}.
func (s *Server) Run(ctx context.Context, statements ...string) error {
	return s.Kind.run(ctx, s, statements)
}

// DropLog makes the server forget its change log so far, once nobody is reading it.
func (s *Server) DropLog(ctx context.Context) error { return s.Kind.dropLog(ctx, s) }

// dropLogWith returns a dropLog that repeats a statement until the server takes it.
func dropLogWith(statement string) func(context.Context, *Server) error {
	return func(ctx context.Context, s *Server) error {
		return s.keepTrying(ctx, func(ctx context.Context) error { return s.Run(ctx, statement) })
	}
}

// canConnect is the ready of a Kind whose set-up needs no running server.
func canConnect(ctx context.Context, s *Server) error { return s.Run(ctx) }

// Restart stops the server if it is running, and starts it on the same port and data.
func (s *Server) Restart(ctx context.Context) error {
	s.Stop()
	log, err := os.Create(s.path("log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := s.Kind.serve(s)
	cmd.Args = append(cmd.Args, s.args...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	running, exited := context.WithCancel(context.Background())
	s.process, s.running = cmd.Process, running
	go func() {
		_ = cmd.Wait() // the log says why
		exited()
	}()
	return s.keepTrying(ctx, func(ctx context.Context) error { return s.Kind.ready(ctx, s) })
}

// keepTrying repeats an attempt until it succeeds, the server exits or patience runs out.
// Its error is that of the last attempt, with the end of the server's log.
func (s *Server) keepTrying(ctx context.Context, attempt func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	const wait = 50 * time.Millisecond
	var last error
	policy := retry.Policy{FirstWait: wait, MaxWait: wait, If: func(error) bool { return s.running.Err() == nil }}
	_ = policy.Do(ctx, func() error { // last says more than that the time is up
		last = attempt(ctx)
		return last
	})
	if last == nil {
		return nil
	}
	log, _ := os.ReadFile(s.path("log"))
	return fmt.Errorf("%w; its log ends:\n%s", last, log[max(0, len(log)-3000):])
}

// Stop shuts the server down in order, and keeps its data for Restart.
func (s *Server) Stop() { s.end(s.Kind.stop) }

// Close ends the server at once, and deletes its data.
func (s *Server) Close() error {
	s.end(s.Kind.abort)
	return os.RemoveAll(s.dir)
}

func (s *Server) end(signal os.Signal) {
	if s.process == nil {
		return
	}
	_ = s.process.Signal(signal) // it may have ended already
	force := time.AfterFunc(patience, func() { _ = s.process.Kill() })
	<-s.running.Done()
	force.Stop()
}

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }
