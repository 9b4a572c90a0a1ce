package postgres

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tsute-search/tsute/internal/ingest/database"
)

// config is what a URL says. The driver knows most of libpq's parameters, and would send any other
// to the server as a setting. So the rest of libpq's, and those of other clients, are taken out here.
type config struct {
	*pgconn.Config
	// schema is the search path, as Prisma gives it. slot names a replication slot.
	schema, slot string
}

// ignoredParameters tune a pool or another client, and demand nothing of a connection's security.
var ignoredParameters = strings.Fields(`
	gssdelegation gsslib load_balance_hosts replication sslcompression sslkeylogfile tcp_user_timeout
	connection_limit max_connection_lifetime max_idle_connection_lifetime pgbouncer pool_timeout socket_timeout statement_cache_size
	pool_mode supa uselibpqcompat workaround checkout_timeout encoding pool prepared_statements reaping_frequency`)

// unmetParameters ask for a check or a way to log in that the driver lacks. Some have a variable too.
var unmetParameters = map[string]string{
	"sslcrl": "PGSSLCRL", "sslcrldir": "PGSSLCRLDIR", "requirepeer": "PGREQUIREPEER", "sslidentity": "",
	"scram_client_key": "", "scram_server_key": "",
	"oauth_issuer": "", "oauth_client_id": "", "oauth_client_secret": "", "oauth_scope": "",
}

func configure(a database.Address) (config, error) {
	a, err := respellTLS(a)
	if err != nil {
		return config{}, err
	}
	parsed, err := pgconn.ParseConfig(a.URL())
	if err != nil {
		if parse, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
			parse.ConnString = a.Redacted()
		}
		return config{}, err
	}
	c := config{Config: parsed}
	c.schema = c.take("schema", "")
	c.slot = c.take("slot", "")
	c.Password = cmp.Or(a.Password, c.Password)
	c.ConnectTimeout = cmp.Or(c.ConnectTimeout, database.ConnectTimeout)
	c.RuntimeParams["client_encoding"] = "UTF8"
	fallbackName := c.take("fallback_application_name", "")
	c.RuntimeParams["application_name"] = cmp.Or(c.RuntimeParams["application_name"], fallbackName, "tsute")
	for _, name := range ignoredParameters {
		delete(c.RuntimeParams, name)
	}
	return c, errors.Join(c.refuseUnmet(), c.setTLS(), c.setKeepalives(), c.setHostAddresses())
}

// take removes a parameter that is not for the server. It returns its value, or else that of a variable.
func (c config) take(name, variable string) string {
	value := cmp.Or(c.RuntimeParams[name], os.Getenv(variable))
	delete(c.RuntimeParams, name)
	return value
}

func (c config) refuseUnmet() error {
	for name, variable := range unmetParameters {
		if c.take(name, variable) != "" {
			return fmt.Errorf("%s is not supported; connect without it", name)
		}
	}
	if mode := c.take("gssencmode", "PGGSSENCMODE"); !slices.Contains([]string{"", "disable", "prefer"}, mode) {
		return fmt.Errorf("gssencmode=%s is not supported; encrypt with sslmode=verify-full instead", mode)
	}
	return nil
}

