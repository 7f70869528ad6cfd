package dbt

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"orchestrator/dag"
	"orchestrator/dag/jinja"
)

var (
	sourceKeys = []string{
		"name", "description", "database", "project", "schema", "dataset", "loader", "loaded_at_field", "loaded_at_query",
		"freshness", "quoting", "meta", "tags", "config", "overrides", "tables",
	}
	tableKeys = []string{
		"name", "description", "identifier", "loaded_at_field", "loaded_at_query", "freshness", "quoting", "meta", "tags",
		"config", "external", "columns", "tests", "data_tests",
	}
)

// source is one entry under sources. The properties that its tables inherit are held as settings.
type source struct {
	name, description string
	// overrides names the package whose source of this name it amends.
	overrides string
	config    settings
	tables    []*patch
	pkg       *pkg
}

func (r reader) source(f file, name string, entry yml) *source {
	shared := []string{"loaded_at_field", "loaded_at_query", "freshness", "quoting", "meta", "tags"}
	s := &source{
		name: name, description: r.text(entry.get("description")), overrides: r.text(entry.get("overrides")), pkg: f.pkg,
		config: r.config(entry, append(shared, "database", "project", "schema", "dataset", "loader")...),
	}
	for name, table := range r.named(entry.get("tables"), tableKeys) {
		p := r.patch(f, dag.ResourceSource, name, table)
		p.config = r.config(table, append(shared, "identifier", "external")...)
		s.tables = append(s.tables, p)
	}
	return s
}

func (m *manifest) sourceNodes(sources []*source) (nodes []*node) {
	overrides := slices.DeleteFunc(slices.Clone(sources), func(s *source) bool { return s.overrides == "" })
	for _, s := range sources {
		if s.overrides != "" {
			continue
		}
		for _, override := range overrides {
			if override.overrides == s.pkg.name && override.name == s.name {
				s.amend(override)
			}
		}
		for _, table := range s.tables {
			n := newNode(table.file, dag.ResourceSource, s.name+"."+table.name)
			n.apply(table)
			n.Name, n.SourceName, n.FQN, n.Pos = table.name, s.name, table.file.fqn(s.name, table.name), table.pos
			n.declared = slices.Concat(s.config, table.config)
			n.properties = dict("source_name", s.name, "source_description", s.description, "source_meta", jinja.Or(s.config.get("meta"), jinja.NewDict()))
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (s *source) amend(override *source) {
	s.config = append(s.config, override.config...)
	for _, amended := range override.tables {
		for _, table := range s.tables {
			if table.name != amended.name {
				continue
			}
			table.config, table.description = append(table.config, amended.config...), cmp.Or(amended.description, table.description)
			if amended.columns != nil {
				table.columns = amended.columns
			}
			if amended.tests != nil {
				table.tests = amended.tests
			}
		}
	}
}

// nameSource does not use the project's quoting, which in dbt does not reach sources.
func (m *manifest) nameSource(n *node) {
	n.Target = m.defaultQuoting().With(n.settings.get("quoting")).Exact(m.engine, dag.Relation{
		Database: jinja.Text(n.settings.get("database")),
		Schema:   cmp.Or(jinja.Text(n.settings.get("schema")), n.SourceName),
		Name:     cmp.Or(jinja.Text(n.settings.get("identifier")), n.Name),
	})
	n.Target.Database = m.database(n.Target.Database)
}

// location is the file or table function that dbt-duckdb's external_location puts in a source's place, or "".
func (m *manifest) location(n *node) string {
	if m.engine != dag.DuckDB || n.SourceName == "" {
		return ""
	}
	location := jinja.Text(cmp.Or(n.settings.get("external_location"), field(n.settings.get("meta"), "external_location")))
	if location == "" {
		return ""
	}
	values := dict("name", n.Name, "identifier", n.Target.Name, "schema", n.Target.Schema, "database", n.Target.Database)
	if meta, ok := n.settings.get("meta").(*jinja.Dict); ok {
		values.Update(meta)
	}
	for _, s := range n.settings {
		values.SetStr(s.key, s.value)
	}
	var pairs []string
	for key, value := range values.All() {
		switch name := jinja.Text(key); jinja.Text(values.GetStr("formatter")) {
		case "oldstyle":
			pairs = append(pairs, "%("+name+")s", jinja.Text(value), "%%", "%")
		case "template":
			pairs = append(pairs, "${"+name+"}", jinja.Text(value), "$"+name, jinja.Text(value), "$$", "$")
		default:
			pairs = append(pairs, "{"+name+"}", jinja.Text(value), "{{", "{", "}}", "}")
		}
	}
	if location = strings.NewReplacer(pairs...).Replace(location); !strings.Contains(location, "(") && !strings.HasPrefix(location, "'") {
		return dag.Literal(location)
	}
	return location
}

// Freshness is how old a source's newest row may be.
type Freshness struct {
	// WarnAfter and ErrorAfter are zero when they are not set.
	WarnAfter, ErrorAfter time.Duration
	// Criteria is the setting as written: warn_after and error_after, each with count and period, and filter.
	Criteria dag.Fields
	// Query selects the time of the newest row, as one row of one column. It is nil if the source has
	// neither loaded_at_field nor loaded_at_query.
	Query dag.Template
}

// Freshness gives a source's settings, or nil if it sets no limit.
func (p *Project) Freshness(model *dag.Model) (*Freshness, error) {
	m := p.loaded
	n := m.nodes[model.ID]
	if n == nil || n.SourceName == "" {
		return nil, nil
	}
	criteria, f := n.settings.find("freshness"), &Freshness{}
	f.Criteria, _ = toPlain(criteria.value).(dag.Fields)
	for key, limit := range map[string]*time.Duration{"warn_after": &f.WarnAfter, "error_after": &f.ErrorAfter} {
		after := field(criteria.value, key)
		if !jinja.Given(field(after, "count")) {
			continue
		}
		count, err := time.ParseDuration(jinja.Text(field(after, "count")) + "m")
		minutes := map[string]time.Duration{"minute": 1, "hour": 60, "day": 24 * 60}[jinja.Text(field(after, "period"))]
		if err != nil || minutes == 0 {
			return nil, dag.Errorf(criteria.pos, "%s of %s needs a count and a period of minute, hour or day", key, n.Label())
		}
		*limit = max(count*minutes, time.Nanosecond)
	}
	if f.WarnAfter == 0 && f.ErrorAfter == 0 {
		return nil, nil
	}
	column, query := n.settings.find("loaded_at_field"), n.settings.find("loaded_at_query")
	// Of the two, the one that is set nearer to the table counts.
	last := slices.DeleteFunc(slices.Clone(n.declared), func(s setting) bool { return s.key != column.key && s.key != query.key || !jinja.Given(s.value) })
	switch {
	case jinja.Text(query.value) != "" && (len(last) == 0 || last[len(last)-1].key == query.key):
		f.Query = func(ctx context.Context, scope *dag.Scope) (string, error) {
			return m.newRender(n, scope).source(ctx, jinja.Text(query.value), query.pos)
		}
	case jinja.Text(column.value) != "":
		f.Query = func(_ context.Context, scope *dag.Scope) (string, error) {
			sql := "select max(" + jinja.Text(column.value) + ") from " + cmp.Or(m.location(n), n.Target.SQL())
			if filter := jinja.Text(field(criteria.value, "filter")); filter != "" {
				sql += " where " + filter
			}
			return sql, nil
		}
	}
	return f, nil
}
