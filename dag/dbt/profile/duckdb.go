package profile

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"orchestrator/dag"
)

func (o Output) duckDB(dir string, secrets *dag.Secrets) (dag.Connection, error) {
	path := dag.FromHome(o.Text("path"))
	if isRemote(path) || o.value("remote") != nil {
		return dag.Connection{}, errors.New("only a local DuckDB file is supported: set path to one, and attach what is remote")
	}
	connection := dag.DuckDBFile(path, dir)
	for _, item := range o.list("extensions") {
		name, from := fmt.Sprint(item), ""
		if fields, ok := item.(dag.Fields); ok {
			name, from = Output(fields).Text("name"), Output(fields).Text("repo")
		}
		if strings.Contains(from, "/") {
			from = dag.Literal(from)
		}
		if from != "" {
			from = " from " + from
		}
		if !slices.Contains([]string{"icu", "json", "parquet"}, name) { // These are in the binary.
			connection.Init = append(connection.Init, "install "+dag.Literal(name)+from, "load "+dag.Literal(name))
		}
	}
	for _, option := range o.mapping("config_options") {
		connection.Init = append(connection.Init, "set global "+option.Key+" = "+literal(option.Value))
	}
	for _, setting := range o.mapping("settings") {
		connection.Setup = append(connection.Setup, "set "+setting.Key+" = "+literal(setting.Value))
	}
	for i, item := range o.list("secrets") {
		fields, _ := item.(dag.Fields)
		name := cmp.Or(Output(fields).Text("name"), fmt.Sprintf("_dbt_secret_%d", i+1))
		connection.Init = append(connection.Init, "create or replace secret "+dag.Quote(name)+options(fields, "name", "persistent"))
	}
	for _, item := range o.list("attach") {
		fields, _ := item.(dag.Fields)
		statement, err := attach(Output(fields), dir, secrets)
		if err != nil {
			return connection, err
		}
		connection.Init = append(connection.Init, statement)
	}
	if len(o.list("attach")) > 0 { // The models may go to an attached database.
		connection.Database = cmp.Or(o.Database(), connection.Database)
	}
	return connection, nil
}

// isRemote tells a URL or connection string from a file's path.
func isRemote(path string) bool {
	return strings.IndexByte(path, ':') > 1 || strings.Contains(path, "dbname=") || strings.Contains(path, "host=")
}

func attach(entry Output, dir string, secrets *dag.Secrets) (string, error) {
	path := dag.FromHome(entry.Text("path"))
	switch {
	case path == "":
		return "", errors.New("an entry of attach has no path")
	case isRemote(path):
		if parsed, err := url.Parse(path); err == nil {
			password, _ := parsed.User.Password()
			secrets.Add(password)
		}
		for _, word := range strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(" ?&;", r) }) {
			if key, value, _ := strings.Cut(word, "="); IsSecret(key) {
				secrets.Add(value)
			}
		}
	case path != dag.InMemory && !filepath.IsAbs(path):
		path = filepath.Join(dir, path)
	}
	statement := "attach if not exists " + dag.Literal(path)
	if alias := entry.Text("alias"); alias != "" {
		statement += " as " + dag.Quote(alias)
	}
	return statement + options(dag.Fields(entry).With(entry.mapping("options")), "path", "alias", "options", "is_ducklake"), nil
}

// options is the parenthesised list that ends ATTACH and CREATE SECRET, or empty.
func options(fields dag.Fields, skip ...string) string {
	var list []string
	for _, field := range fields {
		switch {
		case field.Value == nil || slices.Contains(skip, field.Key):
		case field.Key == "type" || field.Key == "provider":
			list = append(list, fmt.Sprint(field.Key, " ", field.Value))
		default:
			list = append(list, field.Key+" "+literal(field.Value))
		}
	}
	if len(list) == 0 {
		return ""
	}
	return " (" + strings.Join(list, ", ") + ")"
}