// respellTLS puts other clients' words for TLS into libpq's present ones.
func respellTLS(a database.Address) (database.Address, error) {
	given := a
	a.Parameters = slices.Clone(a.Parameters)
	remove := func(name string) {
		a.Parameters = slices.DeleteFunc(a.Parameters, func(p string) bool { return strings.HasPrefix(p, name+"=") })
	}
	mode := cmp.Or(given.Parameter("sslmode"), os.Getenv("PGSSLMODE"))
	isOptional := slices.Contains([]string{"", "allow", "prefer"}, mode)
	switch accept := given.Parameter("sslaccept"); {
	case !slices.Contains([]string{"", "strict", "accept_invalid_certs"}, accept):
		return a, errors.New("sslaccept is strict or accept_invalid_certs")
	case accept == "strict" && mode != "disable":
		remove("sslmode")
		a.Parameters = append(a.Parameters, "sslmode=verify-full")
	case mode == "no-verify", isOptional && cmp.Or(given.Parameter("requiressl"), os.Getenv("PGREQUIRESSL")) == "1":
		remove("sslmode")
		a.Parameters = append(a.Parameters, "sslmode=require")
	}
	remove("sslaccept")
	remove("requiressl")
	// For Prisma, sslcert is the authority. For libpq it is the client's own, and has a key.
	if cmp.Or(given.Parameter("sslkey"), os.Getenv("PGSSLKEY"), given.Parameter("sslrootcert")) == "" {
		for i, p := range a.Parameters {
			if file, ok := strings.CutPrefix(p, "sslcert="); ok && file != "" {
				a.Parameters[i] = "sslrootcert=" + file
			}
		}
	}
	return a, nil
}

var tlsVersions = map[string]uint16{"": 0, "tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13}

// attempts lists each host with each choice of TLS, in the order in which they are tried.
func (c config) attempts() []*pgconn.FallbackConfig {
	return append([]*pgconn.FallbackConfig{{Host: c.Host, Port: c.Port, TLSConfig: c.TLSConfig}}, c.Fallbacks...)
}

func (c config) setTLS() error {
	lowest, isLowestKnown := tlsVersions[strings.ToLower(c.take("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"))]
	highest, isHighestKnown := tlsVersions[strings.ToLower(c.take("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION"))]
	if !isLowestKnown || !isHighestKnown {
		return errors.New("ssl_min_protocol_version and ssl_max_protocol_version are versions such as TLSv1.3")
	}
	for _, attempt := range c.attempts() {
		t := attempt.TLSConfig
		if t == nil {
			continue
		}
		t.MinVersion, t.MaxVersion = lowest, highest
		// Anyone can get a certificate from the system's authorities, so under those verify-ca checks the name too.
		if t.VerifyPeerCertificate != nil && t.RootCAs == nil {
			t.InsecureSkipVerify, t.ServerName = false, attempt.Host
		}
	}
	return nil
}

func (c config) setKeepalives() error {
	numbers := map[string]int{"keepalives": 1}
	for _, name := range []string{"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"} {
		if text := c.take(name, ""); text != "" {
			n, err := strconv.Atoi(text)
			if err != nil {
				return fmt.Errorf("%s is a whole number", name)
			}
			numbers[name] = n
		}
	}
	// KeepAlive turns the probes off, and counts only where KeepAliveConfig is not enabled.
	dialer := net.Dialer{Timeout: c.ConnectTimeout, KeepAlive: -1, KeepAliveConfig: net.KeepAliveConfig{
		Enable:   numbers["keepalives"] != 0,
		Idle:     time.Duration(numbers["keepalives_idle"]) * time.Second,
		Interval: time.Duration(numbers["keepalives_interval"]) * time.Second,
		Count:    numbers["keepalives_count"],
	}}
	c.DialFunc = dialer.DialContext
	return nil
}

// setHostAddresses has hostaddr stand in for looking each host up. A certificate is still checked against the host's name.
func (c config) setHostAddresses() error {
	list := c.take("hostaddr", "PGHOSTADDR")
	if list == "" {
		return nil
	}
	var hosts []string
	for _, attempt := range c.attempts() {
		hosts = append(hosts, attempt.Host)
	}
	hosts = slices.Compact(hosts)
	addresses := strings.Split(list, ",")
	if network, _ := pgconn.NetworkAddress(c.Host, c.Port); network == "unix" || len(addresses) != len(hosts) {
		return errors.New("hostaddr needs one address for each host of the URL")
	}
	lookUp := c.LookupFunc
	c.LookupFunc = func(ctx context.Context, host string) ([]string, error) {
		return lookUp(ctx, cmp.Or(addresses[slices.Index(hosts, host)], host))
	}
	return nil
}
