package database

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
)

// The protocols, each named as the plainest scheme of its URLs.
const (
	Postgres = "postgres"
	MySQL    = "mysql"
	MongoDB  = "mongodb"
)

var (
	protocols = map[string]string{
		"postgres": Postgres, "postgresql": Postgres, "mysql": MySQL, "mariadb": MySQL, "mongodb": MongoDB, "mongodb+srv": MongoDB,
	}
	passwordVariables = map[string]string{Postgres: "PGPASSWORD", MySQL: "MYSQL_PWD", MongoDB: "MONGODB_PASSWORD"}
)

// protocolOf returns "" for a location that is not the URL of a database.
func protocolOf(location string) string {
	scheme, _, ok := strings.Cut(location, "://")
	if !ok {
		return ""
	}
	return protocols[strings.ToLower(scheme)]
}

// Is reports whether a location is the URL of a database.
func Is(location string) bool { return protocolOf(location) != "" }

// IsSQL reports whether a location is the URL of a database that speaks SQL.
func IsSQL(location string) bool { return Is(location) && protocolOf(location) != MongoDB }

// Address is a database's URL with the password set apart, so that a driver that
// quotes the URL in an error cannot reveal it.
type Address struct {
	scheme string
	// These are as the URL has them, percent-encoded. Each parameter is name=value.
	User, Hosts, Path string
	Parameters        []string
	// Password is decoded.
	Password string
	// passwordFile, if set, has the password in place of Password.
	passwordFile string
}

var (
	// urlPattern stands in for net/url, which takes no list of hosts, and puts what it cannot
	// parse, password included, into its error. The groups are scheme, user, password, hosts,
	// path and query.
	urlPattern = regexp.MustCompile(`^([\w+]+)://(?:([^:@/?#]*)(?::([^/?#]*))?@)?([^@/?#]*)(?:/([^@?#]*))?(?:\?([^@#]*))?$`)
	// hostsPattern keeps user:password from passing for a host and a port.
	hostsPattern  = regexp.MustCompile(`^((\[[^\]]*\]|[^:,]*)(:\d*)?(,|$))*$`)
	secretPattern = regexp.MustCompile(`(?i)^[^=]*(pass|pwd|secret|token|properties|scram_)`)

	errURL = errors.New("not a URL of the form scheme://user@host:port/database?name=value; " +
		"percent-encode any other @ / ? # or %, and give the password in the environment")
)

// ParseAddress parses a URL. If that has no password, it takes one from the environment:
// from a variable such as PGPASSWORD, or else from the file that PGPASSWORD_FILE names.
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
	variable := passwordVariables[a.Protocol()]
	a.Password = cmp.Or(Unescape(password), os.Getenv(variable))
	if a.Password == "" {
		a.passwordFile = os.Getenv(variable + fileSuffix)
	}
	return a, nil
}

const fileSuffix = "_FILE"

// WithPasswordFile returns the address with the password that its file has now, if it has a file.
func (a Address) WithPasswordFile() (Address, error) {
	if a.passwordFile == "" {
		return a, nil
	}
	text, err := os.ReadFile(a.passwordFile)
	if err != nil {
		// The path is left out, since the password itself may have been given by mistake.
		return a, fmt.Errorf("reading the file that %s names: %w", passwordVariables[a.Protocol()]+fileSuffix, errors.Unwrap(err))
	}
	a.Password = strings.TrimRight(strings.TrimPrefix(string(text), "\ufeff"), "\r\n")
	return a, nil
}

// Protocol returns Postgres, MySQL or MongoDB, however the URL spells its scheme.
func (a Address) Protocol() string { return protocols[a.scheme] }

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

// ExplainRefusal adds to an error about authentication where the password was read from.
func (a Address) ExplainRefusal(err error) error {
	if !refusalPattern.MatchString(err.Error()) {
		return err
	}
	advice := fmt.Sprintf("a password that is not in the URL is read from %[1]s, or else from the file that %[1]s%[2]s names", passwordVariables[a.Protocol()], fileSuffix)
	if a.Protocol() == MongoDB && a.Parameter("authSource") == "" {
		advice += ", and a user of the admin database needs ?authSource=admin"
	}
	return fmt.Errorf("%w; %s", err, advice)
}

// Unescape decodes a part of a URL that ParseAddress has accepted.
func Unescape(part string) string {
	text, _ := url.PathUnescape(part)
	return text
}

// URL is for a driver. It has everything but the password.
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

// Redacted is URL without the other secrets either, such as the password of a TLS key.
func (a Address) Redacted() string {
	a.Parameters = slices.DeleteFunc(slices.Clone(a.Parameters), secretPattern.MatchString)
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
