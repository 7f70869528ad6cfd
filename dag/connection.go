package dag

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Engine is a kind of warehouse. Any other value than these names one that is not supported.
type Engine string

// The supported engines.
const (
	DuckDB   Engine = "duckdb"
	Postgres Engine = "postgres"
	Trino    Engine = "trino"
)

// Supported reports whether models can run on the engine.
func (e Engine) Supported() bool { return e == DuckDB || e == Postgres || e == Trino }

// Timestamp is an SQL literal for the instant t. Against a column without a zone it compares as the
// session's wall clock, and every session is in the pipeline's zone.
func (e Engine) Timestamp(t time.Time) string {
	if e == Trino {
		return "timestamp '" + t.Format("2006-01-02 15:04:05.000000 -07:00") + "'"
	}
	return "timestamptz '" + t.Format("2006-01-02 15:04:05.999999-07:00") + "'"
}

// InMemory is the Address of a DuckDB database that lasts for one command.
const InMemory = ":memory:"

// Connection says how to reach a warehouse.
type Connection struct {
	Engine Engine
	// Address is a URL or, for DuckDB, an absolute path or InMemory. It may hold a password.
	Address string
	// Database is the catalog that models go to unless they name another. It is known without connecting.
	Database string
	// Schema, if set, is where Trino looks for a table that is named without one.
	Schema string
	// Init runs once when the warehouse is opened, and Setup on each new connection.
	Init, Setup []string
	// Origin names the flag, variable or file that configured it, for errors.
	Origin string
}

// ParseConnection reads duckdb:PATH, postgres://... or trino://..., and hands any password to secrets.
// A relative path is taken from dir. The error never repeats the address.
func ParseConnection(address, dir string, secrets *Secrets) (Connection, error) {
	address = strings.TrimSpace(address)
	scheme, rest, _ := strings.Cut(address, ":")
	var engine Engine
	switch strings.ToLower(scheme) {
	case "duckdb":
		return parseDuckDB(strings.TrimPrefix(rest, "//"), dir)
	case "postgres", "postgresql":
		engine = Postgres
	case "trino":
		engine = Trino
	default:
		return Connection{}, errors.New("the warehouse must be duckdb:PATH, postgres://user@host/database or trino://user@host:port/catalog")
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Opaque != "" || strings.Contains(parsed.EscapedPath()+parsed.Fragment, "@") ||
		parsed.User == nil && parsed.Port() != "" && parsed.Path == "" && strings.Contains(parsed.RawQuery, "@") {
		return Connection{}, errors.New("the warehouse URL is malformed: percent-encode any of / ? # % @ in the password")
	}
	query := parsed.Query()
	password, _ := parsed.User.Password()
	passwords := []string{password}
	for key, values := range query {
		if key = strings.ToLower(key); strings.Contains(key, "password") || strings.Contains(key, "token") {
			passwords = append(passwords, values...)
		}
	}
	database, _, _ := strings.Cut(strings.TrimPrefix(parsed.Path, "/"), "/")
	if engine == Postgres {
		passwords = append(passwords, os.Getenv("PGPASSWORD"))
		database = cmp.Or(query.Get("dbname"), database, os.Getenv("PGDATABASE"))
	}
	for _, password := range passwords {
		secrets.Add(password, parsed.User.Username(), database)
	}
	return Connection{Engine: engine, Address: strings.ToLower(scheme) + ":" + rest, Database: database}, nil
}

func parseDuckDB(path, dir string) (Connection, error) {
	if path == "" { // As from an empty variable. The tables would be gone when the command ends.
		return Connection{}, errors.New("the warehouse names no file: write duckdb:PATH, or duckdb::memory: to keep nothing")
	}
	if _, err := os.Stat(filepath.Join(dir, path)); err != nil { // A warehouse in a folder named ~ stays in use.
		path = FromHome(path)
	}
	return DuckDBFile(path, dir), nil
}

// FromHome puts the home folder in place of a path's leading ~/.
func FromHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return path
}

// DuckDBFile is the connection to a DuckDB file, or to InMemory. A relative path is taken from dir.
func DuckDBFile(path, dir string) Connection {
	if path == InMemory || path == "" {
		return Connection{Engine: DuckDB, Address: InMemory, Database: "memory"}
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	// DuckDB names the catalog after the file, up to its first dot, and steps around its reserved names.
	database, _, _ := strings.Cut(strings.TrimLeft(filepath.Base(path), "."), ".")
	if database == "main" || database == "temp" || database == "system" {
		database += "_db"
	}
	return Connection{Engine: DuckDB, Address: path, Database: database}
}

// String describes the connection without its credentials.
func (c Connection) String() string {
	if parsed, err := url.Parse(c.Address); err == nil && c.Engine != DuckDB && parsed.Scheme != "" {
		return string(c.Engine) + "://" + parsed.Host + "/" + c.Database
	}
	if c.Engine == DuckDB {
		return "duckdb:" + c.Address
	}
	return string(c.Engine)
}
