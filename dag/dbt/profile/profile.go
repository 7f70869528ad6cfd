// Package profile turns one output of a dbt profile into a connection.
package profile

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"orchestrator/dag"
)

// Output is the settings of one target, with their Jinja rendered.
type Output dag.Fields

// Text is the first of the keys that has a value, as text.
func (o Output) Text(keys ...string) string {
	for _, key := range keys {
		if value := o.value(key); value != nil {
			return fmt.Sprint(value)
		}
	}
	return ""
}

// Database is the database that the output names, under any adapter's key for it.
func (o Output) Database() string { return o.Text("database", "dbname", "catalog", "project") }

func (o Output) value(key string) any {
	value, _ := dag.Fields(o).Get(key)
	return value
}

func (o Output) mapping(key string) dag.Fields {
	fields, _ := o.value(key).(dag.Fields)
	return fields
}

func (o Output) list(key string) []any {
	items, _ := o.value(key).([]any)
	return items
}

// IsSecret reports whether a setting of this name holds a credential.
func IsSecret(key string) bool {
	key = strings.ToLower(key)
	return key == "pass" || slices.ContainsFunc([]string{"password", "passphrase", "secret", "token", "private_key", "access_key", "account_key", "connection_string", "keyfile_json"},
		func(word string) bool { return strings.Contains(key, word) })
}

// Connection says how to reach the output's warehouse. A relative path is taken from dir. ignored lists
// the settings that have no effect here. An adapter other than the three gives only an Engine and a Database.
func (o Output) Connection(dir string, secrets *dag.Secrets) (connection dag.Connection, ignored []string, err error) {
	var known string
	switch engine := dag.Engine(o.Text("type")); engine {
	case "":
		return connection, nil, fmt.Errorf("the target has no type: set it to %s, %s or %s", dag.DuckDB, dag.Postgres, dag.Trino)
	case dag.DuckDB:
		known = "path extensions settings config_options attach secrets external_root keep_open"
		connection, err = o.duckDB(dir, secrets)
	case dag.Postgres:
		known = "host port user pass password dbname role search_path keepalives_idle " + postgresParameters
		connection, err = o.postgres(dir, secrets)
	case dag.Trino:
		known = "host port user password catalog method http_scheme jwt_token cert session_properties prepared_statements_enabled"
		connection, err = o.trino(dir, secrets)
	default:
		return dag.Connection{Engine: engine, Database: o.Database()}, nil, nil
	}
	for _, field := range o {
		if field.Value != nil && !slices.Contains(strings.Fields("type database schema threads retries "+known), field.Key) {
			ignored = append(ignored, field.Key)
		}
	}
	return connection, ignored, err
}

const postgresParameters = "connect_timeout application_name sslmode sslcert sslkey sslrootcert"

func (o Output) postgres(dir string, secrets *dag.Secrets) (dag.Connection, error) {
	query := url.Values{}
	for key := range strings.FieldsSeq(postgresParameters) {
		if value := o.Text(key); value != "" {
			query.Set(key, dag.FromHome(value))
		}
	}
	connection, err := o.address("postgres", "5432", query, dir, secrets)
	if role := o.Text("role"); role != "" {
		connection.Setup = append(connection.Setup, "set role "+role)
	}
	if path := o.Text("search_path"); path != "" {
		connection.Setup = append(connection.Setup, "select set_config('search_path', "+dag.Literal(path)+", false)")
	}
	return connection, err
}

func (o Output) trino(dir string, secrets *dag.Secrets) (dag.Connection, error) {
	query, method := url.Values{}, cmp.Or(o.Text("method"), "none")
	if !slices.Contains([]string{"none", "ldap", "jwt"}, method) {
		return dag.Connection{}, fmt.Errorf("the method %q is not supported: use none, ldap or jwt", method)
	}
	if method != "ldap" { // The other methods have no use for a password.
		o = Output(dag.Fields(o).With(dag.Fields{{Key: "password"}}))
	}
	port := "8080"
	if method != "none" || o.Text("http_scheme") == "https" {
		query.Set("ssl", "true")
		port = "443"
	}
	if token := o.Text("jwt_token"); token != "" {
		query.Set("token", token)
	}
	if file, ok := o.value("cert").(string); ok {
		query.Set("sslrootcert", dag.FromHome(file))
	}
	connection, err := o.address("trino", port, query, dir, secrets)
	connection.Schema = o.Text("schema")
	for _, property := range o.mapping("session_properties") {
		connection.Setup = append(connection.Setup, "set session "+property.Key+" = "+literal(property.Value))
	}
	return connection, err
}

func (o Output) address(scheme, defaultPort string, query url.Values, dir string, secrets *dag.Secrets) (dag.Connection, error) {
	host, port := o.Text("host"), cmp.Or(o.Text("port"), defaultPort)
	switch {
	case o.value("host") == nil || o.Database() == "":
		return dag.Connection{}, fmt.Errorf("a %s target needs host and database", scheme)
	case strings.Trim(port, "0123456789") != "":
		return dag.Connection{}, fmt.Errorf("the port is %q, not a number", port)
	}
	address := url.URL{Scheme: scheme, Host: net.JoinHostPort(host, port), Path: "/" + o.Database()}
	if host == "" || strings.HasPrefix(host, "/") { // The default socket, or the folder of one.
		address.Host = ""
		query.Set("port", port)
		if host != "" {
			query.Set("host", host)
		}
	}
	if password := o.Text("password", "pass"); password != "" {
		address.User = url.UserPassword(o.Text("user"), password)
	} else if user := o.Text("user"); user != "" {
		address.User = url.User(user)
	}
	address.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	return dag.ParseConnection(address.String(), dir, secrets)
}

func literal(value any) string {
	switch value := value.(type) {
	case string:
		return dag.Literal(value)
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = literal(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case dag.Fields:
		entries := make([]string, len(value))
		for i, field := range value {
			entries[i] = dag.Literal(field.Key) + ": " + literal(field.Value)
		}
		return "map {" + strings.Join(entries, ", ") + "}"
	}
	return fmt.Sprint(value)
}
