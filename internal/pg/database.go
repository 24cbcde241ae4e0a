// Package pg is what Weir's PostgreSQL connectors share: where a database is, connections to it, and its catalog.
//
// Values travel in PostgreSQL's text form, which every session is set to spell alike. No error holds a password.
// A [Conn] belongs to one goroutine, and all else is safe for concurrent use.
package pg

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	defaultPort = "5432"
	exampleURL  = "postgres://user:password@host:5432/database"
)

// Database says where a database is, and how to log in.
type Database struct {
	// URL is libpq's or JDBC's.
	URL string
	// User and Password take the place of those in the URL.
	User, Password string
}

// Validate checks the URL. It reads no file that the URL names.
func (d Database) Validate() error {
	_, err := d.settings()
	return err
}

// String names the database without its login. Two with the same name are the same database.
func (d Database) String() string {
	settings, err := d.settings()
	if err != nil {
		return "an invalid URL"
	}
	hosts, ports := strings.Split(settings["host"], ","), strings.Split(settings["port"], ",")
	for i, host := range hosts {
		if strings.Contains(host, ":") {
			host = "[" + host + "]"
		}
		hosts[i] = host + ":" + ports[min(i, len(ports)-1)]
	}
	return "postgres://" + strings.Join(hosts, ",") + "/" + cmp.Or(settings["dbname"], settings["user"])
}

// Login names the database and the user.
func (d Database) Login() string {
	settings, _ := d.settings() // String tells of an invalid URL.
	return d.String() + " as " + settings["user"]
}

// GoString keeps the password out of %#v too.
func (d Database) GoString() string { return d.String() }

// Config returns the driver's settings, which the caller may change before it calls [Database.ConnectWith].
func (d Database) Config() (*pgconn.Config, error) {
	settings, err := d.settings()
	if err != nil {
		return nil, err
	}
	escape := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		pairs = append(pairs, name+"='"+escape.Replace(settings[name])+"'")
	}
	config, err := pgconn.ParseConfig(strings.Join(pairs, " "))
	if invalid, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		invalid.ConnString = d.String()
	}
	return config, err
}

// errNotEncoded quotes nothing, since any part of such a URL may be a piece of its password.
var errNotEncoded = errors.New("the PostgreSQL URL cannot be read; it should look like " + exampleURL +
	", with any of / ? & % in the user or password written as %2F %3F %26 %25")

// settings returns what the URL says, by libpq's keywords.
func (d Database) settings() (map[string]string, error) {
	text, isJDBC := strings.CutPrefix(strings.TrimSpace(d.URL), "jdbc:")
	scheme, rest, _ := strings.Cut(text, "://")
	if scheme != "postgres" && scheme != "postgresql" {
		return nil, errors.New("the URL is not PostgreSQL's; it should look like " + exampleURL +
			" or jdbc:postgresql://host:5432/database")
	}
	rest, query, _ := strings.Cut(rest, "?")
	authority, name, _ := strings.Cut(rest, "/")
	settings := map[string]string{"application_name": "weir", "connect_timeout": "10"}
	login := ""
	if at := strings.LastIndex(authority, "@"); at >= 0 {
		login, authority = authority[:at], authority[at+1:]
	}
	user, password, _ := strings.Cut(login, ":")
	hosts, ports, ok := splitHosts(authority)
	if !ok || strings.Contains(name, "@") {
		return nil, errNotEncoded
	}
	parts := map[string]string{"user": user, "password": password, "host": hosts, "port": ports, "dbname": name}
	for keyword, part := range parts {
		value, err := url.PathUnescape(part)
		if err != nil {
			return nil, errNotEncoded
		}
		settings[keyword] = value
	}
	if err := addParameters(settings, query, isJDBC); err != nil {
		return nil, err
	}
	settings["user"] = cmp.Or(d.User, settings["user"])
	settings["password"] = cmp.Or(d.Password, settings["password"])
	if settings["host"] == "" {
		return nil, errors.New("the PostgreSQL URL names no host; it should look like " + exampleURL)
	}
	maps.DeleteFunc(settings, func(_, value string) bool { return value == "" })
	return settings, nil
}

// splitHosts turns "a:1,b" into "a,b" and "1,5432".
func splitHosts(authority string) (hosts, ports string, ok bool) {
	var allHosts, allPorts []string
	for host := range strings.SplitSeq(authority, ",") {
		port := defaultPort
		if colon := strings.LastIndex(host, ":"); colon > strings.LastIndex(host, "]") {
			host, port = host[:colon], host[colon+1:]
		}
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return "", "", false
		}
		allHosts, allPorts = append(allHosts, strings.Trim(host, "[]")), append(allPorts, port)
	}
	return strings.Join(allHosts, ","), strings.Join(allPorts, ","), true
}

// jdbcKeywords has the parameters of Java's driver that say whom to reach and how. Its others only tune that driver.
var jdbcKeywords = map[string]string{
	"user": "user", "password": "password", "options": "options", "currentSchema": "search_path",
	"ApplicationName": "application_name", "connectTimeout": "connect_timeout", "channelBinding": "channel_binding",
	"sslmode": "sslmode", "sslrootcert": "sslrootcert", "sslcert": "sslcert", "sslkey": "sslkey",
	"sslpassword": "sslpassword",
}

func addParameters(settings map[string]string, query string, isJDBC bool) error {
	if !isJDBC {
		query = strings.ReplaceAll(query, "+", "%2B") // Only Java takes it for a space.
	}
	parameters, err := url.ParseQuery(query)
	if err != nil {
		return errNotEncoded
	}
	if parameters.Has("ssl") && parameters.Get("ssl") != "false" {
		settings["sslmode"] = map[bool]string{true: "verify-full", false: "require"}[isJDBC]
	}
	if target := parameters.Get("targetServerType"); target == "primary" || target == "master" {
		settings["target_session_attrs"] = "primary"
	}
	parameters.Del("ssl")
	for name := range parameters {
		value := parameters.Get(name)
		if value == "" || strings.ContainsFunc(name, isNoKeyword) {
			return fmt.Errorf("%w, and each parameter as name=value", errNotEncoded)
		}
		if !isJDBC {
			settings[name] = value
		} else if keyword, known := jdbcKeywords[name]; known {
			settings[keyword] = value
		}
	}
	return nil
}

func isNoKeyword(r rune) bool {
	isLower, isUpper, isDigit := r >= 'a' && r <= 'z', r >= 'A' && r <= 'Z', r >= '0' && r <= '9'
	isPunctuation := r == '_' || r == '.'
	return !isLower && !isUpper && !isDigit && !isPunctuation
}
