package database

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
)

// The protocols, each named as the plainest scheme of its URLs.
const (
	Postgres = "postgres"
	MySQL    = "mysql"
	MongoDB  = "mongodb"
)

type kind struct {
	protocol         string
	passwordVariable string
}

var kinds = map[string]kind{
	"postgres":    {Postgres, "PGPASSWORD"},
	"postgresql":  {Postgres, "PGPASSWORD"},
	"mysql":       {MySQL, "MYSQL_PWD"},
	"mariadb":     {MySQL, "MYSQL_PWD"},
	"mongodb":     {MongoDB, "MONGODB_PASSWORD"},
	"mongodb+srv": {MongoDB, "MONGODB_PASSWORD"},
}

// Is reports whether a location is the URL of a database.
func Is(location string) bool {
	scheme, _, ok := strings.Cut(location, "://")
	return ok && kinds[strings.ToLower(scheme)].protocol != ""
}

// IsSQL reports whether it is that of a database with tables.
func IsSQL(location string) bool {
	scheme, _, _ := strings.Cut(location, "://")
	return Is(location) && kinds[strings.ToLower(scheme)].protocol != MongoDB
}

// Address is a URL with its password set apart, where no driver can quote it.
// All but the password is still percent-encoded.
type Address struct {
	scheme            string
	User, Hosts, Path string
	Parameters        []string
	Password          string
}

var (
	// net/url takes no list of hosts, and quotes what it cannot parse.
	urlPattern = regexp.MustCompile(`^([\w+]+)://(?:([^:@/?#]*)(?::([^/?#]*))?@)?([^@/?#]*)(?:/([^@?#]*))?(?:\?([^@#]*))?$`)
	// hostsPattern keeps user:password from passing for a host and a port.
	hostsPattern  = regexp.MustCompile(`^((\[[^\]]*\]|[^:,]*)(:\d*)?(,|$))*$`)
	secretPattern = regexp.MustCompile(`(?i)^[^=]*(pass|pwd|secret|token|properties)`)

	errURL = errors.New("not a URL of the form scheme://user@host:port/database?name=value; " +
		"percent-encode any other @ / ? # or %, and give the password in the environment")
)

// ParseAddress takes a password that the URL lacks from the environment.
func ParseAddress(location string) (Address, error) {
	m := urlPattern.FindStringSubmatch(location)
	if m == nil || !Is(location) || !hostsPattern.MatchString(m[4]) {
		return Address{}, errURL
	}
	if _, err := url.PathUnescape(location); err != nil {
		return Address{}, errURL
	}
	a := Address{scheme: strings.ToLower(m[1]), User: m[2], Hosts: m[4], Path: m[5]}
	password := m[3]
	for parameter := range strings.SplitSeq(m[6], "&") {
		if value, ok := strings.CutPrefix(parameter, "password="); ok {
			password = value
		} else if strings.Contains(parameter, "=") {
			a.Parameters = append(a.Parameters, parameter)
		} else if parameter != "" {
			return Address{}, errURL
		}
	}
	a.Password = cmp.Or(Unescape(password), os.Getenv(kinds[a.scheme].passwordVariable))
	return a, nil
}

// Protocol is the same however the URL spells its scheme.
func (a Address) Protocol() string { return kinds[a.scheme].protocol }

// String says where the database is, and nothing of who connects or how.
func (a Address) String() string {
	return Address{scheme: a.Protocol(), Hosts: a.Hosts, Path: a.Path}.URL()
}

// Database is the name in the URL's path.
func (a Address) Database() string { return Unescape(a.Path) }

// Parameter returns a value from the URL's query, or "".
func (a Address) Parameter(name string) string {
	for _, parameter := range a.Parameters {
		if value, ok := strings.CutPrefix(parameter, name+"="); ok {
			return Unescape(value)
		}
	}
	return ""
}

var refusalPattern = regexp.MustCompile(`(?i)password|authenticat`)

// ExplainRefusal says where the password comes from, if a server wanted another.
func (a Address) ExplainRefusal(err error) error {
	if !refusalPattern.MatchString(err.Error()) {
		return err
	}
	advice := "the password is read from " + kinds[a.scheme].passwordVariable
	if a.Protocol() == MongoDB && a.Parameter("authSource") == "" {
		advice += ", and a user of the admin database needs ?authSource=admin"
	}
	return fmt.Errorf("%w; %s", err, advice)
}

// unescape decodes a part of a URL that ParseAddress has accepted.
func Unescape(part string) string {
	text, _ := url.PathUnescape(part)
	return text
}

func (a Address) URL() string {
	text := a.scheme + "://"
	if a.User != "" {
		text += a.User + "@"
	}
	text += a.Hosts + "/" + a.Path
	if len(a.Parameters) > 0 {
		text += "?" + strings.Join(a.Parameters, "&")
	}
	return text
}

// redacted also leaves out the other secrets, such as that of a TLS key.
func (a Address) Redacted() string {
	all := a.Parameters
	a.Parameters = nil
	for _, parameter := range all {
		if !secretPattern.MatchString(parameter) {
			a.Parameters = append(a.Parameters, parameter)
		}
	}
	return a.URL()
}

// Redact returns a location in the form for messages and records: a database's
// without its secrets, and any other as it is.
func Redact(location string) string {
	if !Is(location) {
		return location
	}
	a, err := ParseAddress(location)
	if err != nil {
		// There is no telling which part is the password.
		scheme, _, _ := strings.Cut(location, "://")
		return scheme + "://…"
	}
	return a.Redacted()
}
