// Command site is a small members' site that searches with tsute. `make example` runs it
// together with PostgreSQL and a tsute server.
//
// It reads DATABASE_URL, TSUTE_URL, and the TSUTE_JWT_ISSUER, TSUTE_JWT_AUDIENCE and
// TSUTE_JWT_SECRET that it shares with tsute.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

var (
	listen      = flag.String("listen", "127.0.0.1:8200", "the address to serve on")
	nodeModules = flag.String("node-modules", "node_modules", "the folder that has InstantSearch")
	plainHTTP   = flag.Bool("plain-http", false, "let browsers send the session cookie without HTTPS")
)

// site has what the handlers share.
type site struct {
	db     *pgxpool.Pool
	tsute  *url.URL
	tokens *tokenSigner
}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	db, err := pgxpool.New(context.Background(), requiredEnv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer db.Close()
	tsute, err := url.Parse(requiredEnv("TSUTE_URL"))
	if err != nil {
		return err
	}
	tokens, err := newTokenSigner(requiredEnv("TSUTE_JWT_ISSUER"), requiredEnv("TSUTE_JWT_AUDIENCE"), requiredEnv("TSUTE_JWT_SECRET"))
	if err != nil {
		return err
	}
	s := &site{db: db, tsute: tsute, tokens: tokens}

	listener, err := net.Listen("tcp", *listen)
	if err != nil {
		return err
	}
	fmt.Printf("Listening on http://%s\n", listener.Addr())
	server := &http.Server{Handler: s.routes(), ReadTimeout: 10 * time.Second}
	return server.Serve(listener)
}

func requiredEnv(name string) string {
	value := os.Getenv(name)
	if value == "" {
		log.Fatalf("%s is not set", name)
	}
	return value
}
